//! What is on screen, as the fragment of the page's address.

use leptos::prelude::*;
use tracedrop::internal::{Place, Settings, Sort};
use web_sys::UrlSearchParams;

const SETTING_PREFIX: &str = "set.";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    /// From 0 here, and from 1 in the fragment.
    pub run: usize,
    pub baseline: Option<usize>,
    pub place: Place,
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
                "table" => address.place.table = Some(value),
                "row" => address.place.row = Some(value),
                "filter" => address.filter = value,
                "sort" => {
                    let column = value.trim_start_matches('-').into();
                    address.sort = Some(Sort { column, descending: value.starts_with('-') });
                }
                _ => address.settings.extend(key.strip_prefix(SETTING_PREFIX).map(|name| (name.into(), value))),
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
            ("table", self.place.table.clone()),
            ("row", self.place.row.clone()),
            ("sort", sort),
            ("filter", Some(self.filter.clone()).filter(|filter| !filter.is_empty())),
        ];
        values
            .iter()
            .filter_map(|(key, value)| Some((key, value.as_ref()?)))
            .for_each(|(key, value)| pairs.append(key, value));
        self.settings.iter().for_each(|(name, value)| pairs.append(&format!("{SETTING_PREFIX}{name}"), value));
        format!("#{}", String::from(pairs.to_string()))
    }

    /// Another screen of the same run.
    pub fn at(&self, place: Place) -> Self {
        Self { run: self.run, baseline: self.baseline, place, settings: self.settings.clone(), ..Self::default() }
    }
}

/// Says where a place is shown, if anywhere. Each surface provides its own as context.
#[derive(Clone, Copy)]
pub struct Links(pub Callback<Place, Option<String>>);

impl Links {
    pub fn to(place: Place) -> Option<String> {
        use_context::<Self>()?.0.run(place)
    }
}

/// Gives the address of the steady state. Only a surface that can filter provides it.
#[derive(Clone, Copy)]
pub struct SteadyStateLink(pub Callback<(), Option<String>>);
