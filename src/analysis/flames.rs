//! Time merged by call path, for flame graphs.
//!
//! A path can hold hundreds of long names, so a node goes by a hash of it, which is the same in every run.

use super::filtered_part::passing_activities;
use super::phases::class_tone;
use super::{Analysis, Reads, Scope};
use crate::base::{PATH_SEPARATOR, StringId, Strings};
use crate::model::{ActivityKind, Part, SpanKind};
use crate::table::{Column, Order, Table, TableId, Unit, row};
use foldhash::HashMap;

pub const ANALYSES: &[Analysis] = &[Analysis::new(TableId::FLAME_KERNELS, Reads::AndFilters, has_launchers, kernels)];

struct Node {
    parent: usize,
    name: StringId,
    total: i64,
    calls: Option<u64>,
    /// A kernel's class gives it one.
    tone: Option<usize>,
}

/// Parents come before their children.
pub struct Flame {
    nodes: Vec<Node>,
    children: HashMap<(usize, StringId), usize>,
}

impl Flame {
    pub const ROOT: usize = 0;

    pub fn new() -> Self {
        let root = Node { parent: Self::ROOT, name: StringId::NONE, total: 0, calls: None, tone: None };
        Self { nodes: vec![root], children: HashMap::default() }
    }

    /// Adds to the child of that name, and gives it.
    pub fn add(&mut self, parent: usize, name: StringId, time: i64, calls: Option<u64>) -> usize {
        let at = *self.children.entry((parent, name)).or_insert(self.nodes.len());
        if at == self.nodes.len() {
            self.nodes.push(Node { parent, name, total: 0, calls: Some(0), tone: None });
        }
        let node = &mut self.nodes[at];
        (node.total, node.calls) = (node.total.saturating_add(time), node.calls.zip(calls).map(|(a, b)| a + b));
        at
    }

    /// `unnamed` stands for [`StringId::NONE`].
    pub fn into_table(self, name: TableId, names: &Strings, unnamed: &str) -> Table {
        let columns = [
            Column::key("id", "Node", Unit::Id),
            Column::same("parent", "Parent", Unit::Id),
            Column::same("name", "Name", Unit::Name),
            Column::total("Total"),
            Column::calls(),
            Column::same("tone", "Colour", Unit::Id).hidden(),
        ];
        let (mut table, mut ids) = (Table::new(name, Order::Given, columns), vec![0i64]);
        for node in &self.nodes[1..] {
            let name = names.get(node.name).unwrap_or(unnamed);
            let hash = crate::base::fingerprint(ids[node.parent].to_le_bytes().into_iter().chain(name.bytes()));
            ids.push((hash >> 1) as i64);
            table.push(row![ids[ids.len() - 1], ids[node.parent], name, node.total, node.calls, node.tone]);
        }
        table
    }
}

fn has_launchers(part: &Part) -> bool {
    let activities = &part.activities;
    let is_placed = |row: usize| activities.operator[row].is_some() || activities.annotation[row].is_some();
    (0..activities.len()).any(|row| activities.kind[row] == ActivityKind::Kernel && is_placed(row))
}

/// Kernels under the spans around their launch calls, which may lie outside the filter that the kernels pass.
fn kernels(part: &Part, scope: &Scope) -> Table {
    let Part { activities, spans, .. } = part;
    let (mut flame, mut names) = (Flame::new(), part.strings.clone());
    let mut path: Vec<StringId> = Vec::new();
    for row in passing_activities(part, scope).rows().filter(|&row| activities.kind[row] == ActivityKind::Kernel) {
        path.clear();
        let (mut has_operator, mut own_ranges) = (false, 0);
        for span in activities.launch[row].get().into_iter().flat_map(|call| part.ancestors(call)) {
            has_operator |= spans.kind[span] == SpanKind::Operator;
            own_ranges += usize::from(spans.kind[span] == SpanKind::Annotation);
            if !matches!(spans.kind[span], SpanKind::Step | SpanKind::Call) {
                path.push(spans.name[span]);
            }
        }
        // The ranges that are no spans of the launching thread: those of the process, or of the thread that waits.
        let ranges = part.strings.get(activities.ranges[row]).into_iter().flat_map(|it| it.rsplit(PATH_SEPARATOR));
        if ranges.clone().count() > own_ranges {
            for range in ranges.map(|range| names.intern(range)) {
                if !path.contains(&range) {
                    path.push(range);
                }
            }
        }
        path.reverse();
        if path.is_empty() || (activities.operator[row].is_some() && !has_operator) {
            path.push(activities.operator[row]);
        }
        path.push(activities.name[row]);
        let time = activities.duration[row].unwrap_or(0);
        let kernel = path.iter().fold(Flame::ROOT, |parent, &name| flame.add(parent, name, time, Some(1)));
        flame.nodes[kernel].tone.get_or_insert_with(|| class_tone(part.class_name(activities.class[row])));
    }
    flame.into_table(TableId::FLAME_KERNELS, &names, "(unattributed)")
}

/// The spans of all threads. Steps share one node, so that what they hold adds up.
pub fn spans(part: &Part, _: &Scope) -> Table {
    let mut flame = Flame::new();
    let is_step = |row: usize| part.spans.kind[row] == SpanKind::Step;
    super::spans::walk_paths(&part.spans, usize::MAX, |parent, row, time| {
        flame.add(parent, if is_step(row) { StringId::NONE } else { part.spans.name[row] }, time, Some(1))
    });
    flame.into_table(TableId::FLAME_SPANS, &part.strings, "Steps")
}

/// The tree that a file states.
pub fn regions(part: &Part, _: &Scope) -> Table {
    let (mut flame, mut names, mut open) = (Flame::new(), Strings::default(), vec![Flame::ROOT]);
    for phase in &part.phases {
        open.truncate(phase.depth + 1);
        open.push(flame.add(open[open.len() - 1], names.intern(&phase.name), phase.total_ns, phase.calls));
    }
    flame.into_table(TableId::FLAME_REGIONS, &names, "")
}
