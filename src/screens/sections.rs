//! Joins a launch's own row to its sections, and offers a run's metrics as columns.

use crate::base::Terminology;
use crate::table::{Table, Window};
use crate::view::{Block, Content, Layout, Reading, Section};

/// Where a row's details have sections, its facts become the first of them, so that a baseline covers those too.
pub fn lead_blocks(blocks: &mut Vec<Block>) {
    let [Block { content: Content::Facts(facts), .. }, .., Block { content: Content::Sections(sections), .. }] =
        &mut blocks[..]
    else {
        return;
    };
    lead_with(facts, sections);
    blocks.remove(0);
    // Columns are added to a table, and none is shown here.
    for block in blocks {
        if let Content::Choices { metrics, .. } = &mut block.content {
            metrics.clear();
        }
    }
}

fn lead_with(facts: &Window, sections: &mut Vec<Section>) {
    let is_repeated = |id: &str| {
        let values = sections.iter().filter(|section| section.layout == Layout::Values);
        values.flat_map(|section| &section.readings).any(|reading| reading.id == id)
    };
    let known = facts.columns.iter().zip(&facts.rows[0].cells).filter(|(column, _)| !is_repeated(&column.id));
    let readings = known.map(|(column, cell)| Reading {
        id: column.id.clone(),
        label: column.label.clone(),
        unit: column.unit.clone(),
        number: cell.number().filter(|_| !column.unit.is_text()),
        text: Some(cell.exact.clone()).filter(|text| column.unit.is_text() && !text.is_empty()),
    });
    let mut own = Section { title: String::new(), layout: Layout::Values, readings: readings.collect() };
    if sections.first().is_some_and(|first| first.title.is_empty()) {
        own.readings.extend(sections.remove(0).readings);
    }
    sections.insert(0, own);
}

pub fn choices(metrics: &Table) -> Content {
    let text = |row, id| metrics.get(row, id).text().unwrap_or_default();
    Content::Choices {
        words: metrics.rows().find_map(|row| Terminology::named(text(row, "words"))).unwrap_or_default(),
        metrics: metrics.rows().map(|row| (text(row, "name").into(), text(row, "label").into())).collect(),
    }
}
