//! Lays out a phase tree as a picture: each level a bar, each phase under its parent.

use crate::table::{Table, Unit, Window, WindowRow};

const COLOURS: usize = 8;

pub struct PhaseBox {
    /// Of its row.
    pub key: String,
    pub name: String,
    pub path: String,
    pub time: String,
    pub level: usize,
    /// As fractions of the whole.
    pub left: f64,
    pub width: f64,
    /// A class of the style sheet.
    pub colour: String,
}

pub fn phase_boxes(window: &Window, levels: usize) -> Vec<PhaseBox> {
    let share = |row: &WindowRow| window.number(row, "share_pct").unwrap_or(0.0) / 100.0;
    // A root that is the whole would fill a bar and say nothing.
    let skipped = usize::from(matches!(&window.rows[..], [root, next, ..] if share(root) > 0.9995 && next.depth > 0));
    let time_column = window.columns.iter().position(|column| column.unit.is_quantity() && column.unit != Unit::Count);
    let (mut phases, mut colours_used) = (Vec::new(), 0);
    // For each open level: where its next phase starts, and its parent's colour.
    let mut open: Vec<(f64, String)> = vec![(0.0, String::new())];
    for row in &window.rows {
        let Some(level) = row.depth.checked_sub(skipped).filter(|&level| level < levels.min(open.len())) else {
            continue;
        };
        open.truncate(level + 1);
        let (left, width) = (open[level].0, share(row));
        let colour = match window.number(row, "tone") {
            Some(tone) => format!("tone-{}", tone as u8),
            None if level == 0 || width >= 0.1 && open[0].0 > 0.6 => {
                colours_used += 1;
                format!("colour-{}", (colours_used - 1) % COLOURS)
            }
            None => open[level].1.clone(),
        };
        open[level].0 += width;
        open.push((left, colour.clone()));
        let name = row.cells[0].clone();
        let time = time_column.map(|column| row.cells[column].text.clone()).unwrap_or_default();
        phases.push(PhaseBox {
            key: row.key.clone(),
            name: name.text,
            path: name.exact,
            time,
            level,
            left,
            width,
            colour,
        });
    }
    phases
}

/// The rules know the kernels of models. Of a simulation's, a breakdown by class would only say `other`.
pub fn classes_explain_the_time(classes: &Table) -> bool {
    let has_class = |&row: &usize| classes.get(row, "name").text().is_some_and(|name| name != "other");
    classes.rows().filter(has_class).filter_map(|row| classes.get(row, "share_pct").number()).sum::<f64>() >= 50.0
}
