//! Kernel time by class.

use super::filtered_part::passing_activities;
use super::kernels::tally_columns;
use super::phases::class_tone;
use super::{Analysis, Reads, Scope};
use crate::base::StringId;
use crate::model::{ActivityKind, Class, Classifier, Part};
use crate::table::{Column, Order, Table, TableId, Unit, Value, row};
use foldhash::HashMap;

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::CLASSES, Reads::Durations, has_kernels, classes),
    Analysis::new(TableId::CLASSES, Reads::Sums, |part| summed_kernels(part).is_some(), classes_of_sums),
    Analysis::new(TableId::CLASS_KERNELS, Reads::AndFilters, has_kernels, kernels_of_class),
];

fn has_kernels(part: &Part) -> bool {
    part.activities.has(ActivityKind::Kernel) && part.waves.is_none()
}

/// The count and the time of some launches. Those without a duration count as calls alone.
#[derive(Clone, Copy, Default)]
pub struct LaunchSum {
    pub calls: u64,
    timed_calls: u64,
    pub total_ns: i128,
}

impl LaunchSum {
    #[inline]
    pub fn add(&mut self, duration: Option<i64>) {
        self.calls += 1;
        self.timed_calls += u64::from(duration.is_some());
        self.total_ns += i128::from(duration.unwrap_or(0));
    }

    /// The values of [`tally_columns`].
    pub fn values(&self) -> [Value<'static>; 3] {
        row![self.calls, (self.calls == 0 || self.timed_calls > 0).then_some(self.total_ns), self.timed_calls]
    }
}

fn empty_table() -> Table {
    let own = [Column::key("name", "Class", Unit::Name), Column::same("tone", "Colour", Unit::Id).hidden()];
    Table::new(
        TableId::CLASSES,
        Order::descending("total_ns"),
        own.into_iter().chain(tally_columns("Kernels", "Kernel time")),
    )
}

fn classes(part: &Part, _: &Scope) -> Table {
    let activities = &part.activities;
    let mut sums: HashMap<Class, LaunchSum> = HashMap::default();
    for row in activities.rows_of(ActivityKind::Kernel) {
        sums.entry(activities.class[row]).or_default().add(activities.duration[row]);
    }
    let mut table = empty_table();
    for (class, sum) in sums {
        let name = part.class_name(class);
        table.push(row![name, class_tone(name)].into_iter().chain(sum.values()));
    }
    table
}

/// The kernels that a profiler has added up itself. A saved summary has its own classes, or is too old for any.
fn summed_kernels(part: &Part) -> Option<&Table> {
    part.tables.iter().find(|table| table.id == TableId::KERNELS).filter(|_| part.info.findings.is_none())
}

fn classes_of_sums(part: &Part, scope: &Scope) -> Table {
    let mut table = empty_table();
    let Some(kernels) = summed_kernels(part) else { return table };
    let classifier = Classifier::new(&scope.settings.classes);
    for row in 0..kernels.len() {
        let name = kernels.get(row, "name").text().filter(|_| kernels.rows().contains(&row));
        let class = name.map(|name| classifier.class_of(name).name(&scope.settings.classes));
        let (calls, total) = (kernels.get(row, "calls"), kernels.get(row, "total_ns"));
        table.push(row![class, class.map(class_tone), calls, total, calls]);
    }
    table
}

/// Gives the class of its name to each row of a table of kernels that has no classes yet.
pub fn add_class_column(kernels: &mut Table, part: &Part, scope: &Scope) {
    if kernels.column("class").is_some() || part.info.findings.is_some() {
        return;
    }
    let column = Column::same("class", "Class", Unit::Word);
    // The rules know nothing of a simulation's kernels, so there the column would only say `other`.
    let column = kernels.add_column(if part.timers.is_some() { column.in_details() } else { column });
    let classifier = Classifier::new(&scope.settings.classes);
    for row in kernels.rows() {
        let class = kernels.get(row, "name").text().map(|name| classifier.class_of(name));
        kernels.set(row, column, class.map(|class| class.name(&scope.settings.classes)).into());
    }
}

/// For each kernel's name, the class that has most of its time. One GEMM can serve matmuls and convolutions.
pub fn main_classes(part: &Part) -> Vec<Class> {
    let activities = &part.activities;
    let mut times: Vec<Vec<(Class, i64)>> = vec![Vec::new(); part.strings.len() + 1];
    for row in activities.rows_of(ActivityKind::Kernel) {
        let (class, time) = (activities.class[row], activities.duration[row].unwrap_or(0));
        let of_name = &mut times[activities.name[row].index().min(part.strings.len())];
        match of_name.iter_mut().find(|(known, _)| *known == class) {
            Some((_, sum)) => *sum = sum.saturating_add(time),
            None => of_name.push((class, time)),
        }
    }
    let largest = |of_name: Vec<(Class, i64)>| {
        of_name.into_iter().max_by_key(|&(_, time)| time).map_or(Class::OTHER, |(class, _)| class)
    };
    times.into_iter().map(largest).collect()
}

/// A table of the kernels among these rows, by name. Its rows open in `kernels`.
pub fn kernels_among(id: TableId, part: &Part, rows: impl Iterator<Item = usize>) -> Table {
    let activities = &part.activities;
    let mut sums: HashMap<StringId, LaunchSum> = HashMap::default();
    for row in rows.filter(|&row| activities.kind[row] == ActivityKind::Kernel) {
        sums.entry(activities.name[row]).or_default().add(activities.duration[row]);
    }
    let columns = [Column::key("name", "Kernel", Unit::Name)].into_iter().chain(tally_columns("Calls", "Total"));
    let mut table = Table::new(id, Order::descending("total_ns"), columns);
    for (name, sum) in sums {
        table.push(row![part.strings.text(name)].into_iter().chain(sum.values()));
    }
    table
}

fn kernels_of_class(part: &Part, scope: &Scope) -> Table {
    let wanted = scope.focus.as_ref().and_then(|row| row.get("name"));
    let is_wanted = |&row: &usize| wanted.is_none_or(|name| part.class_name(part.activities.class[row]) == name);
    kernels_among(TableId::CLASS_KERNELS, part, passing_activities(part, scope).rows().filter(is_wanted))
}
