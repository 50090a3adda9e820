//! What a kernel's compute and memory throughput say of it.

use super::{Evidence, Finding, Rule};
use crate::catalog::Bound;
use crate::table::{TableId, percent};

/// Of the warps that a multiprocessor can hold.
const LOW_OCCUPANCY_PCT: f64 = 50.0;

pub const RULES: &[Rule] = &[Rule { tables: &[TableId::KERNELS, TableId::KERNEL_OCCUPANCY], check: heaviest_kernel }];

fn heaviest_kernel(evidence: &Evidence) -> Option<Finding> {
    let kernels = evidence.listing(TableId::KERNELS)?;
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
    Some(Finding::new(rule, TableId::KERNELS, sentence, advice, total).with_numbers(&numbers).at(evidence, row))
}

/// The achieved and the theoretical occupancy of a row of `kernels`, where the first is low.
fn low_occupancy(evidence: &Evidence, kernel: usize) -> Option<(f64, Option<f64>)> {
    let occupancy = evidence.table(TableId::KERNEL_OCCUPANCY)?;
    let row = occupancy.find("name", evidence.table(TableId::KERNELS)?.get(kernel, "name"))?;
    let achieved = occupancy.get(row, "achieved_pct").number().filter(|&achieved| achieved < LOW_OCCUPANCY_PCT)?;
    Some((achieved, occupancy.get(row, "theoretical_pct").number()))
}
