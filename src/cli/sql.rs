//! `tracedrop sql`: a query over the tables of a run, and of its baseline.

use super::text::grid;
use super::{Input, Outcome, Output, choose_run, print_notices};
use crate::base::printable;
use crate::native::Session;
use crate::table::{Listing, Selection};
use clap::Args;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Sql {
    /// One SELECT in SQLite's dialect. A table's name has _ for -
    // A query may begin with a comment, which looks like a flag.
    #[arg(allow_hyphen_values = true)]
    query: String,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: Output,
    /// Which of several runs, counting from 1
    #[arg(long, value_name = "N")]
    run: Option<usize>,
    /// An earlier run, whose tables are in the schema `baseline`
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
}

impl Sql {
    pub fn print(&self) -> Outcome<String> {
        let mut session = self.input.open()?;
        let position = choose_run(&session, self.run)?;
        print_notices(&session, [position]);
        self.input.filters.check(&mut session, position)?;
        let run = session.runs()[position].clone();

        let mut baseline_session = self.baseline.as_deref().map(|path| self.open_baseline(path)).transpose()?;
        let baseline_run = baseline_session.as_mut().map(|session| session.runs()[0].clone());
        let baseline = baseline_session.as_ref().zip(baseline_run.as_ref());
        let result = Listing::new(session.query(&run, &self.query, baseline)?);
        let all = Selection::default();
        Ok(match self.output.format() {
            Some(format) => result.export(&all, format),
            None => grid(&result.window(&all, 0, usize::MAX)),
        })
    }

    /// It is read under the same filter, so that like is compared with like.
    fn open_baseline(&self, path: &Path) -> Outcome<Session> {
        let mut session = self.input.open_paths(&[path])?;
        let count = session.run_names().len();
        if count > 1 {
            let path = printable(&path.to_string_lossy());
            return Err(format!("{path}: It holds {count} runs. Give one, or add them up with --merge.").into());
        }
        print_notices(&session, [0]);
        self.input.filters.check(&mut session, 0)?;
        Ok(session)
    }
}
