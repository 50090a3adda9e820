//! What is on screen, as the fragment of the page's address.

use leptos::prelude::*;
use tracedrop::run::{Route, Settings};
use tracedrop::table::{Sort, TableId};
use web_sys::UrlSearchParams;

const SETTING_PREFIX: &str = "set.";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    /// From 0 here, and from 1 in the fragment.
    pub run: usize,
    pub baseline: Option<usize>,
    pub place: Route,
    pub sort: Option<Sort>,
    pub filter: String,
    pub settings: Settings,
}

impl Address {
    pub fn parse(fragment: &str) -> Self {
        let mut address = Self::default();
        let Ok(pairs) = UrlSearchParams::new_with_str(fragment.trim_start_matches('#')) else { return address };
        for key in pairs.keys().into_iter().filter_map(|key| key.ok()?.as_string()) {
            let value = pairs.get(&key).unwrap_or_default();
            match key.as_str() {
                "run" => address.run = value.parse().unwrap_or(1usize).saturating_sub(1),
                "baseline" => address.baseline = value.parse().ok().and_then(|run: usize| run.checked_sub(1)),
                "table" => address.place.table = Some(TableId::named(&value)),
                "row" => address.place.row = Some(value),
                "filter" => address.filter = value,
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
            ("run", (self.run > 0).then(|| (self.run + 1).to_string())),
            ("baseline", self.baseline.map(|run| (run + 1).to_string())),
            ("table", self.place.table.map(|table| table.to_string())),
            ("row", self.place.row.clone()),
            ("sort", sort),
            ("filter", Some(self.filter.clone()).filter(|filter| !filter.is_empty())),
        ];
        for (key, value) in values {
            if let Some(value) = value {
                pairs.append(key, &value);
            }
        }
        for (name, value) in self.settings.parameters() {
            pairs.append(&format!("{SETTING_PREFIX}{name}"), &value);
        }
        format!("#{}", String::from(pairs.to_string()))
    }

    /// Another screen of the same run.
    pub fn at(&self, place: Route) -> Self {
        Self { run: self.run, baseline: self.baseline, place, settings: self.settings.clone(), ..Self::default() }
    }
}

/// Says where a place is shown, if anywhere. Each surface provides its own as context.
#[derive(Clone, Copy)]
pub struct Links(pub Callback<Route, Option<String>>);

impl Links {
    pub fn to(place: Route) -> Option<String> {
        use_context::<Self>()?.0.run(place)
    }
}

/// Gives the address of the steady state. Only a surface that can filter provides it.
#[derive(Clone, Copy)]
pub struct SteadyStateLink(pub Callback<(), Option<String>>);
