//! What a kernel's compute and memory throughput say of it, by the thresholds that NVIDIA's own rules use.

use super::{Evidence, Finding, Rule};
use crate::display::percent;

const HIGH_PCT: f64 = 80.0;
const LOW_PCT: f64 = 60.0;
const UNBALANCED_PCT: f64 = 10.0;
/// Of the warps that a multiprocessor can hold.
const LOW_OCCUPANCY_PCT: f64 = 50.0;

pub const RULES: &[Rule] = &[Rule { tables: &["kernels", "kernel-occupancy"], check: heaviest_kernel }];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Compute,
    Memory,
    Balanced,
    Latency,
    SmallGrid,
}

impl Bound {
    /// `waves` is how many times over the grid fills the GPU.
    pub fn of(compute_pct: f64, memory_pct: f64, waves: Option<f64>) -> Self {
        let (higher, is_even) = (compute_pct.max(memory_pct), (compute_pct - memory_pct).abs() < UNBALANCED_PCT);
        match () {
            _ if higher < LOW_PCT && waves.is_some_and(|waves| waves < 1.0) => Self::SmallGrid,
            _ if higher < LOW_PCT => Self::Latency,
            _ if is_even && (higher < HIGH_PCT || compute_pct.min(memory_pct) >= HIGH_PCT) => Self::Balanced,
            _ if compute_pct > memory_pct => Self::Compute,
            _ => Self::Memory,
        }
    }

    pub fn phrase(self) -> &'static str {
        match self {
            Self::Compute => "bound by compute",
            Self::Memory => "bound by memory",
            Self::Balanced => "bound by compute and memory alike",
            Self::Latency => "probably bound by latency",
            Self::SmallGrid => "too small a grid to fill the GPU",
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::Compute => "Find the busiest pipe, and do less work there or in a lower precision.",
            Self::Memory => "Find the busiest level of memory, and coalesce or reuse what passes through it.",
            Self::Balanced => "It gets faster only if both the instructions and the traffic go down.",
            Self::Latency => {
                "Neither is near its peak: find what it stalls on, and give each thread more independent work. More \
                 occupancy helps only where it is low."
            }
            Self::SmallGrid => "Launch more blocks, or run other kernels beside it.",
        }
    }
}

fn heaviest_kernel(evidence: &Evidence) -> Option<Finding> {
    let kernels = evidence.listing("kernels")?;
    let number = |row, id| kernels.table.get(row, id).number();
    let measured = |row| Some((row, number(row, "compute_pct")?, number(row, "memory_pct")?));
    let (row, compute, memory) = kernels.table.rows().find_map(measured)?;
    let (total, share, bound) = (number(row, "total_ns")?, number(row, "share_pct")?, Bound::of(compute, memory, None));
    // A kernel near either peak needs no more warps, however few it has.
    let low = low_occupancy(evidence, row).filter(|_| bound == Bound::Latency);
    let mut sentence = format!(
        "{} takes {} of the profiled kernel time, and is {}: compute at {} of peak, memory at {}.",
        kernels.text(row, kernels.table.column("name")?),
        percent(share),
        if low.is_some() { "short of warps to hide its latency" } else { bound.phrase() },
        percent(compute),
        percent(memory),
    );
    let (mut rule, mut advice) = ("kernel-bound", bound.advice());
    let mut numbers = vec![("total_ns", total), ("share_pct", share), ("compute_pct", compute), ("memory_pct", memory)];
    if let Some((achieved, possible)) = low {
        let of_possible = possible.map(|possible| format!(" of a possible {}", percent(possible))).unwrap_or_default();
        sentence += &format!(" Its occupancy is {}{of_possible}.", percent(achieved));
        numbers.extend([("achieved_pct", achieved), ("theoretical_pct", possible.unwrap_or(f64::NAN))]);
        rule = "low-occupancy";
        advice = match possible {
            None => {
                "Launch more blocks if the grid is small. Otherwise try fewer registers, less shared memory or another \
                 block size."
            }
            // More is lost against what its resources allow than to those resources.
            Some(possible) if achieved * 2.0 < possible || possible - achieved > 100.0 - possible => {
                "Its blocks are too few, too short or too uneven to fill the GPU: give a launch more work, in more blocks."
            }
            Some(_) => {
                "Use fewer registers or less shared memory, or another block size. A launch's details name the limit."
            }
        };
    }
    Some(Finding::new(rule, "kernels", sentence, advice, total).with_numbers(&numbers).at(evidence, row))
}

/// The achieved and the theoretical occupancy of a row of `kernels`, where the first is low.
fn low_occupancy(evidence: &Evidence, kernel: usize) -> Option<(f64, Option<f64>)> {
    let occupancy = evidence.table("kernel-occupancy")?;
    let row = occupancy.find("name", evidence.table("kernels")?.get(kernel, "name"))?;
    let achieved = occupancy.get(row, "achieved_pct").number().filter(|&achieved| achieved < LOW_OCCUPANCY_PCT)?;
    Some((achieved, occupancy.get(row, "theoretical_pct").number()))
}
