//! Findings and notices.

use crate::Links;
use leptos::prelude::*;
use tracedrop::internal::{Finding, Notices, counted, duration, table_title};

/// More notices than this start folded.
const OPEN_NOTICES: usize = 3;

#[component]
pub fn Findings(findings: Vec<Finding>) -> impl IntoView {
    let item = |finding: Finding| {
        let table = table_title(finding.evidence.table.as_deref().unwrap_or_default()).to_lowercase();
        let link = Links::to(finding.evidence).map(|href| view! { " " <a href=href>"See " {table}</a> });
        view! {
            <li data-finding=finding.rule>
                <b title="Time at stake">{finding.at_stake_ns.map(|nanos| duration(nanos as f64))}</b>
                <div><p>{finding.sentence}</p><p class="muted">{finding.advice}{link}</p></div>
            </li>
        }
    };
    view! { <ul class="findings">{findings.into_iter().map(item).collect_view()}</ul> }
}

#[component]
pub fn NoticeList(notices: Notices) -> impl IntoView {
    let items: Vec<_> =
        notices.iter().map(|notice| view! { <li data-notice=notice.code.clone()>{notice.to_string()}</li> }).collect();
    let count = items.len();
    (count > 0).then(|| {
        view! {
            <details class="notices" open=count <= OPEN_NOTICES>
                <summary>{counted(count, "notice")}</summary>
                <ul>{items}</ul>
            </details>
        }
    })
}
