//! Lays out the part of a flame graph that is wide enough to see.

use crate::analysis::Tone;
use crate::base::{Strings, short_names};
use crate::table::{Table, TableId, Value};
use crate::view::{Flame, FlameBox, FlameMatches};
use foldhash::{HashMap, HashSet};

/// Of the box that is zoomed to.
const NARROWEST: f64 = 0.002;
/// Past this many, the narrowest are left out, as the page draws each.
const MAX_BOXES: usize = 700;
const ROOT: i64 = 0;

/// The paths of a run and of its baseline together.
struct Tree<'a> {
    /// The run's table and then the baseline's, each with what a comparison by step divides its sums by.
    sides: &'a [(&'a Table, f64)],
    rows: HashMap<i64, [Option<usize>; 2]>,
    children: HashMap<i64, Vec<i64>>,
}

impl<'a> Tree<'a> {
    fn of(sides: &'a [(&'a Table, f64)]) -> Self {
        let mut tree = Self { sides, rows: HashMap::default(), children: HashMap::default() };
        for (side, (table, _)) in sides.iter().enumerate() {
            for row in table.rows() {
                let Some((id, parent)) = table.get(row, "id").int().zip(table.get(row, "parent").int()) else {
                    continue;
                };
                let rows = tree.rows.entry(id).or_default();
                if *rows == [None; 2] {
                    tree.children.entry(parent).or_default().push(id);
                }
                rows[side] = Some(row);
            }
        }
        tree
    }

    fn children(&self, id: i64) -> &[i64] {
        self.children.get(&id).map_or(&[], |children| children)
    }

    fn cell(&self, side: usize, id: i64, column: &str) -> Option<Value<'a>> {
        Some(self.sides.get(side)?.0.get(self.rows.get(&id)?[side]?, column))
    }

    fn number(&self, side: usize, id: i64, column: &str) -> Option<f64> {
        Some(self.cell(side, id, column)?.number()? / self.sides[side].1)
    }

    fn inside(&self, side: usize, id: i64) -> f64 {
        self.children(id).iter().fold(0.0, |sum, &child| sum + self.total(side, child))
    }

    /// A path that never ran took no time.
    fn total(&self, side: usize, id: i64) -> f64 {
        if id == ROOT { self.inside(side, id) } else { self.number(side, id, "total_ns").unwrap_or(0.0) }
    }

    /// Both runs' time, so that a path which is gone is seen as well as one which is new.
    fn weight(&self, id: i64) -> f64 {
        self.total(0, id) + self.total(1, id)
    }

    fn either(&self, id: i64, column: &str) -> Option<Value<'a>> {
        self.cell(0, id, column).or_else(|| self.cell(1, id, column))
    }

    fn name(&self, id: i64) -> &'a str {
        self.either(id, "name").and_then(Value::text).unwrap_or("All")
    }
}

/// A node that neither run has shows the whole.
pub fn flame(sides: &[(&Table, f64)], zoomed: Option<i64>) -> Flame {
    let tree = Tree::of(sides);
    let zoomed = zoomed.filter(|id| tree.rows.contains_key(id)).unwrap_or(ROOT);
    let mut path: Vec<i64> =
        std::iter::successors(Some(zoomed), |&id| tree.either(id, "parent")?.int()).take(tree.rows.len() + 1).collect();
    path.reverse();
    // Each is a node, its depth, its left edge and its width.
    let mut placed: Vec<(i64, usize, f64, f64)> =
        path.into_iter().zip(0..).map(|(id, at)| (id, at, 0.0, 1.0)).collect();
    let (ancestors, mut pending) = (placed.len() - 1, Vec::from_iter(placed.pop()));
    let widest = |pending: &[(i64, usize, f64, f64)]| {
        (0..pending.len()).reduce(|a, b| if pending[b].3 > pending[a].3 { b } else { a })
    };
    while let Some(at) = widest(&pending).filter(|_| placed.len() < ancestors + MAX_BOXES) {
        let (id, depth, mut left, width) = *placed.push_mut(pending.remove(at));
        // Rounded children can exceed their parent.
        let whole = tree.weight(id).max(tree.inside(0, id) + tree.inside(1, id));
        let mut children: Vec<(i64, f64)> = Vec::new();
        for &child in tree.children(id) {
            let width = tree.weight(child) * width / whole;
            if width >= NARROWEST {
                children.insert(children.partition_point(|&it| (it.1, it.0) > (width, child)), (child, width));
            }
        }
        for (child, width) in children {
            pending.push((child, depth + 1, left, width));
            left += width;
        }
    }
    // Each name once, or its repeats would be numbered to tell them apart.
    let mut distinct = Strings::default();
    let names: Vec<usize> = placed.iter().map(|&(id, ..)| distinct.intern(tree.name(id)).index()).collect();
    let labels = short_names(&distinct.iter().map(|(_, name)| name).collect::<Vec<_>>());
    // Beside kernels in the colours of their classes, what launched them is grey.
    let quiet_tone = (sides[0].0.id == TableId::FLAME_KERNELS).then_some(Tone::Waiting as u8);
    let boxes = placed.into_iter().zip(names).map(|((id, depth, left, width), name)| FlameBox {
        id,
        label: labels[name].clone(),
        depth,
        left,
        width,
        total_ns: tree.total(0, id),
        self_ns: (tree.total(0, id) - tree.inside(0, id)).max(0.0),
        calls: tree.number(0, id, "calls"),
        before_ns: (sides.len() > 1).then(|| tree.total(1, id)),
        tone: tree.either(id, "tone").and_then(Value::int).map(|tone| tone as u8).or(quiet_tone),
    });
    Flame {
        table: sides[0].0.id,
        boxes: boxes.collect(),
        zoomed: ancestors,
        name: tree.name(zoomed).into(),
        place: None,
    }
}

/// Finds the nodes whose names contain all the words, in any case.
pub fn search(sides: &[(&Table, f64)], zoomed: Option<i64>, words: &str) -> FlameMatches {
    let (tree, drawn) = (Tree::of(sides), flame(sides, zoomed));
    let words = words.to_lowercase();
    let mut matches = FlameMatches::default();
    let (mut matching, mut leading_there) = (HashSet::default(), HashSet::default());
    // Each is a node, and whether one above it matches.
    let mut pending = vec![(drawn.boxes[drawn.zoomed].id, false)];
    while let Some((id, is_inside_match)) = pending.pop() {
        let name = tree.name(id).to_lowercase();
        let is_match = id != ROOT && words.split_whitespace().all(|word| name.contains(word));
        pending.extend(tree.children(id).iter().map(|&child| (child, is_inside_match || is_match)));
        if !is_match {
            continue;
        }
        matching.insert(id);
        if !is_inside_match {
            matches.total_ns += tree.total(0, id);
        }
        if matches.widest.is_none_or(|widest| tree.weight(id) > tree.weight(widest)) {
            matches.widest = Some(id);
        }
        let mut above = id;
        while let Some(parent) = tree.either(above, "parent").and_then(Value::int)
            && leading_there.insert(parent)
        {
            above = parent;
        }
    }
    let drawn_among = |ids: &HashSet<i64>| drawn.boxes.iter().map(|it| it.id).filter(|id| ids.contains(id)).collect();
    FlameMatches {
        matching: drawn_among(&matching),
        leading_there: drawn_among(&leading_there),
        count: matching.len(),
        ..matches
    }
}
