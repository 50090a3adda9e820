//! A saved run, drawn without an engine: in the widget.

use crate::{Breakdown, Changes, Findings, NoticeList, Sheet, SheetEvent, Totals};
use leptos::prelude::*;
use std::collections::BTreeMap;
use std::rc::Rc;
use tracedrop::catalog::table_title;
use tracedrop::compare::{Comparison, Side};
use tracedrop::run::{Finding, Metadata, SavedRun};
use tracedrop::table::{Listing, Selection, TableId, WindowRow};
use tracedrop::view::classes_explain_the_time;

pub struct RunSummary {
    pub about: Metadata,
    pub findings: Vec<Finding>,
    pub tables: BTreeMap<TableId, Rc<Listing>>,
}

impl From<SavedRun> for RunSummary {
    fn from(run: SavedRun) -> Self {
        let tables = run.tables.into_iter().map(|(name, saved)| (name, Rc::new(Listing::new(saved.0))));
        Self { about: run.about, findings: run.findings, tables: tables.collect() }
    }
}

impl RunSummary {
    /// What changed since an earlier run.
    pub fn since(&self, before: &Self) -> Option<Comparison> {
        let side = |run: &Self| Side::new(run.about.clone(), run.tables.values().cloned().collect());
        Comparison::new(side(before), side(self), &Default::default()).ok()
    }
}

/// How many of the sentences on what changed are shown. The first ones may only say how the runs differ.
const MAX_SENTENCES: usize = 5;

/// The totals, notices, first finding, classes and phases. Against a baseline, what changed.
#[component]
pub fn SummaryOverview(run: Rc<RunSummary>, baseline: Option<Rc<RunSummary>>) -> impl IntoView {
    let comparison = baseline.as_ref().and_then(|before| run.since(before));
    let (totals, findings): (_, Vec<Finding>) = match &comparison {
        Some(comparison) => {
            let sentences = comparison.sentences().into_iter().take(MAX_SENTENCES).collect();
            (view! { <Changes changes=comparison.totals() /> }.into_any(), sentences)
        }
        None => {
            let totals = run.tables.get(&TableId::TOTALS).map(|totals| view! { <Totals window=totals.totals() /> });
            (totals.into_any(), run.findings.iter().take(1).cloned().collect())
        }
    };
    let classes = run.tables.get(&TableId::CLASSES).filter(|classes| classes_explain_the_time(&classes.table));
    let phases = run.tables.get(&TableId::PHASES).filter(|phases| !phases.table.is_empty());
    let bar = |table: TableId, listing: &Rc<Listing>| {
        view! { <div><Breakdown window=listing.breakdown() levels=1 legend=Some(table) /></div> }
    };
    let bars = comparison.is_none().then(|| {
        let classes = classes.map(|classes| bar(TableId::CLASSES, classes));
        (classes, phases.map(|phases| bar(TableId::PHASES, phases)))
    });
    view! {
        {totals}
        {baseline.map(|before| view! { <NoticeList notices=before.about.notices.clone() of_baseline=true /> })}
        <NoticeList notices=run.about.notices.clone() />
        {(!findings.is_empty()).then(|| view! { <Findings findings /> })}
        {bars}
    }
}

/// The top rows of a table. With `on_select` they can be sorted and chosen.
#[component]
pub fn SummaryTable(
    name: TableId,
    listing: Rc<Listing>,
    rows: usize,
    #[prop(optional)] on_select: Option<Callback<WindowRow>>,
) -> impl IntoView {
    let selection = RwSignal::new(Selection { unfolded: on_select.is_none(), ..Selection::default() });
    let (listing, pointed) = (StoredValue::new_local(listing), RwSignal::new(None));
    let window = Memo::new(move |_| listing.with_value(|listing| listing.window(&selection.read(), 0, rows)));
    let on_event = on_select.map(|on_select| {
        Callback::new(move |event| match event {
            SheetEvent::Sort(sort) => {
                pointed.set(None);
                selection.write().sort = Some(sort);
            }
            SheetEvent::Toggle(row) => selection.write().toggle(row.key),
            SheetEvent::Open(_, row) | SheetEvent::Point(_, row) => {
                pointed.set(window.read_untracked().rows.iter().position(|shown| shown.key == row.key));
                on_select.run(row);
            }
        })
    });
    view! { <div class="top" data-table=name.as_str()><Sheet window on_event pointed label=table_title(name) /></div> }
}
