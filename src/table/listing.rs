//! A finished table as a reader sees it: filtered, sorted, and a window of rows at a time.

use super::order::{parents_first, sort_by_rank};
use super::{Cells, Column, Export, Order, Shown, Table, Unit, Value};
use crate::base::{PATH_SEPARATOR, short_names};
use crate::table::{readable, unscaled};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

/// A tree opens showing this many levels.
const OPEN_LEVELS: usize = 3;

/// With more distinct names than this, each is shortened by itself rather than against the others.
const MAX_NAMES_COMPARED: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sort {
    pub column: String,
    pub descending: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// Columns, and the exact value that each must have.
    pub matching: Vec<(String, String)>,
    /// Words that a row's texts must all contain, in any case.
    pub filter: String,
    pub sort: Option<Sort>,
    /// Keys of the tree rows that the reader opened or closed.
    pub toggled: Vec<String>,
    /// Every level of a tree is open.
    pub unfolded: bool,
    /// Numbers are written in their base unit, with all digits.
    pub unscaled: bool,
    /// Columns meant for details and charts come too.
    pub all_columns: bool,
}

impl Selection {
    fn shows(&self, column: &Column) -> bool {
        column.shown == Shown::Always || self.all_columns
    }

    pub fn toggle(&mut self, key: String) {
        match self.toggled.iter().position(|toggled| *toggled == key) {
            Some(at) => _ = self.toggled.remove(at),
            None => self.toggled.push(key),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// What to show.
    pub text: String,
    /// The whole name or the exact number; empty when unknown.
    pub exact: String,
    /// The size against the column's largest, from 0 to 1.
    pub bar: Option<f32>,
}

impl Cell {
    pub fn number(&self) -> Option<f64> {
        self.exact.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowRow {
    /// Names the row in an address. Empty for a cut table's remainder.
    pub key: String,
    pub cells: Vec<Cell>,
    pub depth: usize,
    /// Whether a tree row that has children is open.
    pub open: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub columns: Vec<Column>,
    /// The sort in force, which may be the table's own.
    pub sort: Option<Sort>,
    pub selected_rows: usize,
    pub offset: usize,
    pub rows: Vec<WindowRow>,
}

impl Window {
    pub fn cell<'a>(&self, row: &'a WindowRow, id: &str) -> Option<&'a Cell> {
        row.cells.get(self.columns.iter().position(|column| column.id == id)?)
    }

    pub fn number(&self, row: &WindowRow, id: &str) -> Option<f64> {
        self.cell(row, id)?.number()
    }
}

struct Selected {
    selection: Selection,
    rows: Vec<u32>,
    largest: Vec<f64>,
}

pub struct Listing {
    pub table: Table,
    short_names: OnceCell<HashMap<String, String>>,
    /// For each row of a tree, its parent and whether it has children.
    tree: OnceCell<(Vec<Option<usize>>, Vec<bool>)>,
    /// Scrolling asks for the same selection again and again.
    latest: RefCell<Option<Rc<Selected>>>,
}

impl Listing {
    pub fn new(table: Table) -> Self {
        Self { table, short_names: OnceCell::new(), tree: OnceCell::new(), latest: RefCell::new(None) }
    }

    pub fn window(&self, selection: &Selection, offset: usize, count: usize) -> Window {
        let selected = self.select(selection);
        let offset = offset.min(selected.rows.len());
        let rows: Vec<usize> = selected.rows[offset..].iter().take(count).map(|&row| row as usize).collect();
        Window { offset, selected_rows: selected.rows.len(), ..self.window_of(&rows, &selected) }
    }

    /// These rows, with every column and no bars.
    pub fn excerpt(&self, rows: &[usize]) -> Window {
        let selection = Selection { all_columns: true, unfolded: true, ..Selection::default() };
        self.window_of(rows, &Selected { selection, rows: Vec::new(), largest: Vec::new() })
    }

    fn window_of(&self, rows: &[usize], selected: &Selected) -> Window {
        let (table, selection) = (&self.table, &selected.selection);
        let shown: Vec<usize> = (0..table.columns.len()).filter(|&at| selection.shows(&table.columns[at])).collect();
        let rows = rows.iter().map(|&row| WindowRow {
            key: self.key(row),
            cells: shown.iter().map(|&column| self.cell(row, column, selected)).collect(),
            depth: self.depth(row),
            open: (table.is_tree() && self.tree().1[row]).then(|| self.is_open(row, selection)),
        });
        let descending = !matches!(table.order, Order::Ascending(_));
        let own_sort = table.ordering_column().map(|column| Sort { column: column.clone(), descending });
        Window {
            columns: shown.iter().map(|&column| table.columns[column].clone()).collect(),
            sort: selection.sort.clone().or(own_sort),
            selected_rows: rows.len(),
            offset: 0,
            rows: rows.collect(),
        }
    }

    pub fn export(&self, selection: &Selection, format: Export) -> String {
        self.table.write(&self.rows(&Selection { unfolded: true, ..selection.clone() }), format)
    }

    /// The selected rows, in order.
    pub fn rows(&self, selection: &Selection) -> Vec<u32> {
        self.select(selection).rows.clone()
    }

    /// Numbers stand for themselves. Text is hashed (FNV-1a), because a name can run to thousands of characters.
    pub fn key(&self, row: usize) -> String {
        let values: Vec<Value> = self.table.key_columns().iter().map(|&column| self.table.cell(row, column)).collect();
        let joined = values.iter().map(|value| value.exact()).collect::<Vec<_>>().join(",");
        if !self.table.rows().contains(&row) {
            String::new()
        } else if values.is_empty() {
            self.table.position_column().map_or(row.to_string(), |column| self.table.cell(row, column).exact())
        } else if values.iter().all(|value| value.number().is_some()) {
            joined
        } else {
            format!("{:016x}", crate::base::fingerprint(joined.bytes()))
        }
    }

    pub fn row_of(&self, key: &str) -> Option<usize> {
        if self.table.key_columns().is_empty() {
            let number: usize = key.parse().ok()?;
            return match self.table.position_column() {
                Some(column) => self.table.rows().find(|&row| self.table.cell(row, column) == number.into()),
                None => Some(number).filter(|row| self.table.rows().contains(row)),
            };
        }
        self.table.rows().find(|&row| self.key(row) == key)
    }

    /// A cell as it is shown, with its unit.
    pub fn text(&self, row: usize, column: usize) -> String {
        let (spec, value) = (&self.table.columns[column], self.table.cell(row, column));
        match (value, &spec.unit) {
            (Value::Unknown, Unit::Name) if spec.id == "name" => "(unattributed)".into(),
            (Value::Text(path), Unit::Path) => {
                short_names(&[path.rsplit(PATH_SEPARATOR).next().unwrap_or(path)]).remove(0)
            }
            (Value::Text(name), Unit::Name) => {
                self.short_names().get(name).cloned().unwrap_or_else(|| short_names(&[name]).remove(0))
            }
            (value, unit) => readable(value, unit),
        }
    }

    pub fn depth(&self, row: usize) -> usize {
        let path = self.table.is_tree().then(|| self.table.get(row, "path").text()).flatten();
        path.map_or(0, |path| path.matches(PATH_SEPARATOR).count())
    }

    fn cell(&self, row: usize, column: usize, selected: &Selected) -> Cell {
        let (unit, value) = (&self.table.columns[column].unit, self.table.cell(row, column));
        let in_full = selected.selection.unscaled && unit.is_quantity();
        let size = value.number().filter(|_| unit.is_quantity() && self.table.rows().contains(&row));
        Cell {
            text: if in_full { unscaled(value, unit) } else { self.text(row, column) },
            exact: value.exact().replace(PATH_SEPARATOR, " › "),
            bar: size
                .zip(selected.largest.get(column))
                .map(|(size, most)| (size.abs() / most.max(f64::MIN_POSITIVE)) as f32),
        }
    }

    fn short_names(&self) -> &HashMap<String, String> {
        self.short_names.get_or_init(|| {
            let table = &self.table;
            if table.strings.len() > MAX_NAMES_COMPARED {
                return HashMap::default();
            }
            let names: Vec<&str> = table.strings.iter().map(|(_, name)| name).collect();
            names.iter().map(|&name| name.to_owned()).zip(short_names(&names)).collect()
        })
    }

    fn tree(&self) -> &(Vec<Option<usize>>, Vec<bool>) {
        self.tree.get_or_init(|| {
            let parents = self.table.parents();
            let mut has_children = vec![false; parents.len()];
            parents.iter().flatten().for_each(|&parent| has_children[parent] = true);
            (parents, has_children)
        })
    }

    fn is_open(&self, row: usize, selection: &Selection) -> bool {
        let toggled = !selection.toggled.is_empty() && selection.toggled.contains(&self.key(row));
        selection.unfolded || (self.depth(row) + 1 < OPEN_LEVELS || !selection.filter.is_empty()) != toggled
    }

    fn select(&self, selection: &Selection) -> Rc<Selected> {
        let latest = self.latest.borrow().clone();
        if let Some(latest) = latest.as_ref().filter(|latest| latest.selection == *selection) {
            return latest.clone();
        }
        let table = &self.table;
        let mut wanted = self.wanted(selection);
        if table.is_tree() {
            // Children follow their parents, so going backwards carries a match up to its root.
            for (row, parent) in self.tree().0.iter().enumerate().rev() {
                parent.iter().for_each(|&parent| wanted[parent] |= wanted[row]);
            }
        }
        let mut rows: Vec<u32> = table.rows().filter(|&row| wanted[row]).map(|row| row as u32).collect();
        let has_bars = |column: &Column| column.unit.is_quantity() && selection.shows(column);
        let columns = table.columns.iter().zip(&table.cells);
        let largest = columns.map(|(column, cells)| if has_bars(column) { cells.largest(&rows) } else { 0.0 });
        let is_resorted =
            |it: &Rc<Selected>| it.selection == Selection { sort: it.selection.sort.clone(), ..selection.clone() };
        let largest = latest.filter(is_resorted).map_or_else(|| largest.collect(), |it| it.largest.clone());
        if let Some(sort) = &selection.sort
            && let Some(column) = table.column(&sort.column)
        {
            let label = |name| self.short_names().get(name).map(String::as_str);
            sort_by_rank(&mut rows, &table.ranks(column, sort.descending, &label));
        }
        if table.is_tree() {
            let parents = &self.tree().0;
            rows.retain(|&row| parents[row as usize].is_none_or(|parent| self.is_open(parent, selection)));
            rows = parents_first(&rows, parents);
        }
        rows.extend((table.rows().end..table.len).filter(|&row| wanted[row]).map(|row| row as u32));
        let selected = Rc::new(Selected { selection: selection.clone(), rows, largest });
        self.latest.replace(Some(selected.clone()));
        selected
    }

    fn wanted(&self, selection: &Selection) -> Vec<bool> {
        let table = &self.table;
        let mut wanted = vec![true; table.len];
        // Each distinct text is tested once, however many rows hold it.
        let texts_where = |test: &dyn Fn(&str) -> bool| table.strings.iter().map(|(_, text)| test(text)).collect();
        for (id, exact) in &selection.matching {
            let Some(column) = table.column(id) else { return vec![false; table.len] };
            let (texts, number): (Vec<bool>, _) = (texts_where(&|text| text == exact), exact.parse::<f64>().ok());
            for (row, wanted) in wanted.iter_mut().enumerate() {
                *wanted &= match &table.cells[column] {
                    Cells::Text(ids) => texts.get(ids[row].index()).copied().unwrap_or(exact.is_empty()),
                    _ => table.cell(row, column).number() == number,
                };
            }
        }
        let searched: Vec<_> = (0..table.columns.len()).filter(|&at| table.columns[at].shown != Shown::Never).collect();
        for word in selection.filter.to_ascii_lowercase().split_whitespace() {
            let texts: Vec<bool> = texts_where(&|text| text.to_ascii_lowercase().contains(word));
            let (id, mut has_word) = (word.parse().ok().map(Value::Int), vec![false; table.len]);
            for &column in &searched {
                if let Cells::Text(ids) = &table.cells[column] {
                    for (has_word, id) in has_word.iter_mut().zip(ids) {
                        *has_word |= texts.get(id.index()) == Some(&true);
                    }
                } else if id.is_some() && table.columns[column].unit == Unit::Id {
                    (0..table.len).for_each(|row| has_word[row] |= Some(table.cell(row, column)) == id);
                }
            }
            wanted.iter_mut().zip(has_word).for_each(|(wanted, has_word)| *wanted &= has_word);
        }
        wanted
    }
}
