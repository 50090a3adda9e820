//! The page's filters as flags.

use super::Outcome;
use crate::native::Session;
use crate::run::{ClassRule, Filter, Peak, Settings};
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Only this step, by its name in the table `steps`
    #[arg(long, value_name = "NAME")]
    step: Option<String>,
    /// Only this rank
    #[arg(long, value_name = "N")]
    rank: Option<i64>,
    /// Only the GPUs of this number
    #[arg(long, value_name = "N")]
    device: Option<i64>,
    /// Only this time, in nanoseconds from the run's first event
    #[arg(long, value_name = "FROM:TO", value_parser = parse_range)]
    range: Option<(i64, i64)>,
    /// Leave out warm-up steps and stray kernels
    #[arg(long)]
    steady: bool,
    /// Give a class to the kernels whose name holds this text or regular expression
    #[arg(long, value_name = "NAME=PATTERN", value_parser = ClassRule::parse)]
    class: Vec<ClassRule>,
    /// A peak rate of the GPU, such as bf16=989 (TFLOP/s) or memory=3350 (GB/s)
    #[arg(long, value_name = "KIND=RATE", value_parser = Peak::parse)]
    peak: Vec<Peak>,
}

fn parse_range(text: &str) -> Result<(i64, i64), String> {
    let number = |text: &str| text.trim().replace('_', "").parse::<f64>().ok().map(|number| number as i64);
    let ends = text.split_once(':').or(text.split_once("..")).and_then(|(from, to)| number(from).zip(number(to)));
    let message = "Give a start and a later end in nanoseconds, such as 2000000:8000000 or 2e6:8e6.";
    ends.filter(|(from, to)| from < to).ok_or_else(|| message.into())
}

impl Filters {
    pub fn settings(&self) -> Settings {
        let Self { step, rank, device, range, steady, class, peak } = self;
        let filter = Filter { step: step.clone(), rank: *rank, device: *device, range: *range, steady: *steady };
        Settings { filter, classes: class.clone(), peaks: peak.clone(), ..Settings::default() }
    }

    pub fn apply(&self, session: &mut Session) {
        for run in session.runs() {
            run.settings = Settings { clock_ghz: run.settings.clock_ghz, ..self.settings() };
        }
    }

    /// Fails where a filter names something that the run lacks, since an empty table would pass for no work.
    pub fn check(&self, session: &mut Session, run: usize) -> Outcome<()> {
        let run = session.runs()[run].clone();
        Ok(session.check_filter(&run)?)
    }
}
