//! How two runs differ other than in their times, and which of their numbers therefore cannot be compared.

use super::{Comparison, Side};
use crate::base::counted;
use crate::run::Finding;
use crate::table::{Table, TableId, duration};

/// Format version 1 timed a step on the host alone, counted only NCCL as communication, gave whole gaps to the host,
/// and left the backward pass out of ranges.
const REDEFINED_TOTALS: [&str; 1] = ["step_ns"];
const REDEFINED_TABLES: [TableId; 4] = [TableId::IDLE, TableId::SYNCS, TableId::ANNOTATIONS, TableId::RANKS];
/// Version 1 also counted the copies of PyTorch on ROCm as kernels.
const KERNEL_TOTALS: [&str; 2] = ["kernel_ns", "launches"];
const KERNEL_TABLES: [TableId; 5] =
    [TableId::KERNELS, TableId::OPERATORS, TableId::OPERATOR_SHAPES, TableId::STEPS, TableId::COPIES];

/// The notices that mean that records of the measured work are missing.
const LOST_RECORDS: [&str; 11] = [
    "damaged-row",
    "damaged-packet",
    "damaged-file",
    "damaged-token",
    "damaged-ninja-line",
    "data-lost",
    "lost-packets",
    "missing-waves",
    "unnamed-event",
    "unnamed-timer",
    "wave-incomplete",
];

/// What a run measures. Runs of different kinds share no time that could be compared.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Build,
    ThreadTrace,
    Program,
}

impl Side {
    fn kind(&self) -> Kind {
        if [TableId::UNITS, TableId::BUILD_STEPS, TableId::LINKS].into_iter().any(|table| self.has(table)) {
            Kind::Build
        } else if self.has(TableId::ISA) || self.has(TableId::ENGINES) {
            Kind::ThreadTrace
        } else {
            Kind::Program
        }
    }

    fn kind_in_words(&self) -> &'static str {
        match self.kind() {
            Kind::Build => "a C++ build",
            Kind::ThreadTrace => "a thread trace",
            Kind::Program if self.has(TableId::KERNELS) => "a profile of kernels",
            Kind::Program => "a profile of a program",
        }
    }

    fn counts_copies_as_kernels(&self) -> bool {
        let is_copy =
            |kernels: &Table, row| kernels.get(row, "name").text().is_some_and(|it| it.starts_with("MEMORY_COPY_"));
        self.about.definitions.is_some()
            && self.table(TableId::KERNELS).is_some_and(|it| it.rows().any(|row| is_copy(it, row)))
    }

    /// Whether the filter names a step or a rank that the run lacks, or leaves no time of it.
    fn is_filtered_away(&self) -> bool {
        let filter = &self.about.filter;
        let steps = self.total("steps").unwrap_or(0.0) + self.total("incomplete_steps").unwrap_or(0.0);
        let has_time =
            ["gpu_span_ns", "kernel_ns", "wall_ns", "last_run_ns"].iter().any(|id| self.total(id) > Some(0.0));
        match filter.step {
            Some(_) => steps == 0.0,
            None => filter.is_active() && !has_time && steps == 0.0 && self.kind() == Kind::Program,
        }
    }
}

pub const SIDE_NAMES: [&str; 2] = ["the run before", "the run after"];

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `0, 1, 2 and 5 more`.
fn listed(ranks: &[i64]) -> String {
    const MAX_LISTED: usize = 4;
    let first: Vec<String> = ranks.iter().take(MAX_LISTED).map(i64::to_string).collect();
    let more = if ranks.len() > MAX_LISTED { format!(" and {} more", ranks.len() - MAX_LISTED) } else { String::new() };
    format!("rank{} {}{more}", if ranks.len() == 1 { "" } else { "s" }, first.join(", "))
}

impl Comparison {
    fn has_other_definitions(&self) -> bool {
        self.sides[0].about.definitions != self.sides[1].about.definitions
    }

    fn differs_in_copies(&self) -> bool {
        self.has_other_definitions() && self.sides.iter().any(Side::counts_copies_as_kernels)
    }

    pub(super) fn is_total_alike(&self, id: &str) -> bool {
        let is_redefined = (self.has_other_definitions() && REDEFINED_TOTALS.contains(&id))
            || (KERNEL_TOTALS.contains(&id) && self.differs_in_copies());
        !is_redefined && self.why_nothing_compares().is_none()
    }

    pub(super) fn are_alike(&self, name: TableId, pair: [&Table; 2]) -> bool {
        let is_gpu_tree = |phases: &Table| phases.find("path", "GPU time".into()).is_some();
        let is_redefined = self.has_other_definitions()
            && (REDEFINED_TABLES.contains(&name) || (name == TableId::PHASES && self.sides[0].has(TableId::DEVICES)));
        // The tree of a GPU's time and a tree of ranges or of host spans divide different things.
        let is_other_tree = name == TableId::PHASES && is_gpu_tree(pair[0]) != is_gpu_tree(pair[1]);
        let has_other_kernels = KERNEL_TABLES.contains(&name) && self.differs_in_copies();
        let has_other_classes = name == TableId::CLASSES && self.sides[0].about.classes != self.sides[1].about.classes;
        !is_redefined
            && !is_other_tree
            && !has_other_classes
            && !has_other_kernels
            && self.why_nothing_compares().is_none()
    }

    /// A rule's id and a sentence, where the runs have nothing in common.
    pub(super) fn why_nothing_compares(&self) -> Option<(&'static str, String)> {
        let [before, after] = &self.sides;
        if before.kind() != after.kind() {
            let (before, after) = (before.kind_in_words(), after.kind_in_words());
            let sentence =
                format!("These are different kinds of run, {before} and {after}, so they cannot be compared.");
            return Some(("other-kind", sentence));
        }
        let (side, name) = self.sides.iter().zip(SIDE_NAMES).find(|(side, _)| side.is_filtered_away())?;
        let filter = side.about.filter.describe();
        Some((
            "nothing-in-filter",
            format!("{} has nothing in {filter}, so there is nothing to compare.", capitalised(name)),
        ))
    }

    /// A sentence, where one run has ranks that the other lacks.
    pub(super) fn unequal_ranks(&self) -> Option<String> {
        let ranks = self.sides.each_ref().map(|side| &side.about.ranks);
        // A process that names no rank is as good as one rank.
        if ranks.iter().all(|ranks| ranks.len() < 2) && ranks.iter().any(|ranks| ranks.is_empty()) {
            return self.unequal_processes();
        }
        [0, 1].into_iter().find_map(|side| {
            let lacking: Vec<i64> =
                ranks[1 - side].iter().copied().filter(|it| ranks[side].binary_search(it).is_err()).collect();
            let name = capitalised(SIDE_NAMES[side]);
            (!lacking.is_empty()).then(|| format!("{name} lacks {}, which the other has.", listed(&lacking)))
        })
    }

    /// For the timers that do not store their ranks.
    fn unequal_processes(&self) -> Option<String> {
        let [before, after] = self.total("processes").map(|count| count.unwrap_or(1.0));
        (before != after).then(|| format!("The runs hold {before} and {after} ranks."))
    }

    /// A sentence, where one run has kernels and the other none.
    pub(super) fn lack_of_kernels(&self) -> Option<String> {
        let has_kernels =
            self.sides.each_ref().map(|side| side.has(TableId::KERNELS) || side.total("graph_ns").is_some());
        let side = has_kernels.iter().position(|has| !has).filter(|_| has_kernels.contains(&true))?;
        Some(format!("{} has no kernels, and the other has.", capitalised(SIDE_NAMES[side])))
    }

    /// A sentence, where a run's file ends early or lacks kernels that were launched.
    pub(super) fn incompleteness(&self) -> Option<String> {
        self.sides.iter().zip(SIDE_NAMES).find_map(|(side, name)| {
            let about = &side.about;
            let lacks_files = side.kind() == Kind::Build || about.world_size > Some(about.ranks.len() as i64);
            about.notices.iter().find_map(|notice| {
                let fault = match notice.code.as_str() {
                    _ if notice.means_cut_short() => "is cut short",
                    "lost-kernels" => "lost some of its kernels",
                    "kernels-not-listed" => "lists only some of its kernels",
                    code if LOST_RECORDS.contains(&code) => "lost some of its records",
                    // In PyTorch's traces these are Python frames as a rule, and a lost kernel has its own notice.
                    "damaged-event" if about.format != "pytorch" => "lost some of its records",
                    "unreadable-file" | "unreadable-archive-entry" if lacks_files => {
                        "is incomplete: a file could not be read"
                    }
                    _ => return None,
                };
                Some(format!("{} {fault} ({}).", capitalised(name), notice.file))
            })
        })
    }

    /// What a reader must know before any change.
    pub(super) fn context(&self) -> Vec<Finding> {
        if let Some((rule, sentence)) = self.why_nothing_compares() {
            return vec![Finding::remark(rule, sentence)];
        }
        let [before, after] = self.sides.each_ref().map(|side| &side.about);
        let hardware = [before, after].map(|about| about.hardware.join(", "));
        let other_hardware = (hardware[0] != hardware[1] && !hardware.contains(&String::new()))
            .then(|| format!("The hardware differs: {} before, {} after.", hardware[0], hardware[1]));
        let sizes = before.world_size.zip(after.world_size).filter(|(before, after)| before != after);
        let other_size =
            sizes.map(|(before, after)| format!("The world size differs: {before} before, {after} after."));
        let other_profiler = (before.format != after.format).then(|| {
            let [before, after] = [before, after].map(|about| crate::run::format_title(&about.format));
            format!("The profilers differ, and so may their overhead: {before} before, {after} after.")
        });
        let other_definitions = self.has_other_definitions().then(|| {
            "One run is a summary from an earlier release, which defined step time, communication and idle causes \
             otherwise. Only what both define alike is compared."
                .to_owned()
        });
        let remarks = [
            ("other-hardware", other_hardware),
            ("other-world-size", other_size),
            ("other-profiler", other_profiler),
            ("other-filter", self.unequal_filters()),
            (
                "other-classes",
                (before.classes != after.classes)
                    .then(|| "The runs have different class rules, so their classes are not compared.".into()),
            ),
            ("unequal-batches", self.unequal_batches()),
            ("unequal-ranks", self.unequal_ranks()),
            ("no-kernels", self.lack_of_kernels()),
            ("incomplete-run", self.incompleteness()),
            ("other-definitions", other_definitions),
        ];
        remarks.into_iter().filter_map(|(rule, sentence)| Some(Finding::remark(rule, sentence?))).collect()
    }

    /// A sentence, where summaries were saved under different filters.
    pub(super) fn unequal_filters(&self) -> Option<String> {
        let filters = self.sides.each_ref().map(|side| side.about.filter.without_rank());
        let [before, after] =
            filters.each_ref().map(|it| if it.is_active() { it.describe() } else { "the whole run".into() });
        (filters[0] != filters[1])
            .then(|| format!("The runs were saved under different filters: {before} before, {after} after."))
    }

    /// What the headline leaves out of each run, and how long that took.
    pub(super) fn left_out(&self) -> Option<Finding> {
        let headline = self.headline()?;
        let kinds: &[(&str, &str, &str)] = match headline.id.as_str() {
            "step_ns" => &[
                ("warm_up_steps", "warm_up_ns", "warm-up step"),
                ("incomplete_steps", "incomplete_steps_ns", "stub or cut step"),
            ],
            "steady_span_ns" => {
                &[("strays", "stray_ns", "stray kernel"), ("", "late_start_ns", "long first collective")]
            }
            _ => &[],
        };
        let mut phrases = Vec::new();
        for (side, when) in self.sides.iter().zip(["before", "after"]) {
            for (count, time, noun) in kinds {
                if let Some(time) = side.total(time).filter(|&time| time > 0.0) {
                    let count = side.total(count).unwrap_or(1.0) as usize;
                    phrases.push(format!("{} {when} ({})", counted(count, noun), duration(time)));
                }
            }
        }
        let sentence = format!("{} leaves out {}.", headline.label, phrases.join(", "));
        (!phrases.is_empty()).then(|| Finding::remark("left-out", sentence))
    }
}
