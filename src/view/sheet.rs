//! How the columns of a table are laid out, in the page, the widget and the saved report alike.

use crate::table::{Column, Merge, Unit, Window};

/// A column of numbers is between these two, by its label and values. The style sheet may give it more.
const NUMBER_PX: usize = 64;
const WIDEST_NUMBER_PX: usize = 260;
const LETTER_PX: usize = 8;
/// How many columns fit on a phone where none holds names.
const NUMBERS_ON_A_PHONE: usize = 4;

/// A fraction as a CSS length.
pub fn css_percent(fraction: f64) -> String {
    let hundredths = (fraction.clamp(0.0, 1.0) * 10_000.0) as u32;
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}

/// The class that colours a change of time, which is better when it is negative.
pub fn change_class(change: Option<f64>) -> &'static str {
    match change {
        Some(change) if change > 0.0 => "slower",
        Some(change) if change < 0.0 => "faster",
        _ => "",
    }
}

/// The column that names each row, and opens it.
pub fn name_column(window: &Window) -> Option<usize> {
    let named = window.columns.iter().position(|column| matches!(column.unit, Unit::Name | Unit::Path | Unit::Text));
    named.or_else(|| window.columns.iter().position(|column| column.unit == Unit::Word && column.merge == Merge::Key))
}

/// The classes of each column: its kind, and its rank. A narrow table drops the columns of higher rank first.
pub fn column_classes(window: &Window) -> Vec<String> {
    let (name, bars) = (name_column(window), window.bar_column());
    let classes = |(at, column): (usize, &Column)| {
        let kind = match column.unit {
            Unit::Name | Unit::Path => "name",
            Unit::Text => "text",
            Unit::Word => "word",
            Unit::Id => "id",
            Unit::NanosChange | Unit::PercentChange => "number change",
            _ => "number",
        };
        let is_sorted = window.sort.as_ref().is_some_and(|sort| sort.column == column.id);
        let identifies = column.unit == Unit::Id && matches!(column.merge, Merge::Key | Merge::Position);
        let rank = match () {
            _ if Some(at) == name => "title",
            _ if Some(at) == bars => "barred",
            _ if identifies && at < NUMBERS_ON_A_PHONE => "",
            _ if name.is_none() && at + 1 < NUMBERS_ON_A_PHONE => "",
            _ if is_sorted || ["share_pct", "change_pct", "total_ns"].contains(&&*column.id) => "rank-1",
            _ if at < 5 || kind != "number" => "rank-2",
            _ => "rank-3",
        };
        format!("{kind} {rank}")
    };
    window.columns.iter().enumerate().map(classes).collect()
}

/// The least width of each column, in pixels.
pub fn column_widths(window: &Window) -> Vec<usize> {
    let text_columns = window.columns.iter().filter(|column| column.unit == Unit::Text).count();
    let width = |(at, column): (usize, &Column)| {
        let longest = window.rows.iter().map(|row| row.cells[at].text.chars().count()).max().unwrap_or(0);
        let cells = longest * LETTER_PX + 16;
        match column.unit {
            Unit::Id => (column.label.chars().count() * LETTER_PX + 12).clamp(68, 108),
            Unit::Word => cells.clamp(116, 184),
            Unit::Name => cells.clamp(160, 280),
            Unit::Path => 280,
            // Such as an operator's shapes, which tell its rows apart.
            Unit::Text if text_columns == 1 => cells.clamp(140, 260),
            Unit::Text => 140,
            _ => {
                let is_sorted = window.sort.as_ref().is_some_and(|sort| sort.column == column.id);
                let heading = column.label.chars().count() * LETTER_PX + if is_sorted { 32 } else { 20 };
                cells.max(heading).clamp(NUMBER_PX, WIDEST_NUMBER_PX)
            }
        }
    };
    window.columns.iter().enumerate().map(width).collect()
}
