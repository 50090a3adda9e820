//! Sorts the reports of `nsys stats` into recordings, and takes each kernel, copy and call from one report only.

use crate::base::Notices;
use crate::import::gpu::note_gaps;
use crate::import::gpu::summed::{Subject, Sum, Sums};
use crate::model::{ActivityKind, Part};
use foldhash::HashSet;

/// One table of a file.
#[derive(Default)]
pub struct Report {
    /// The name of its file.
    pub file_name: String,
    /// The export that `nsys` said it was processing, or the rank that printed it, or empty.
    pub export: String,
    /// Where it stands in a printed text.
    pub first_line: u64,
    pub column_keys: Vec<String>,
    /// A trace's kernels and copies.
    pub trace: Option<Part>,
    pub sums: Vec<(Subject, Sum)>,
    /// By how much a printed time can be off.
    pub rounding_ns: i64,
    pub notices: Notices,
}

/// All that a report lists of one subject.
struct Total {
    calls: i128,
    time_ns: i128,
    rounding_ns: i128,
}

impl Total {
    fn equals(&self, other: &Self) -> bool {
        self.calls == other.calls && (self.time_ns - other.time_ns).abs() <= self.rounding_ns + other.rounding_ns
    }
}

impl Report {
    fn rows(&self, subject: Subject) -> impl Iterator<Item = &Sum> {
        self.sums.iter().filter(move |(of, _)| *of == subject).map(|(_, sum)| sum)
    }

    fn total(&self, subject: Subject) -> Option<Total> {
        let traced = self.trace.iter().filter(|_| subject == Subject::Kernels);
        let launches = traced.flat_map(|trace| trace.activities.of_kind(ActivityKind::Kernel));
        let rows = launches.map(|(_, launch)| (1, launch.duration));
        let mut total = Total { calls: 0, time_ns: 0, rounding_ns: 0 };
        for (calls, time_ns) in rows.chain(self.rows(subject).map(|sum| (sum.calls, sum.total_ns))) {
            total.calls += i128::from(calls);
            total.time_ns += i128::from(time_ns.unwrap_or(0));
            total.rounding_ns += i128::from(self.rounding_ns);
        }
        (total.calls > 0).then_some(total)
    }

    /// Whether the two cannot describe one recording.
    fn contradicts(&self, other: &Self) -> bool {
        if !self.export.is_empty() && !other.export.is_empty() && self.export != other.export {
            return true;
        }
        let differ_in = |subject| self.total(subject).zip(other.total(subject)).is_some_and(|(a, b)| !a.equals(&b));
        // Reports of different calls, such as CUDA's and the system's, have the same columns.
        let shares_a_span = || {
            let names: HashSet<&str> = other.rows(Subject::Spans).map(|sum| sum.name.as_str()).collect();
            self.rows(Subject::Spans).any(|sum| names.contains(sum.name.as_str()))
        };
        let is_same_report = (&self.file_name, &self.column_keys) == (&other.file_name, &other.column_keys);
        differ_in(Subject::Kernels)
            || is_same_report && (differ_in(Subject::Copies) || differ_in(Subject::Spans) && shares_a_span())
    }
}

/// A report belongs to the recording before it, or to the one of its export, unless their numbers disagree.
pub fn recordings(reports: Vec<Report>) -> Vec<Vec<Report>> {
    let mut recordings: Vec<Vec<Report>> = Vec::new();
    for report in reports {
        let has_export = |recording: &Vec<Report>| !report.export.is_empty() && recording[0].export == report.export;
        let likeliest = recordings.iter().rposition(has_export).or(recordings.len().checked_sub(1));
        match likeliest.filter(|&at| !recordings[at].iter().any(|known| known.contradicts(&report))) {
            Some(at) => recordings[at].push(report),
            None => recordings.push(vec![report]),
        }
    }
    recordings
}

/// The part of one recording.
pub fn part_of(mut reports: Vec<Report>) -> Part {
    let traces: Vec<Part> = reports.iter_mut().filter_map(|report| report.trace.take()).collect();
    let mut has_repeats = traces.len() > 1;
    let mut part = traces.into_iter().next().unwrap_or_default();
    let mut sums = Sums::default();

    // Each report of kernels or copies lists them all. The longest has the fullest names.
    for subject in [Subject::Kernels, Subject::Copies] {
        let listing: Vec<&Report> = reports.iter().filter(|report| report.rows(subject).next().is_some()).collect();
        has_repeats |= listing.len() > 1;
        if let Some(longest) = listing.iter().rev().max_by_key(|report| report.rows(subject).count()) {
            longest.rows(subject).for_each(|sum| sums.add(subject, sum.clone()));
        }
    }

    let mut listed = HashSet::default();
    for report in &reports {
        // A pushed range and a started one can share a name, and then have a row each.
        let has_ranges = report.column_keys.iter().any(|key| key == "range");
        let identity = |sum: &Sum| (sum.name.clone(), has_ranges.then_some(sum.calls));
        for sum in report.rows(Subject::Spans) {
            if listed.contains(&identity(sum)) {
                has_repeats = true;
            } else {
                sums.add(Subject::Spans, sum.clone());
            }
        }
        listed.extend(report.rows(Subject::Spans).map(identity));
        part.notices().extend(&report.notices);
    }
    sums.stand_in(&mut part);
    part.notices().add_many("repeated-report", has_repeats.into(), || {
        "Several reports list the same kernels, copies or calls. Each is counted once.".into()
    });
    part.info.about.format = super::SYSTEMS_FORMAT.into();
    note_gaps(&mut part, "Ask `nsys stats` for the report cuda_gpu_kern_sum, or give the .nsys-rep file.");
    part
}
