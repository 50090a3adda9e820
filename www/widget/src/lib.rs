//! What `<tracedrop-summary>` draws. It links no importer: it is only ever given summaries.

mod trend;

use leptos::prelude::*;
use serde::Deserialize;
use std::any::Any;
use std::rc::Rc;
use tracedrop::Export;
use tracedrop::catalog::{leading_table, table_info, table_title};
use tracedrop::run::{Route, Summary};
use tracedrop::table::{Listing, TableId, WindowRow};
use tracedrop_ui::{Links, RunSummary, STYLES, SummaryOverview, SummaryTable};
use trend::Trend;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn styles() -> String {
    [STYLES, include_str!("../../styles/widget.css")].concat()
}

/// A summary that has been parsed.
#[wasm_bindgen]
pub struct Runs(Vec<Rc<RunSummary>>);

#[wasm_bindgen]
impl Runs {
    #[wasm_bindgen(constructor)]
    pub fn new(json: &str) -> Result<Runs, JsError> {
        let summary = Summary::parse(json.as_bytes()).map_err(|message| JsError::new(&message))?;
        Ok(Self(summary.runs.into_iter().map(|run| Rc::new(run.into())).collect()))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    table: Option<TableId>,
    rows: usize,
    /// The full page with the same source open.
    page: String,
    /// The run that is shown is not in the history yet, and ends the trend.
    extends_history: bool,
}

/// Collects what is to be drawn, draws it, and takes it down when it is freed.
#[wasm_bindgen]
#[derive(Default)]
pub struct Card {
    history: Vec<Rc<RunSummary>>,
    baseline: Option<Rc<RunSummary>>,
    mounted: Option<Box<dyn Any>>,
}

#[wasm_bindgen]
impl Card {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[wasm_bindgen(js_name = addHistory)]
    pub fn add_history(&mut self, runs: &Runs) {
        self.history.extend(runs.0.iter().cloned());
    }

    #[wasm_bindgen(js_name = setBaseline)]
    pub fn set_baseline(&mut self, runs: &Runs) -> Result<(), JsError> {
        let [run] = &runs.0[..] else {
            return Err(JsError::new("The baseline holds several runs. Give a summary of one."));
        };
        self.baseline = Some(run.clone());
        Ok(())
    }

    /// `on_select` gets the run's number, the table's name, and the row as a JSON array of one.
    pub fn mount(
        &mut self,
        parent: web_sys::HtmlElement,
        runs: &Runs,
        options: JsValue,
        on_select: js_sys::Function,
    ) -> Result<(), JsError> {
        let options: Options = serde_wasm_bindgen::from_value(options)?;
        let (runs, history, baseline) = (runs.0.clone(), std::mem::take(&mut self.history), self.baseline.take());
        let mounted =
            leptos::mount::mount_to(parent, move || view! { <Widget runs history baseline options on_select /> });
        self.mounted = Some(Box::new(mounted));
        Ok(())
    }
}

#[component]
fn Widget(
    runs: Vec<Rc<RunSummary>>,
    history: Vec<Rc<RunSummary>>,
    baseline: Option<Rc<RunSummary>>,
    options: Options,
    on_select: js_sys::Function,
) -> impl IntoView {
    let Options { table, rows, page, extends_history } = options;
    let (chosen, wanted) = (RwSignal::new(0), RwSignal::new(table));
    let link = move |place: Route| {
        let fragment = web_sys::UrlSearchParams::new().ok()?;
        fragment.append("run", &(chosen.get_untracked() + 1).to_string());
        if let Some(table) = place.table {
            fragment.append("table", table.as_str());
        }
        if let Some(row) = place.row {
            fragment.append("row", &row);
        }
        Some(format!("{page}#{}", String::from(fragment.to_string())))
    };
    provide_context(Links(Callback::new(link)));
    let title = match &runs[..] {
        [run] => view! { <h2 title=run.about.name.clone()>{run.about.name.clone()}</h2> }.into_any(),
        runs => {
            let choices =
                runs.iter().enumerate().map(|(at, run)| view! { <option value=at>{run.about.name.clone()}</option> });
            let choose = move |change| chosen.set(event_target_value(&change).parse().unwrap_or(0));
            view! { <select aria-label="Run" on:change=choose>{choices.collect_view()}</select> }.into_any()
        }
    };
    let kept = StoredValue::new_local((runs, history, on_select));
    let run = move || kept.read_value().0[chosen.get()].clone();
    let baseline = StoredValue::new_local(baseline);
    let comparison = move || run().since(baseline.read_value().as_ref()?);
    let listing = move |name: TableId| match comparison().and_then(|comparison| comparison.table(name)) {
        Some(compared) => Some(Rc::new(Listing::new(compared))),
        None => run().tables.get(&name).cloned(),
    };
    // Between vendors no kernel names line up, so a comparison may lead with classes or operators.
    let table = Memo::new(move |_| {
        let own_leading = || leading_table(|name| run().tables.contains_key(&name)).map(|info| info.id);
        wanted.get().or_else(|| comparison()?.leading_table()).or_else(own_leading)
    });
    let trend_runs = move || {
        let mut runs = kept.read_value().1.clone();
        if extends_history {
            runs.push(run());
        }
        runs
    };
    let select = Callback::new(move |row: WindowRow| {
        let Some(table) = table.get_untracked() else { return };
        let json = untrack(|| listing(table))
            .and_then(|listing| Some(listing.table.write(&[listing.row_of(&row.key)? as u32], Export::Json)));
        let on_select = kept.read_value().2.clone();
        _ = on_select.call3(&JsValue::NULL, &chosen.get_untracked().into(), &table.as_str().into(), &json.into());
    });
    let top_rows = move || {
        let name = table.get()?;
        Some(match listing(name) {
            Some(listing) => view! { <SummaryTable name listing rows on_select=select /> }.into_any(),
            None => {
                view! { <p class="muted" role="status">"This run has no table “" {name.as_str()} "”."</p> }.into_any()
            }
        })
    };
    let tables = move || {
        let run = run();
        let choices = run.tables.keys().copied().filter(|&name| table_info(name).is_none_or(|info| info.has_tab())).map(|name| {

            view! { <option value=name.as_str() prop:selected=move || table.get() == Some(name)>{table_title(name)}</option> }
        });
        choices.collect_view()
    };
    view! {
        <header>{title}<p class="muted">{move || run().about.facts().join(" · ")}</p></header>
        {move || view! { <SummaryOverview run=run() baseline=baseline.get_value() /> }}
        {move || view! { <Trend runs=trend_runs() table=table.get() /> }}
        {(rows > 0).then_some(top_rows)}
        <footer>
            {(rows > 0).then(|| view! {
                <select aria-label="Table" on:change=move |change| wanted.set(Some(TableId::named(&event_target_value(&change))))>{tables}</select>
            })}
            {move || {
                chosen.track();
                Links::to(Route::default()).map(|href| view! { <a href=href target="_blank" rel="noopener">"Open in tracedrop"</a> })
            }}
        </footer>
    }
}
