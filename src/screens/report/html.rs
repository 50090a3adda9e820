//! Numbers, sentences and tables as HTML, with the classes that the page's own components have.

use crate::base::{Notices, grouped};
use crate::compare::Change;
use crate::run::Finding;
use crate::table::{Cell, Column, TableId, Unit, Value, Window, duration, readable};
use crate::view::{Code, Heat, Layout, Section, change_class, column_classes, column_widths, css_percent, name_column};

/// Of a listing, so many lines on either side of the current one.
const LINES_AROUND: usize = 100;

/// Safe as text, and as the value of an attribute in double quotes.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub fn remark(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(r#"<p class="muted">{}</p>"#, escaped(text)) }
}

pub fn filter_note(filter: &str) -> String {
    format!(r#"<p class="filtered" role="note">Only {}.</p>"#, escaped(filter))
}

pub fn notices(notices: &Notices) -> String {
    let mut html = String::new();
    for (is_quiet, class) in [(false, "notices"), (true, "notices quiet")] {
        let alike = notices.iter().filter(|notice| notice.is_quiet() == is_quiet);
        let items: String = alike
            .map(|it| format!(r#"<li data-notice="{}">{}</li>"#, escaped(&it.code), escaped(&it.to_string())))
            .collect();
        if !items.is_empty() {
            html += &format!(r#"<div class="{class}"><ul>{items}</ul></div>"#);
        }
    }
    html
}

fn first_row(window: &Window) -> impl Iterator<Item = (&Column, &Cell)> {
    window.columns.iter().zip(window.rows.iter().take(1).flat_map(|row| &row.cells))
}

fn exact_attribute(name: &str, exact: &str) -> String {
    if exact.is_empty() { String::new() } else { format!(r#" {name}="{}""#, escaped(exact)) }
}

pub fn totals(window: &Window) -> String {
    let tile = |(column, cell): (&Column, &Cell)| {
        let [id, label, text] = [&column.id, &column.label, &cell.text].map(|text| escaped(text));
        let value = exact_attribute("data-value", &cell.exact);
        format!(r#"<div><dt>{label}</dt><dd data-total="{id}"{value}>{text}</dd></div>"#)
    };
    format!(r#"<dl class="totals">{}</dl>"#, first_row(window).map(tile).collect::<String>())
}

pub fn changes(changes: &[Change]) -> String {
    let tile = |change: &Change| {
        let [before, after, percent] = change.texts().map(|text| escaped(&text));
        let is_time = matches!(change.unit, Unit::Nanos | Unit::Cycles);
        let class = change_class(change.percent().filter(|percent| is_time && percent.abs() >= 1.0));
        let value = exact_attribute("data-value", &Value::from(change.after).exact());
        let baseline = exact_attribute("data-baseline", &Value::from(change.before).exact());
        let (id, label) = (escaped(&change.id), escaped(&change.label));
        let small = format!(r#"<small><b class="{class}">{percent}</b> from {before}</small>"#);
        format!(r#"<div><dt>{label}</dt><dd data-total="{id}"{value}{baseline}>{after}{small}</dd></div>"#)
    };
    format!(r#"<dl class="totals">{}</dl>"#, changes.iter().map(tile).collect::<String>())
}

fn fact_list<'a>(facts: impl Iterator<Item = (&'a str, String)>) -> String {
    let fact = |(label, value): (&str, String)| {
        let class = if value.len() > 24 { "long" } else { "" };
        format!(r#"<div class="{class}"><dt>{}</dt><dd>{}</dd></div>"#, escaped(label), escaped(&value))
    };
    format!(r#"<dl class="facts">{}</dl>"#, facts.map(fact).collect::<String>())
}

pub fn facts(window: &Window) -> String {
    fact_list(first_row(window).map(|(column, cell)| (column.label.as_str(), cell.text.clone())))
}

/// Without the list of all metrics, which can have thousands.
pub fn sections(sections: &[Section]) -> String {
    let mut html = String::new();
    for section in sections.iter().filter(|section| section.layout != Layout::List) {
        if !section.title.is_empty() {
            html += &format!("<h3>{}</h3>", escaped(&section.title));
        }
        html += &fact_list(section.readings.iter().map(|reading| (reading.label.as_str(), reading.shown(false))));
    }
    html
}

/// Sets what stands between backquotes as code.
fn with_code(text: &str) -> String {
    let piece = |(at, piece): (usize, &str)| {
        if at % 2 == 0 { escaped(piece) } else { format!("<code>{}</code>", escaped(piece)) }
    };
    text.split('`').enumerate().map(piece).collect()
}

pub fn findings(findings: &[Finding]) -> String {
    let item = |finding: &Finding| {
        let at_stake = finding.at_stake_ns.map(|nanos| duration(nanos as f64)).unwrap_or_default();
        let (rule, sentence, advice) =
            (escaped(&finding.rule), with_code(&finding.sentence), with_code(&finding.advice));
        format!(
            r#"<li data-finding="{rule}"><b>{at_stake}</b><div><p>{sentence}</p><p class="muted">{advice}</p></div></li>"#
        )
    };
    format!(r#"<ul class="findings">{}</ul>"#, findings.iter().map(item).collect::<String>())
}

pub fn sheet(table: TableId, window: &Window) -> String {
    let (classes, widths) = (column_classes(window), column_widths(window));
    let (name, bars) = (name_column(window), window.bar_column());
    let mut html = format!(
        r#"<div class="top" data-table="{}"><table class="sheet crowded"><thead><tr>"#,
        escaped(table.as_str())
    );
    for ((column, class), width) in window.columns.iter().zip(&classes).zip(widths) {
        let (id, label) = (escaped(&column.id), escaped(&column.label));
        html +=
            &format!(r#"<th scope="col" class="{class}" style="--needs:{width}px" data-column="{id}">{label}</th>"#);
    }
    html += "</tr></thead><tbody>";
    for row in &window.rows {
        html += "<tr>";
        for (at, (cell, class)) in row.cells.iter().zip(&classes).enumerate() {
            let style = match cell.bar.filter(|_| Some(at) == bars) {
                Some(size) => format!(r#" style="--size:{}""#, css_percent(f64::from(size) * 0.94)),
                None if Some(at) == name => format!(r#" style="--levels:{}""#, row.depth.min(20)),
                None => String::new(),
            };
            let change = change_class(cell.number().filter(|_| class.contains("change")));
            let (exact, text) = (escaped(&cell.exact), escaped(&cell.text));
            html += &format!(r#"<td class="{class} {change}" title="{exact}"{style}><span>{text}</span></td>"#);
        }
        html += "</tr>\n";
    }
    html + "</tbody></table></div>"
}

fn plain_table(label: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let line = |(at, cells): (usize, Vec<String>)| {
        let tag = if at == 0 { "th" } else { "td" };
        format!(
            "<tr>{}</tr>\n",
            cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell))).collect::<String>()
        )
    };
    let lines: String = rows.enumerate().map(line).collect();
    format!(
        r#"<div class="plain" tabindex="0" role="group" aria-label="{}"><table>{lines}</table></div>"#,
        escaped(label)
    )
}

pub fn code(code: &Code) -> String {
    let heading = ["Line", "Hits", "Latency", "Stall", "Idle", "Instruction"].map(String::from).to_vec();
    let lines = code.lines.iter().skip(code.current.saturating_sub(LINES_AROUND)).take(2 * LINES_AROUND);
    let lines = lines.map(|line| {
        [line.number.to_string()].into_iter().chain(line.costs.map(grouped)).chain([line.text.clone()]).collect()
    });
    plain_table("Listing", [heading].into_iter().chain(lines))
}

/// The first measure, as numbers.
pub fn heat(Heat { down, across, measures, .. }: &Heat) -> String {
    let measure = &measures[0];
    let heading = [measure.label.clone()].into_iter().chain(across.names.iter().cloned()).collect();
    let line = |(name, values): (&String, &[Option<f64>])| {
        let values = values.iter().map(|&value| readable(value.into(), &measure.unit));
        [format!("{} {name}", down.label)].into_iter().chain(values).collect()
    };
    let lines = down.names.iter().zip(measure.values.chunks(across.names.len().max(1))).map(line);
    plain_table(&measure.label, [heading].into_iter().chain(lines))
}
