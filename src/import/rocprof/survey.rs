//! When, where and with which counters a process ran. This tells the processes of a job from its reruns.

use std::collections::BTreeSet;

/// Where only the records tell when processes ran, those this far apart are still one job. Ranks on different GPUs
/// reach their first kernels seconds apart, while starting a program again on the same GPU takes about a second.
const MAX_GAP_NS: i64 = 10_000_000_000;
const MAX_GAP_ON_ONE_GPU_NS: i64 = 500_000_000;

#[derive(Clone, Default)]
pub struct Survey {
    /// Empty where the files do not name it. Each host has its own clock.
    pub host: String,
    /// The first and the last moment at which it is known to have run.
    pub time: Option<(i64, i64)>,
    /// The file states when the process began and ended.
    pub has_lifetime: bool,
    pub has_launches: bool,
    /// Those that ran its kernels.
    pub devices: BTreeSet<i64>,
    pub counters: BTreeSet<String>,
}

impl Survey {
    /// Zero stands for a time that the profiler lost.
    pub fn note_time(&mut self, start: Option<i64>, end: Option<i64>) {
        if let Some((start, end)) = start.zip(end).filter(|&(start, end)| 0 < start && start <= end) {
            let (first, last) = self.time.unwrap_or((start, end));
            self.time = Some((first.min(start), last.max(end)));
        }
    }

    pub fn note_lifetime(&mut self, start: Option<i64>, end: Option<i64>) {
        self.has_lifetime = start > Some(0) && start < end;
        self.note_time(start, end);
    }

    pub fn add(&mut self, other: &Self) {
        let (start, end) = other.time.unzip();
        self.note_time(start, end);
        if self.host.is_empty() {
            self.host.clone_from(&other.host);
        }
        self.has_lifetime |= other.has_lifetime;
        self.has_launches |= other.has_launches;
        self.devices.extend(&other.devices);
        self.counters.extend(other.counters.iter().cloned());
    }

    pub fn start(&self) -> Option<i64> {
        Some(self.time?.0)
    }

    /// Negative where the two overlap.
    fn gap_ns(&self, other: &Self) -> Option<i64> {
        let (ours, theirs) = self.time.zip(other.time)?;
        Some(ours.0.max(theirs.0) - ours.1.min(theirs.1))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.host == other.host && self.gap_ns(other).is_some_and(|gap| gap <= 0)
    }

    pub fn is_on_other_gpus_than(&self, other: &Self) -> bool {
        !self.devices.is_empty() && !other.devices.is_empty() && self.devices.is_disjoint(&other.devices)
    }

    /// Whether the two ran closely enough to be one job. It is unknown if one has no times.
    pub fn ran_with(&self, other: &Self) -> Option<bool> {
        let max_gap_ns = if self.has_lifetime && other.has_lifetime {
            0
        } else if self.devices.is_disjoint(&other.devices) {
            MAX_GAP_NS
        } else {
            MAX_GAP_ON_ONE_GPU_NS
        };
        Some(self.gap_ns(other)? <= max_gap_ns)
    }
}
