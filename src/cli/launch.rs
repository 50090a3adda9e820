//! One launch's details, alone or against a baseline.

use super::{Input, Outcome, choose_run, print_notices};
use crate::base::{Terminology, printable};
use crate::native::Session;
use crate::run::{Grouping, Route};
use crate::table::TableId;
use crate::view::{Content, Layout, Reading, Reply, Request, Rows, Section};
use clap::Args;
use serde_json::json;
use std::path::PathBuf;

#[derive(Args)]
pub struct Launch {
    /// As in the table `launches`
    id: usize,
    #[command(flatten)]
    input: Input,
    /// Which of several runs, counting from 1
    #[arg(long, value_name = "N")]
    run: Option<usize>,
    /// Show the differences from this launch
    #[arg(long, value_name = "ID")]
    baseline: Option<usize>,
    /// Take the baseline from another file or folder
    #[arg(long, value_name = "PATH", requires = "baseline")]
    baseline_from: Option<PathBuf>,
    /// Whose words to use; by default the GPU vendor's
    #[arg(long, value_parser = ["cuda", "opencl", "hip"])]
    words: Option<String>,
    /// An object for each value, in base units
    #[arg(long)]
    json: bool,
}

/// Adds metrics as columns of a run's tables.
pub fn add_metrics(session: &mut Session, run: usize, ids: &[String]) -> Outcome<()> {
    if !ids.is_empty() {
        let ask = Request::Window {
            run: session.runs()[run].clone(),
            rows: Rows::of(TableId::METRICS),
            offset: 0,
            count: usize::MAX,
        };
        let Reply::Window(known) = session.ask(&ask)? else { return Err("The metrics did not come.".into()) };
        if let Some(id) = ids.iter().find(|id| known.rows.iter().all(|row| row.cells[0].exact != **id)) {
            let id = printable(id);
            return Err(format!("This run has no metric `{id}`. `tracedrop table metrics PATH` lists them.").into());
        }
    }
    session.runs()[run].settings.set_metrics(ids.iter().map(String::as_str));
    Ok(())
}

impl Launch {
    fn sections(&self, session: &mut Session, run: usize, id: usize) -> Outcome<(String, Vec<Section>)> {
        let mut run = session.runs()[run].clone();
        run.settings.terminology = self.words.as_deref().and_then(Terminology::named);
        let (name, place) =
            (printable(&run.about.name), Route { table: Some(TableId::LAUNCHES), row: Some(id.to_string()) });
        let absent = format!("{name} has no launch {id}. `tracedrop table launches PATH` lists them.");
        let Ok(Reply::Screen(screen)) = session.ask(&Request::Screen { run, place }) else { return Err(absent.into()) };
        let sections = screen.blocks.into_iter().find_map(|block| match block.content {
            Content::Sections(sections) => Some(sections),
            _ => None,
        });
        Ok((screen.subject.map(|name| name.exact).unwrap_or_default(), sections.unwrap_or_default()))
    }

    pub fn print(&self) -> Outcome<String> {
        let mut session = self.input.open()?;
        let run = choose_run(&session, self.run)?;
        print_notices(&session, [run]);
        let (name, sections) = self.sections(&mut session, run, self.id)?;
        let baseline = match (self.baseline, &self.baseline_from) {
            (None, _) => Vec::new(),
            (Some(id), None) => self.sections(&mut session, run, id)?.1,
            (Some(id), Some(path)) => {
                let mut other = Session::open(&[path], Grouping::Together)?;
                if other.run_names().len() > 1 {
                    return Err("--baseline-from holds several runs. Give the files of one.".into());
                }
                print_notices(&other, [0]);
                self.sections(&mut other, 0, id)?.1
            }
        };
        Ok(if self.json {
            as_json(&sections, &baseline)
        } else {
            printable(&name) + "\n" + &as_text(&sections, &baseline)
        })
    }
}

fn as_json(sections: &[Section], baseline: &[Section]) -> String {
    let value = |reading: &Reading| reading.text.as_ref().map_or(json!(reading.number), |text| json!(text));
    let rows = sections.iter().flat_map(|section| section.readings.iter().map(move |reading| (section, reading)));
    let object = |(section, reading): (&Section, &Reading)| {
        let (Reading { id, label, unit, .. }, baseline) = (reading, section.counterpart(reading, baseline).map(value));
        let (section, value) = (&section.title, value(reading));
        json!({"section": section, "id": id, "label": label, "unit": unit, "value": value, "baseline": baseline})
            .to_string()
    };
    format!("[{}]\n", rows.map(object).collect::<Vec<_>>().join(",\n"))
}

fn as_text(sections: &[Section], baseline: &[Section]) -> String {
    let mut text = String::new();
    for section in sections {
        if !section.title.is_empty() {
            text += &format!("\n{}\n", section.title);
        }
        let name =
            |reading: &Reading| printable(if section.layout == Layout::List { &reading.id } else { &reading.label });
        let width = section.readings.iter().map(|reading| name(reading).chars().count()).max().unwrap_or(0);
        for reading in &section.readings {
            let difference = section.counterpart(reading, baseline).and_then(|other| reading.difference(other, false));
            let (value, difference) = (printable(&reading.shown(false)), printable(&difference.unwrap_or_default()));
            text += format!("  {:<width$}  {value:>16}  {difference}", name(reading)).trim_end();
            text += "\n";
        }
    }
    text
}
