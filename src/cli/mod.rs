//! The command line.

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic where nobody reads that any more.
macro_rules! tell {
    ($($message:tt)*) => {{
        use std::io::Write;
        _ = writeln!(std::io::stderr(), $($message)*);
    }};
}

mod diff;
mod filters;
mod launch;
mod open;
mod report;
mod served_archive;
mod server;
mod sql;
pub mod text;

pub use server::Site;

use crate::base::printable;
use crate::native::Session;
use crate::run::{Grouping, RECIPES, parse_clock_ghz};
use crate::table::Export;
use crate::view::Request;
use clap::{Args, Parser, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Tells which kernels, phases, templates or instructions take the time in a profiler's output.
#[derive(Parser)]
#[command(version, after_help = recipes())]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print the totals, findings, phases and top rows of each run
    Summary {
        #[command(flatten)]
        input: Input,
        /// Print the summary document, which the page, the widget and this program open
        #[arg(long)]
        json: bool,
        /// Print a verdict and a few lines, for a ticket or a pull request
        #[arg(long, conflicts_with = "json")]
        markdown: bool,
        /// Keep this many rows of each table, and one for the rest
        #[arg(long, value_name = "N")]
        top: Option<usize>,
    },
    /// Print one table of a run
    Table {
        /// Such as kernels, launches, operators or phases
        name: String,
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        output: Output,
        /// Which of several runs, counting from 1
        #[arg(long, value_name = "N")]
        run: Option<usize>,
        /// Add a column to `launches` or `kernels`; the table `metrics` lists them
        #[arg(long, value_name = "NAME")]
        metric: Vec<String>,
    },
    /// Print the result of a SQL query over the tables of a run
    Sql(sql::Sql),
    /// Show files in the page, served from this machine
    Open(open::Open),
    /// Write a run, or a comparison, as one HTML file
    Report(report::Report),
    /// Print what changed between two runs
    Diff(diff::Diff),
    /// Print the sections and metrics of one kernel launch
    Launch(launch::Launch),
    /// Write a run in another tool's format
    Export {
        format: Foreign,
        #[command(flatten)]
        input: Input,
        /// Which of several runs, counting from 1
        #[arg(long, value_name = "N")]
        run: Option<usize>,
    },
}

#[derive(Clone, clap::ValueEnum)]
enum Foreign {
    /// The JSON of Kokkos Tools' kp_json_writer
    KokkosJson,
}

#[derive(Args)]
struct Input {
    /// Files, folders or archives; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Make each file a run of its own
    #[arg(long, conflicts_with = "merge")]
    separate: bool,
    /// Make all files one run
    #[arg(long)]
    merge: bool,
    /// The clock rate, for profiles that count cycles and do not hold it
    #[arg(long, value_name = "GHZ", value_parser = parse_clock_ghz)]
    clock_ghz: Option<f64>,
    #[command(flatten)]
    filters: filters::Filters,
}

#[derive(Args)]
#[group(multiple = false)]
struct Output {
    /// An object for each row, with times in nanoseconds
    #[arg(long)]
    json: bool,
    /// A line for each row, with times in nanoseconds
    #[arg(long)]
    csv: bool,
    /// A table with readable units
    #[arg(long)]
    markdown: bool,
}

type Outcome<T> = Result<T, Box<dyn Error>>;

fn recipes() -> String {
    let recipe = |title: &str, command: &str| format!("  {title}\n      {}\n", command.replace('\n', "\n      "));
    "How to record:\n".to_owned() + &RECIPES.iter().map(|it| recipe(it.title, it.command)).collect::<String>()
}

fn grouping(separate: bool, merge: bool) -> Grouping {
    match (separate, merge) {
        (true, _) => Grouping::Separate,
        (_, true) => Grouping::Merge,
        _ => Grouping::Together,
    }
}

fn open(paths: &[&Path], grouping: Grouping) -> Outcome<Session> {
    // Drawn only on a terminal.
    let style = ProgressStyle::with_template("Reading {wide_bar} {bytes} of {total_bytes}")?;
    let bar = ProgressBar::no_length().with_style(style);
    let progress = |read, total| {
        bar.set_length(total);
        bar.set_position(read);
    };
    let session = Session::open_with(paths, grouping, Session::BUDGET_BYTES, &progress);
    bar.finish_and_clear();
    Ok(session?)
}

impl Input {
    fn open(&self) -> Outcome<Session> {
        let paths: Vec<&Path> = self.paths.iter().map(PathBuf::as_path).collect();
        self.open_paths(&paths)
    }

    /// Reads other files as these would be read.
    fn open_paths(&self, paths: &[&Path]) -> Outcome<Session> {
        let mut session = open(paths, grouping(self.separate, self.merge))?;
        for run in session.runs() {
            run.settings.clock_ghz = self.clock_ghz;
        }
        self.filters.apply(&mut session);
        Ok(session)
    }
}

impl Output {
    fn format(&self) -> Option<Export> {
        let formats = [(self.json, Export::Json), (self.csv, Export::Csv), (self.markdown, Export::Markdown)];
        formats.into_iter().find_map(|(wanted, format)| wanted.then_some(format))
    }
}

fn print_notices(session: &Session, runs: impl IntoIterator<Item = usize>) {
    let mut printed = foldhash::HashSet::default();
    for notice in runs.into_iter().flat_map(|run| session.notices(run)) {
        let line = printable(&notice.to_string());
        if printed.insert(line.clone()) {
            tell!("notice: {line}");
        }
    }
}

fn choose_run(session: &Session, number: Option<usize>) -> Outcome<usize> {
    let names = session.run_names();
    match number {
        None if names.len() == 1 => Ok(0),
        Some(number) if (1..=names.len()).contains(&number) => Ok(number - 1),
        _ => {
            let list: String =
                (1..).zip(names).map(|(number, name)| format!("\n  {number}  {}", printable(name))).collect();
            Err(format!("Choose one of these runs with --run N, or add them up with --merge:{list}").into())
        }
    }
}

fn run(command: Command, site: Option<Site>, status: &mut u8) -> Outcome<String> {
    match command {
        Command::Diff(diff) => {
            let (text, code) = diff.run()?;
            *status = code;
            Ok(text)
        }
        Command::Summary { input, json, markdown, top } => {
            let mut session = input.open()?;
            for run in 0..session.run_names().len() {
                input.filters.check(&mut session, run)?;
            }
            print_notices(&session, 0..session.run_names().len());
            match (json, markdown) {
                (true, _) => Ok(session.summary_json(top)?),
                (_, true) => report::markdown(&mut session, top),
                _ => text::summary(&mut session, top),
            }
        }
        Command::Export { format: Foreign::KokkosJson, input, run } => {
            let mut session = input.open()?;
            let run = choose_run(&session, run)?;
            print_notices(&session, [run]);
            let run = session.runs()[run].clone();
            Ok(session.text(&Request::KokkosJson { run })?)
        }
        Command::Report(report) => report.write().map(|()| String::new()),
        Command::Sql(sql) => sql.print(),
        Command::Open(open) => open.serve(site),
        Command::Launch(launch) => launch.print(),
        Command::Table { name, input, output, run, metric } => {
            let mut session = input.open()?;
            let run = choose_run(&session, run)?;
            print_notices(&session, [run]);
            input.filters.check(&mut session, run)?;
            launch::add_metrics(&mut session, run, &metric)?;
            let table = Session::table_named(&session.runs()[run], &name)?;
            if session.runs()[run].has(table) && output.format().is_none() {
                return text::table(&mut session, run, table);
            }
            let written = session.table(run, &name, output.format().unwrap_or(Export::Csv))?;
            if session.runs()[run].has(table) {
                return Ok(written);
            }
            tell!(
                "This run has no table `{name}`. It has: {}.",
                printable(&Vec::from_iter(session.runs()[run].tables.iter().map(|id| id.as_str())).join(", "))
            );
            if let Some(advice) = crate::catalog::what_to_record(table) {
                eprintln!("{advice}");
            }
            Ok(if output.json { written } else { String::new() })
        }
    }
}

fn print(text: &str) -> Outcome<()> {
    let mut output = io::stdout();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Gives the exit status. The arguments begin with the program's name, and `site` is what `tracedrop open` serves.
pub fn main(arguments: Vec<OsString>, site: Option<Site>) -> u8 {
    let mut status = 0;
    match run(Cli::parse_from(arguments).command, site, &mut status).and_then(|text| print(&text)) {
        Ok(()) => status,
        Err(error) => {
            tell!("error: {error}");
            2
        }
    }
}
