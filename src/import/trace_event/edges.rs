//! Pairs the events that open and close a span.

use crate::model::{Part, Span};

/// Asynchronous spans that overlap close out of order; this many open ones are searched for the name.
const SEARCHED: usize = 1024;

pub struct Edge {
    /// Starts at the event's time, and has no duration yet.
    pub span: Span,
    pub opens: bool,
    /// It closes the latest open span of its own name, rather than the latest of all.
    pub by_name: bool,
}

#[derive(Default)]
pub struct Edges(Vec<Edge>);

impl Edges {
    pub fn push(&mut self, edge: Edge) {
        self.0.push(edge);
    }

    pub fn pair(mut self, part: &mut Part) {
        // Events are in no order of time; at equal times the file's order holds.
        self.0.sort_by_key(|edge| (edge.span.track, edge.span.start));
        let (mut unopened, mut unclosed) = (0, 0);
        for track in self.0.chunk_by(|a, b| a.span.track == b.span.track) {
            let mut open: Vec<Span> = Vec::new();
            for Edge { span: edge, opens, by_name } in track {
                let closed = || open.iter().rev().take(SEARCHED).position(|span| !by_name || span.name == edge.name);
                if *opens {
                    open.push(*edge);
                } else if let Some(from_top) = closed() {
                    let span = open.remove(open.len() - 1 - from_top);
                    let detail = if span.detail.is_some() { span.detail } else { edge.detail };
                    part.spans.push(Span { duration: edge.start.saturating_sub(span.start), detail, ..span });
                } else {
                    unopened += 1;
                }
            }
            unclosed += open.len() as u64;
        }
        part.notices().add_many("unclosed-span", unclosed, || {
            "A span begins and never ends. Its duration is unknown, so it is left out; the spans inside it count."
                .into()
        });
        part.notices().add_many("unopened-span", unopened, || "A span ends that never began, and is left out.".into());
    }
}
