//! A dispatch's instructions in order, with their costs, their hotspots and their source.

mod aside;
mod scroll;

use crate::state::{History, State, state};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use scroll::Scroll;
use tracedrop::base::{grouped, short_names};
use tracedrop::run::Route;
use tracedrop::table::{TableId, percent};
use tracedrop::view::{Code, CodeLine, Menu};
use tracedrop_ui::css_percent;

const COSTS: [&str; 4] = ["Hits", "Latency", "Stall", "Idle"];
const LATENCY: usize = 1;
const MAX_HOTSPOT_BARS: usize = 300;
/// A wait's own row names so many of its operations; the side pane names all.
const OPERATIONS_IN_ROW: usize = 2;

/// What the parts of the view share.
#[derive(Clone, Copy)]
struct Shared {
    state: State,
    code: StoredValue<Code>,
    current: RwSignal<usize>,
    /// Latency and idle of all lines.
    whole: f64,
}

enum Row {
    Function(String),
    Line(usize),
}

fn cycles(line: &CodeLine) -> i64 {
    line.costs[LATENCY].saturating_add(line.costs[3])
}

impl Shared {
    fn line(self, line: usize) -> CodeLine {
        self.code.read_value().lines[line].clone()
    }

    fn share(self, cycles: i64) -> String {
        percent(cycles as f64 * 100.0 / self.whole.max(1.0))
    }

    /// Goes to the costliest of some lines.
    fn go_to_hottest(self, lines: impl DoubleEndedIterator<Item = usize>) {
        let code = self.code.read_value();
        if let Some(line) = lines.rev().max_by_key(|&line| code.lines[line].costs[LATENCY]) {
            self.go_to(line, History::Push);
        }
    }

    /// The current line is in the address. A jump adds to the history, so that Back returns from it.
    fn go_to(self, line: usize, history: History) {
        self.current.set(line);
        self.state.change(history, |address| address.at = Some(self.line(line).key));
    }

    fn follow_address(self) {
        let opened_at = self.code.read_value().current;
        let place = self.state.address.read_untracked().place.clone();
        let follow = move || {
            let address = self.state.address.read();
            let named = address
                .at
                .as_ref()
                .and_then(|key| self.code.read_value().lines.iter().position(|line| line.key == *key));
            let line = named.unwrap_or(opened_at);
            if address.place == place && line != self.current.get_untracked() {
                self.current.set(line);
            }
        };
        untrack(follow.clone());
        Effect::new(follow);
    }

    fn link(self, line: usize, label: String) -> impl IntoView + use<> {
        let go = move |click: leptos::ev::MouseEvent| {
            click.stop_propagation();
            self.go_to(line, History::Push);
        };
        view! { <button class="link" title=self.line(line).text on:click=go>{label}</button> }
    }

    fn place(self, line: usize) -> Route {
        Route::to_row(TableId::ISA, self.line(line).key)
    }
}

#[component]
pub fn CodeView(mut code: Code) -> impl IntoView {
    let (state, scroll, count) = (state(), Scroll::new(), code.lines.len());
    let (menus, coverage) = (std::mem::take(&mut code.menus), code.coverage.clone());
    let (mut rows, mut row_of_line) = (Vec::new(), Vec::new());
    for (at, line) in code.lines.iter().enumerate() {
        rows.extend(line.function.clone().map(Row::Function));
        row_of_line.push(rows.len());
        rows.push(Row::Line(at));
    }
    let largest: [i64; 4] =
        std::array::from_fn(|cost| code.lines.iter().map(|line| line.costs[cost]).max().unwrap_or(0));
    // The three kinds of cycles share a scale, so that their bars can be compared.
    let most_cycles = largest[1..].iter().copied().max().unwrap_or(0);
    let scales = [largest[0], most_cycles, most_cycles, most_cycles];
    let whole = code.lines.iter().map(|line| cycles(line) as f64).sum();
    let shared = Shared { state, current: RwSignal::new(code.current), code: StoredValue::new(code), whole };
    shared.follow_address();
    let (row_count, rows, row_of_line) = (rows.len(), StoredValue::new(rows), StoredValue::new(row_of_line));
    Effect::new(move || {
        if let Some(&row) = row_of_line.read_value().get(shared.current.get()) {
            scroll.show(row);
        }
    });

    let open = move |line| state.visit(shared.place(line));
    let on_key = move |key: KeyboardEvent| {
        let (at, page) = (shared.current.get_untracked(), untrack(|| scroll.in_view().len()));
        let next = match key.key().as_str() {
            "ArrowDown" => at + 1,
            "ArrowUp" => at.saturating_sub(1),
            "PageDown" => at + page,
            "PageUp" => at.saturating_sub(page),
            "Home" => 0,
            "End" => count,
            "Enter" if key.target() == key.current_target() => return open(at),
            _ => return,
        };
        key.prevent_default();
        shared.go_to(next.min(count - 1), History::ReplaceSoon);
    };
    let row = move |row: usize| {
        match &rows.read_value()[row] {
        Row::Function(name) => view! { <div class="function" role="row"><span role="cell" title=name.clone()>{short_names(&[name]).remove(0)}</span></div> }.into_any(),
        &Row::Line(line) => line_view(shared, line, scales, open).into_any(),
    }
    };
    let lines_in_view = Signal::derive(move || {
        let (view, rows) = (scroll.in_view(), row_of_line.read_value());
        [view.start, view.end].map(|row| rows.partition_point(|&known| known < row))
    });
    view! {
        <div class="tools">
            {menus.into_iter().map(menu_view).collect_view()}
            <span class="muted" role="status">{coverage}</span>
            <button class="button" on:click=move |_| shared.go_to_hottest(0..count)>"Go to hottest"</button>
        </div>
        {hotspots(shared, lines_in_view)}
        <div class="code">
            <div class="listing" role="grid" aria-label="Instructions in order" tabindex="0" node_ref=scroll.element on:scroll=move |_| scroll.measure() on:keydown=on_key>
                <div class="header" role="row">
                    {["Line", "Address", "Instruction"].into_iter().chain(COSTS).map(|label| view! { <span role="columnheader">{label}</span> }).collect_view()}
                </div>
                {scroll.rows(row_count, row)}
            </div>
            {aside::aside(shared)}
        </div>
    }
}

fn menu_view(Menu { label, entries, chosen }: Menu) -> impl IntoView {
    let (state, (titles, places)): (_, (Vec<String>, Vec<Route>)) = (state(), entries.into_iter().unzip());
    let choose = move |change| {
        let place = event_target_value(&change).parse().ok().and_then(|at: usize| places.get(at));
        if let Some(place) = place {
            state.visit(place.clone());
        }
    };
    let options = titles
        .into_iter()
        .enumerate()
        .map(|(at, title)| view! { <option value=at selected=at == chosen>{title}</option> });
    view! { <label class="menu">{label} <select on:change=choose>{options.collect_view()}</select></label> }
}

/// The whole listing from left to right, as tall as the square root of its cost, so that one peak hides no others.
fn hotspots(shared: Shared, lines_in_view: Signal<[usize; 2]>) -> impl IntoView {
    let code = shared.code.read_value();
    let (count, lines_per_bar) = (code.lines.len(), code.lines.len().div_ceil(MAX_HOTSPOT_BARS).max(1));
    let sums: Vec<i64> =
        code.lines.chunks(lines_per_bar).map(|lines| lines.iter().map(cycles).fold(0, i64::saturating_add)).collect();
    let tallest = sums.iter().copied().max().unwrap_or(0).max(1) as f64;
    let bar = |(bar, &sum): (usize, &i64)| {
        let lines = bar * lines_per_bar..((bar + 1) * lines_per_bar).min(count);
        let (first, last) = (code.lines[lines.start].number, code.lines[lines.end - 1].number);
        let span = if first == last { format!("Line {first}") } else { format!("Lines {first}–{last}") };
        let (title, own) = (format!("{span}: {}", shared.share(sum)), lines.clone());
        view! {
            <button tabindex="-1" title=title class:current=move || own.contains(&shared.current.get()) on:click=move |_| shared.go_to_hottest(lines.clone())>
                <i style:height=css_percent((sum as f64 / tallest).sqrt()) />
            </button>
        }
    };
    let span = (sums.len() * lines_per_bar) as f64;
    let fraction = move |lines: usize| css_percent(lines as f64 / span);
    view! {
        <div class="hotspots" role="group" aria-label="Hotspots">
            <span style:left=move || fraction(lines_in_view.get()[0]) style:width=move || fraction(lines_in_view.get()[1] - lines_in_view.get()[0]) />
            {sums.iter().enumerate().map(bar).collect_view()}
        </div>
    }
}

fn line_view(shared: Shared, at: usize, scales: [i64; 4], open: impl Fn(usize) + 'static) -> impl IntoView {
    let line = shared.line(at);
    let (mnemonic, operands) = line.text.split_once(' ').unwrap_or((&line.text, ""));
    let number_of = |line: usize| shared.line(line).number;
    let target = line.target.map(|target| {
        shared.link(target, format!("{} line {}", if target > at { "↓" } else { "↑" }, number_of(target)))
    });
    let awaited = (!line.waits_for.is_empty()).then(|| {
        let links = line
            .waits_for
            .iter()
            .take(OPERATIONS_IN_ROW)
            .map(|&(operation, _)| shared.link(operation, number_of(operation).to_string()));
        let more = line.waits_for.len().checked_sub(OPERATIONS_IN_ROW).filter(|&more| more > 0);
        view! { <small>"for " {links.collect_view()} {more.map(|more| format!("+{more}"))}</small> }
    });
    let costs = line.costs.into_iter().zip(scales).zip(COSTS).map(|((cost, scale), label)| {
        view! {
            <span role="cell" class="cost" data-cost=label.to_lowercase() data-value=cost>
                <i style:width=css_percent(cost as f64 / scale.max(1) as f64) />
                <span>{(cost > 0).then(|| grouped(cost))}</span>
            </span>
        }
    });
    let source = line.source;
    let relation = move || {
        let code = shared.code.read_value();
        let current = &code.lines[shared.current.get()];
        match () {
            _ if current.waits_for.iter().any(|&(operation, _)| operation == at) => Some("awaited"),
            _ => (source.is_some() && current.source == source).then_some("same-source"),
        }
    };
    view! {
        <div
            role="row"
            class:unused=line.costs[0] == 0
            aria-selected=move || (shared.current.get() == at).to_string()
            data-relation=relation
            data-address=line.address
            on:click=move |_| shared.go_to(at, History::Replace)
            on:dblclick=move |_| open(at)
        >
            <span role="cell">{line.number}</span>
            <span role="cell">{format!("{:x}", line.address)}</span>
            <span role="cell" class="instruction" title=line.text.clone()>
                {(0..line.loop_depth.min(8)).map(|_| view! { <u /> }).collect_view()}
                <b>{mnemonic.to_owned()}</b> " " {operands.to_owned()} {target} {awaited}
            </span>
            {costs.collect_view()}
        </div>
    }
}
