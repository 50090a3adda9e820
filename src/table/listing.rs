//! A finished table as a reader sees it: filtered, sorted, and a window of rows at a time.

use super::order::{parents_first, sort_by_rank};
use super::row_filter::{RowFilter, texts_where};
use super::{Cell, Cells, Export, OfferedColumn, Order, Selection, Shown, Sort, Table, Unit, Value, Window, WindowRow};
use crate::base::{PATH_SEPARATOR, short_names};
use crate::table::{readable, unscaled};
use foldhash::HashMap;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

/// A tree opens showing this many levels.
const OPEN_LEVELS: usize = 3;

/// With more distinct names than this, each is shortened by itself rather than against the others.
const MAX_NAMES_COMPARED: usize = 20_000;

struct Selected {
    selection: Selection,
    rows: Vec<u32>,
    largest: Vec<f64>,
    problem: Option<String>,
}

/// The key of the row with this name, in a table whose only key is the name.
pub fn key_of_name(name: &str) -> String {
    format!("{:016x}", crate::base::fingerprint(name.bytes()))
}

pub struct Listing {
    pub table: Table,
    short_names: OnceCell<HashMap<String, String>>,
    /// For each row of a tree, its parent and whether it has children.
    tree: OnceCell<(Vec<Option<usize>>, Vec<bool>)>,
    /// Scrolling asks for the same selection again and again.
    latest: RefCell<Option<Rc<Selected>>>,
    /// The latest groups, with the rows and the column that they were made of.
    groups: RefCell<Option<(Selection, Rc<Listing>)>>,
}

impl Listing {
    pub fn new(table: Table) -> Self {
        Self {
            table,
            short_names: OnceCell::new(),
            tree: OnceCell::new(),
            latest: RefCell::new(None),
            groups: RefCell::new(None),
        }
    }

    pub fn window(&self, selection: &Selection, offset: usize, count: usize) -> Window {
        if let Some((groups, of_groups, problem)) = self.groups(selection) {
            let mut window = groups.window(&of_groups, offset, count);
            window.offered = self.offered();
            for column in &mut window.offered {
                column.can_show = false;
            }
            return Window { problem, ..window };
        }
        let selected = self.select(selection);
        let offset = offset.min(selected.rows.len());
        let rows: Vec<usize> = selected.rows[offset..].iter().take(count).map(|&row| row as usize).collect();
        Window {
            offset,
            selected_rows: selected.rows.len(),
            offered: self.offered(),
            ..self.window_of(&rows, &selected)
        }
    }

    fn offered(&self) -> Vec<OfferedColumn> {
        let columns = self.table.columns.iter().enumerate().filter(|(_, column)| column.shown != Shown::Never);
        let offer = |(at, column): (usize, &super::Column)| OfferedColumn {
            id: column.id.clone(),
            label: column.label.clone(),
            can_show: true,
            can_group: self.table.can_group_by(at),
        };
        columns.map(offer).collect()
    }

    /// The chosen columns that the table has. Where there are none, the usual ones.
    pub(super) fn shown_columns(&self, selection: &Selection) -> Vec<usize> {
        let columns = &self.table.columns;
        let is_chosen = |&at: &usize| columns[at].shown != Shown::Never && selection.columns.contains(&columns[at].id);
        let chosen: Vec<usize> = (0..columns.len()).filter(is_chosen).collect();
        if !chosen.is_empty() {
            return chosen;
        }
        (0..columns.len()).filter(|&at| selection.all_columns || columns[at].shown == Shown::Always).collect()
    }

    /// Where the selection asks for groups: those, how to select among them, and any fault of the filter.
    fn groups(&self, selection: &Selection) -> Option<(Rc<Listing>, Selection, Option<String>)> {
        let by = self.table.column(selection.group.as_ref()?).filter(|&at| self.table.can_group_by(at))?;
        let Selection { matching, filter, group, sort, unscaled, .. } = selection.clone();
        let of_rows = Selection { matching, filter, group, ..Selection::default() };
        let selected = self.select(&of_rows);
        let mut latest = self.groups.borrow_mut();
        latest.take_if(|(made_for, _)| *made_for != of_rows);
        let (_, groups) =
            latest.get_or_insert_with(|| (of_rows, Rc::new(Listing::new(self.table.grouped(by, &selected.rows)))));
        let sort = sort.filter(|sort| groups.table.column(&sort.column).is_some());
        Some((groups.clone(), Selection { sort, unscaled, ..Selection::default() }, selected.problem.clone()))
    }

    /// These rows, with every column and no bars.
    pub fn excerpt(&self, rows: &[usize]) -> Window {
        let selection = Selection { all_columns: true, unfolded: true, ..Selection::default() };
        self.window_of(rows, &Selected { selection, rows: Vec::new(), largest: Vec::new(), problem: None })
    }

    fn window_of(&self, rows: &[usize], selected: &Selected) -> Window {
        let (table, selection) = (&self.table, &selected.selection);
        let shown = self.shown_columns(selection);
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
            offered: Vec::new(),
            problem: selected.problem.clone(),
        }
    }

    pub fn export(&self, selection: &Selection, format: Export) -> String {
        self.export_with_note(selection, format, "")
    }

    /// `note` says which filters the rows are under. A CSV file has it as a last column, so that it stays a table.
    pub fn export_with_note(&self, selection: &Selection, format: Export, note: &str) -> String {
        if let Some((groups, of_groups, _)) = self.groups(selection) {
            return groups.export_with_note(&of_groups, format, note);
        }
        let rows = self.rows(&Selection { unfolded: true, ..selection.clone() });
        if selection.columns.is_empty() && note.is_empty() {
            return self.table.write(&rows, format);
        }
        let mut table = self.table.clone();
        if !selection.columns.is_empty() {
            let shown = self.shown_columns(selection);
            for (at, column) in table.columns.iter_mut().enumerate() {
                column.shown = if shown.contains(&at) { Shown::Always } else { Shown::Never };
            }
        }
        if note.is_empty() {
            return table.write(&rows, format);
        }
        if format == Export::Markdown {
            return format!("Only {}.\n\n{}", super::markdown_text(note), table.write(&rows, format));
        }
        let column = table.add_column(super::Column::same("filter", "Filter", Unit::Text));
        for &row in &rows {
            table.set(row as usize, column, note.into());
        }
        table.write(&rows, format)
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
            key_of_name(&joined)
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
        let filter = RowFilter::parse(&selection.filter, table);
        let mut wanted = self.matching(selection);
        match &filter {
            Ok(filter) => filter.apply(table, &mut wanted),
            Err(_) => wanted.fill(false),
        }
        if table.is_tree() {
            // Children follow their parents, so going backwards carries a match up to its root.
            for (row, parent) in self.tree().0.iter().enumerate().rev() {
                if let Some(parent) = *parent {
                    wanted[parent] |= wanted[row];
                }
            }
        }
        let mut rows: Vec<u32> = table.rows().filter(|&row| wanted[row]).map(|row| row as u32).collect();
        let is_resorted =
            |it: &Rc<Selected>| it.selection == Selection { sort: it.selection.sort.clone(), ..selection.clone() };
        let largest =
            latest.filter(is_resorted).map_or_else(|| self.largest(&rows, selection), |it| it.largest.clone());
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
        let selected = Rc::new(Selected { selection: selection.clone(), rows, largest, problem: filter.err() });
        self.latest.replace(Some(selected.clone()));
        selected
    }

    /// For each column that can have bars, its largest size in these rows.
    fn largest(&self, rows: &[u32], selection: &Selection) -> Vec<f64> {
        let mut largest = vec![0.0; self.table.columns.len()];
        for at in self.shown_columns(selection) {
            if self.table.columns[at].unit.is_quantity() {
                largest[at] = self.table.cells[at].largest(rows);
            }
        }
        largest
    }

    /// For each row, whether it has the exact values that the selection asks for.
    fn matching(&self, selection: &Selection) -> Vec<bool> {
        let table = &self.table;
        let mut wanted = vec![true; table.len];
        for (id, exact) in &selection.matching {
            let Some(column) = table.column(id) else { return vec![false; table.len] };
            let texts = texts_where(table, |text| text == exact);
            let number = exact.parse::<f64>().ok();
            for (row, wanted) in wanted.iter_mut().enumerate() {
                *wanted &= match &table.cells[column] {
                    Cells::Text(ids) => texts.get(ids[row].index()).copied().unwrap_or(exact.is_empty()),
                    _ => table.cell(row, column).number() == number,
                };
            }
        }
        wanted
    }
}
