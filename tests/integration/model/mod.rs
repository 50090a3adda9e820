//! The analyses that explain a model.

mod classes;
mod collectives;
mod efficiency;
mod memory;
mod modules;
mod replays;
mod serving;

use crate::support::Opened;
use crate::traces::{host, launched};

/// An operator of 20 µs that launches these kernels, each with its duration, one after another.
fn operator(name: &str, ts: f64, args: &str, kernels: &[(&str, f64)]) -> Vec<String> {
    let mut events = vec![host("cpu_op", name, ts, 20.0, args)];
    let mut start = ts + 30.0;
    for (index, &(kernel, duration)) in kernels.iter().enumerate() {
        events.extend(launched(kernel, ts + 2.0 + 2.0 * index as f64, start, duration));
        start += duration;
    }
    events
}

fn set<'a>(run: &'a mut Opened, name: &str, value: &str) -> &'a mut Opened {
    run.0.runs()[0].settings.set(name, value);
    run
}
