//! Lays out the part of a flame graph that is wide enough to see.

use crate::display::short_names;
use crate::drawn::{Flame, FlameBox};
use crate::strings::Strings;
use crate::table::Table;
use foldhash::HashMap;

/// Of the box that is zoomed to.
const NARROWEST: f64 = 0.002;
/// Past this many, the narrowest are left out, as the page draws each.
const MOST_BOXES: usize = 700;
const ROOT: i64 = 0;

/// A flame graph's table, with its sums divided as a comparison by step asks.
struct Tree<'a> {
    table: &'a Table,
    divisor: f64,
    rows: HashMap<i64, usize>,
    children: HashMap<i64, Vec<i64>>,
}

impl<'a> Tree<'a> {
    fn of(table: &'a Table, divisor: f64) -> Self {
        let mut tree = Self { table, divisor, rows: HashMap::default(), children: HashMap::default() };
        for row in table.rows() {
            let Some((id, parent)) = table.get(row, "id").int().zip(table.get(row, "parent").int()) else { continue };
            tree.rows.insert(id, row);
            tree.children.entry(parent).or_default().push(id);
        }
        tree
    }

    fn children(&self, id: i64) -> &[i64] {
        self.children.get(&id).map_or(&[], |children| children)
    }

    fn number(&self, id: i64, column: &str) -> Option<f64> {
        Some(self.table.get(*self.rows.get(&id)?, column).number()? / self.divisor)
    }

    fn inside(&self, id: i64) -> f64 {
        self.children(id).iter().filter_map(|&child| self.number(child, "total_ns")).sum()
    }

    /// A path that never ran took no time.
    fn total(&self, id: i64) -> f64 {
        if id == ROOT { self.inside(id) } else { self.number(id, "total_ns").unwrap_or(0.0) }
    }

    fn name(&self, id: i64) -> &'a str {
        self.rows.get(&id).and_then(|&row| self.table.get(row, "name").text()).unwrap_or("All")
    }

    fn parent(&self, id: i64) -> Option<i64> {
        self.table.get(*self.rows.get(&id)?, "parent").int()
    }
}

/// `tables` are the run's and its baseline's, each with its divisor. A node that the run lacks shows the whole.
pub fn flame((table, divisor): (&Table, f64), before: Option<(&Table, f64)>, zoomed: Option<i64>) -> Flame {
    let (tree, before) = (Tree::of(table, divisor), before.map(|(table, divisor)| Tree::of(table, divisor)));
    let zoomed = zoomed.filter(|id| tree.rows.contains_key(id)).unwrap_or(ROOT);
    let mut path: Vec<i64> = std::iter::successors(Some(zoomed), |&id| tree.parent(id)).take(table.len() + 1).collect();
    path.reverse();
    // Each is a node, its depth, its left edge and its width.
    let mut placed: Vec<(i64, usize, f64, f64)> =
        path.into_iter().zip(0..).map(|(id, at)| (id, at, 0.0, 1.0)).collect();
    let (ancestors, mut pending) = (placed.len() - 1, Vec::from_iter(placed.pop()));
    let widest = |pending: &[(i64, usize, f64, f64)]| {
        (0..pending.len()).reduce(|a, b| if pending[b].3 > pending[a].3 { b } else { a })
    };
    while let Some(at) = widest(&pending).filter(|_| placed.len() < ancestors + MOST_BOXES) {
        let (id, depth, mut left, width) = *placed.push_mut(pending.remove(at));
        // Rounded children can exceed their parent.
        let whole = tree.total(id).max(tree.inside(id));
        let mut children: Vec<(i64, f64)> = Vec::new();
        for &child in tree.children(id) {
            let width = tree.total(child) * width / whole;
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
    let boxes = placed.into_iter().zip(names).map(|((id, depth, left, width), name)| FlameBox {
        id,
        label: labels[name].clone(),
        depth,
        left,
        width,
        total_ns: tree.total(id),
        self_ns: (tree.total(id) - tree.inside(id)).max(0.0),
        calls: tree.number(id, "calls"),
        before_ns: before.as_ref().map(|before| before.total(id)),
    });
    Flame { table: table.name.clone(), boxes: boxes.collect(), zoomed: ancestors, name: tree.name(zoomed).into() }
}
