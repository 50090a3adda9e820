//! The shape that every phase tree has.

use crate::base::child_path;
use crate::run::class_colour;
use crate::table::{Column, Order, Table, TableId, Unit, row};

/// A colour by meaning, for phases that should look the same in every run.
#[derive(Clone, Copy)]
pub enum Tone {
    /// Whichever is next.
    Any,
    Work,
    Communication,
    Memory,
    Waiting,
}

/// The tones of the classes begin here, after those of [`Tone`].
const FIRST_CLASS_TONE: usize = 10;

/// The value of the column `tone` for a class of kernels.
pub fn class_tone(class: &str) -> usize {
    FIRST_CLASS_TONE + class_colour(class)
}

pub struct Phases(Table);

impl Phases {
    pub fn new(name: TableId) -> Self {
        let columns = [
            Column::key("path", "Phase", Unit::Path),
            Column::total("Total"),
            Column::sum("self_ns", "Self", Unit::Nanos),
            Column::share("total_ns"),
            Column::same("tone", "Colour", Unit::Id).hidden(),
        ];
        Self(Table::new(name, Order::Tree("total_ns".into()), columns))
    }

    /// Adds a node under `parent`, which is empty for a root, and gives its path. Equal paths add up.
    pub fn add(&mut self, parent: &str, name: &str, total_ns: i64, self_ns: i64, tone: Tone) -> String {
        let path = child_path(parent, name);
        self.0.push(row![&path, total_ns, self_ns, Some(tone as u8).filter(|&tone| tone > 0)]);
        path
    }

    /// Adds a node without children, unless it took no time.
    pub fn add_leaf(&mut self, parent: &str, name: &str, total_ns: i64, tone: Tone) {
        if total_ns != 0 {
            self.add(parent, name, total_ns, total_ns, tone);
        }
    }

    pub fn into_table(self) -> Table {
        self.0
    }
}
