//! The host's threads, and the steps that they or a device mark.

use super::Capture;
use super::file::File;
use super::op_sums::Executions;
use super::plane::{Event, Label, Number, Plane};
use crate::base::StringId;
use crate::model::{Span, SpanKind, SpanRow, ThreadRole, Track};
use crate::table::{Column, Order, Table, TableId, Unit, row};
use foldhash::HashMap;
use std::io;

/// Past this many in a file, spans are summed by name and dropped: a row takes more than its event does.
pub const MAX_SPANS: usize = 1_000_000;

/// A call that launched work on a GPU.
pub struct Call {
    pub correlation: u32,
    pub name: StringId,
    pub start: i64,
    /// Valid unless the spans were summed.
    pub span: SpanRow,
}

/// The steps that a device marks, in order of start. They hold the kernels themselves, not their launch calls.
pub struct DeviceSteps(Vec<Span>);

impl DeviceSteps {
    pub fn at(&self, time: i64) -> StringId {
        let begun = &self.0[..self.0.partition_point(|step| step.start <= time)];
        begun.last().filter(|step| time <= step.end()).map_or(StringId::NONE, |step| step.name)
    }
}

fn span(event: &Event, track: u32, kind: SpanKind) -> Span {
    Span {
        track,
        start: event.start_ns(),
        duration: event.duration_ns(),
        name: event.name,
        detail: StringId::NONE,
        kind,
    }
}

impl Capture {
    fn add_track(&mut self, plane: &str, line: &str) -> u32 {
        let (process, name) = (self.part.strings.intern(plane), self.part.strings.intern(line));
        self.part.tracks.push(Track::new(process, name));
        self.part.tracks.len() as u32 - 1
    }

    /// Beside a device, the host's events that name an op only launch it.
    pub fn read_host(&mut self, file: &mut File, plane: &mut Plane, runs_ops: bool) -> io::Result<()> {
        for (name, line) in plane.lines(file)? {
            let (track, mut executions) = (self.add_track(&plane.name, &name), Executions::new());
            plane.events(file, line, self, |capture, event| {
                let op = event.label(Label::HloOp);
                if event.is_summed {
                    return capture.summed_events += 1;
                } else if runs_ops && op.is_some() {
                    let row = capture.op_row(event, op);
                    capture.add_execution(row, event, event.duration_ps);
                    executions.push((event.offset_ps, event.duration_ps, row));
                }
                capture.host_event(event, track);
            })?;
            self.subtract_nested(executions);
        }
        self.calls.sort_unstable_by_key(|call| (call.correlation, call.start));
        self.calls.dedup_by_key(|call| call.correlation);
        Ok(())
    }

    fn host_event(&mut self, event: &Event, track: u32) {
        let correlation = event.number(Number::Correlation);
        let span = span(event, track, if correlation.is_some() { SpanKind::Call } else { SpanKind::Plain });
        self.reach(Some(span.start));
        if let Some(id) = correlation.filter(|_| event.number(Number::Step).is_none()) {
            let row = SpanRow::new(self.spans.len());
            self.calls.push(Call { correlation: id as u32, name: span.name, start: span.start, span: row });
        }
        if let Some(number) = event.number(Number::Step) {
            let name = format!("{} {}", self.part.strings.text(span.name), number as i64);
            self.host_steps.push(Span { name: self.part.strings.intern(&name), kind: SpanKind::Step, ..span });
        } else if self.spans.len() < MAX_SPANS && self.span_sums.is_empty() {
            self.spans.push(span);
        } else {
            for span in std::mem::take(&mut self.spans).iter().chain([span]) {
                let (calls, total) = self.span_sums.entry(span.name).or_default();
                (*calls, *total) = (*calls + 1, total.saturating_add(span.duration));
            }
        }
    }

    pub fn read_device_steps(&mut self, file: &mut File, plane: &mut Plane) -> io::Result<()> {
        for (name, line) in plane.lines(file)?.into_iter().filter(|(name, _)| name == "Steps") {
            let (track, mut steps) = (self.add_track(&plane.name, &name), Vec::new());
            self.part.tracks[track as usize].role = ThreadRole::Device;
            plane.events(file, line, self, |_, event| steps.push(span(event, track, SpanKind::Step)))?;
            self.device_steps.entry(plane.name.clone()).or_default().extend(steps);
        }
        Ok(())
    }

    /// None where the host marks steps, since those take precedence.
    pub fn steps_of(&self, plane: &str) -> DeviceSteps {
        let mut steps =
            self.device_steps.get(plane).filter(|_| self.host_steps.is_empty()).cloned().unwrap_or_default();
        steps.sort_by_key(|step| step.start);
        DeviceSteps(steps)
    }

    /// Several threads or devices may mark one step. It lasts as long as the longest mark.
    pub fn add_step_spans(&mut self) {
        let mut longest: HashMap<StringId, Span> = HashMap::default();
        let devices = self.device_steps.values().flatten().filter(|_| self.host_steps.is_empty());
        for step in self.host_steps.iter().chain(devices) {
            let known = longest.entry(step.name).or_insert(*step);
            *known = if (step.duration, step.track) > (known.duration, known.track) { *step } else { *known };
        }
        for step in longest.into_values() {
            self.spans.push(step);
        }
    }

    /// Gives the part the host's spans in order, and the calls their rows among those.
    pub fn add_host_spans(&mut self) {
        self.part.spans = std::mem::take(&mut self.spans);
        let mut new_rows = vec![SpanRow::NONE; self.part.spans.len()];
        for (new, old) in self.part.spans.put_in_order().into_iter().enumerate() {
            new_rows[old as usize] = SpanRow::new(new);
        }
        for call in &mut self.calls {
            call.span =
                call.span.get().filter(|_| self.span_sums.is_empty()).map_or(SpanRow::NONE, |old| new_rows[old]);
        }
        if self.span_sums.is_empty() {
            return;
        }
        let own = Column::sum("self_ns", "Self", Unit::Nanos).in_details();
        let columns =
            [Column::key("name", "Span", Unit::Name), Column::calls(), Column::total("Total"), own, Column::mean()];
        let mut table = Table::new(TableId::SPANS, Order::descending("total_ns"), columns);
        for (&name, &(calls, total)) in &self.span_sums {
            table.push(row![self.part.strings.text(name), calls, total]);
        }
        self.part.tables.push(table);
        self.part.notices().add("spans-summed", || {
            let most = crate::base::grouped(MAX_SPANS as i64);
            format!("It has over {most} host events, so they are only added up by name, without self time. For that, record fewer steps.")
        });
    }
}
