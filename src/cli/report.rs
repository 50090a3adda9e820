//! `tracedrop report`, which writes the page's report, and the Markdown of `tracedrop summary`.

use super::{Input, Outcome, choose_run, grouping, print_notices};
use crate::base::printable;
use crate::native::Session;
use crate::view::{ReportView, Request};
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    input: Input,
    /// The HTML file to write
    #[arg(long, short, value_name = "FILE", help_heading = "Options")]
    output: PathBuf,
    /// An earlier run to compare with
    #[arg(long, value_name = "PATH", help_heading = "Options")]
    baseline: Option<PathBuf>,
    /// Divide the compared sums by each run's number of steps
    #[arg(long, requires = "baseline", help_heading = "Options")]
    per_step: bool,
    /// Line up names that differ only in template arguments or a generated suffix
    #[arg(long, requires = "baseline", help_heading = "Options")]
    match_similar: bool,
    /// Which of several runs, counting from 1
    #[arg(long, value_name = "N", help_heading = "Options")]
    run: Option<usize>,
}

impl Report {
    pub fn write(&self) -> Outcome<()> {
        let output = printable(&self.output.to_string_lossy());
        let target = self.output.canonicalize().ok();
        if target.is_some()
            && self.input.paths.iter().chain(&self.baseline).any(|path| path.canonicalize().ok() == target)
        {
            return Err(format!("{output}: The report would replace this input. Give --output another name.").into());
        }
        let mut session = self.input.open()?;
        let position = choose_run(&session, self.run)?;
        self.input.filters.check(&mut session, position)?;
        let mut run = session.runs()[position].clone();
        let mut described = vec![position];
        if let Some(path) = &self.baseline {
            let added = session.open_more(&[path], grouping(self.input.separate, self.input.merge))?;
            if added.len() > 1 {
                let (path, count) = (printable(&path.to_string_lossy()), added.len());
                return Err(format!("{path}: It holds {count} runs. Give one, or add them up with --merge.").into());
            }
            let mut before = session.runs()[added.start].clone();
            before.settings = run.settings.clone();
            run.baseline = Some(Box::new(before));
            (run.settings.per_step, run.settings.match_similar) = (self.per_step, self.match_similar);
            described.push(added.start);
        }
        print_notices(&session, described);
        let html = session.text(&Request::Report { run, view: ReportView::default() })?;
        std::fs::write(&self.output, html)
            .map_err(|error| format!("{output}: It could not be written: {error}.").into())
    }
}

/// A verdict and a few lines for each run.
pub fn markdown(session: &mut Session, top: Option<usize>) -> Outcome<String> {
    let mut briefs = Vec::new();
    for run in session.runs().clone() {
        briefs.push(session.text(&Request::Brief { run, rows: None, top })?);
    }
    Ok(briefs.join("\n"))
}
