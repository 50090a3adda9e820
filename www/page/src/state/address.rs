//! What is on screen, as the fragment of the page's address.

use tracedrop::run::{Route, Settings};
use tracedrop::table::{Selection, Sort, TableId};
use wasm_bindgen::JsCast;
use web_sys::UrlSearchParams;

const SETTING_PREFIX: &str = "set.";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    /// A run's id. A link that was written by hand may give its position instead, from 1, or nothing for the first.
    pub run: Option<String>,
    pub baseline: Option<String>,
    pub place: Route,
    pub sort: Option<Sort>,
    /// The filter of the screen's table, or the search of its timeline or flame graph.
    pub filter: String,
    pub columns: Vec<String>,
    pub group: Option<String>,
    /// The times between which the timeline is in view.
    pub zoom: Option<(i64, i64)>,
    /// The selected slice of the timeline, or the current line of a listing.
    pub at: Option<String>,
    /// The query of the SQL screen.
    pub sql: String,
    pub settings: Settings,
}

fn parse_zoom(text: &str) -> Option<(i64, i64)> {
    let (from, to) = text.split_once("..")?;
    Some((from.parse().ok()?, to.parse().ok()?)).filter(|(from, to)| from < to)
}

impl Address {
    /// The overview of a run.
    pub fn of_run(id: &str) -> Self {
        Self { run: Some(id.into()), ..Self::default() }
    }

    pub fn parse(fragment: &str) -> Self {
        let mut address = Self::default();
        let Ok(pairs) = UrlSearchParams::new_with_str(fragment.trim_start_matches('#')) else { return address };
        for pair in pairs.entries().into_iter().flatten() {
            let pair: js_sys::Array = pair.unchecked_into();
            let [key, value] = [0, 1].map(|at| pair.get(at).as_string().unwrap_or_default());
            let given = Some(value.clone()).filter(|value| !value.is_empty());
            match key.as_str() {
                "run" => address.run = given,
                "baseline" => address.baseline = given,
                "table" => address.place.table = given.as_deref().map(TableId::named),
                "row" => address.place.row = Some(value),
                "filter" => address.filter = value,
                "columns" => address.columns = value.split('|').map(String::from).collect(),
                "group" => address.group = given,
                "zoom" => address.zoom = parse_zoom(&value),
                "at" => address.at = given,
                "sql" => address.sql = value,
                "sort" => {
                    let column = value.trim_start_matches('-').into();
                    address.sort = Some(Sort { column, descending: value.starts_with('-') });
                }
                _ => address.settings.set(key.strip_prefix(SETTING_PREFIX).unwrap_or_default(), &value),
            }
        }
        address
    }

    /// With its `#`.
    pub fn fragment(&self) -> String {
        let Ok(pairs) = UrlSearchParams::new() else { return "#".into() };
        let sort = self.sort.as_ref().map(|sort| format!("{}{}", if sort.descending { "-" } else { "" }, sort.column));
        let values = [
            ("run", self.run.clone()),
            ("baseline", self.baseline.clone()),
            ("table", self.place.table.map(|table| table.to_string())),
            ("row", self.place.row.clone()),
            ("sort", sort),
            ("filter", Some(self.filter.clone())),
            ("columns", Some(self.columns.join("|"))),
            ("group", self.group.clone()),
            ("zoom", self.zoom.map(|(from, to)| format!("{from}..{to}"))),
            ("at", self.at.clone()),
            ("sql", Some(self.sql.clone())),
        ];
        for (key, value) in values {
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                pairs.append(key, &value);
            }
        }
        for (name, value) in self.settings.parameters() {
            pairs.append(&format!("{SETTING_PREFIX}{name}"), &value);
        }
        format!("#{}", String::from(pairs.to_string()))
    }

    /// Another screen of the same run, as it first looks.
    pub fn to(&self, place: Route) -> Self {
        let Self { run, baseline, settings, .. } = self.clone();
        Self { run, baseline, place, settings, ..Self::default() }
    }

    /// A selection with this address's sort, filter, columns and grouping.
    pub fn select(&self, selection: Selection) -> Selection {
        let Self { sort, filter, columns, group, .. } = self.clone();
        Selection { sort, filter, columns, group, ..selection }
    }

    pub fn with_selection(self, Selection { sort, filter, columns, group, .. }: Selection) -> Self {
        Self { sort, filter, columns, group, ..self }
    }
}
