//! Findings and notices.

use crate::{Links, SteadyStateLink};
use leptos::prelude::*;
use tracedrop::base::{Notice, Notices, counted};
use tracedrop::catalog::table_title;
use tracedrop::run::Finding;
use tracedrop::table::{duration, percent};

/// More notices than this start folded.
const OPEN_NOTICES: usize = 3;

/// Sets what stands between backquotes as code.
fn with_code(text: &str) -> impl IntoView + use<> {
    let piece = |(at, piece): (usize, &str)| match at % 2 {
        0 => piece.to_owned().into_any(),
        _ => view! { <code>{piece.to_owned()}</code> }.into_any(),
    };
    text.split('`').enumerate().map(piece).collect_view()
}

#[component]
pub fn Findings(findings: Vec<Finding>) -> impl IntoView {
    let item = |finding: Finding| {
        let table = finding.evidence.table.map_or("", table_title).to_ascii_lowercase();
        let steady =
            use_context::<SteadyStateLink>().filter(|_| finding.offers_steady_state()).and_then(|it| it.0.run(()));
        let steady = steady.map(|href| view! { " · " <a href=href>"Show the steady state"</a> });
        let link = Some(finding.evidence)
            .filter(|place| place.table.is_some())
            .and_then(Links::to)
            .map(|href| view! { " " <a href=href>"See " {table}</a> });
        let share = finding.numbers.get("share_pct").map(|&share| percent(share));
        let at_stake = finding.at_stake_ns.map(|nanos| duration(nanos as f64)).or(share);
        view! {
            <li data-finding=finding.rule>
                <b title="Time at stake">{at_stake}</b>
                <div><p>{with_code(&finding.sentence)}</p><p class="muted">{with_code(&finding.advice)}{link}{steady}</p></div>
            </li>
        }
    };
    view! { <ul class="findings">{findings.into_iter().map(item).collect_view()}</ul> }
}

/// Notices that change a number stand out. The others are folded away under a quiet line.
#[component]
pub fn NoticeList(notices: Notices, #[prop(optional)] of_baseline: bool) -> impl IntoView {
    let list = |is_quiet: bool| {
        let item = |notice: &Notice| view! { <li data-notice=notice.code.clone()>{notice.to_string()}</li> };
        let items: Vec<_> = notices.iter().filter(|notice| notice.is_quiet() == is_quiet).map(item).collect();
        let count = items.len();
        let summary =
            if is_quiet { format!("{} on how it was read", counted(count, "note")) } else { counted(count, "notice") };
        (count > 0).then(|| {
            view! {
                <details class="notices" class:quiet=is_quiet open={!is_quiet && count <= OPEN_NOTICES}>
                    <summary>{of_baseline.then_some("Baseline: ")}{summary}</summary>
                    <ul>{items}</ul>
                </details>
            }
        })
    };
    (list(false), list(true))
}
