//! Adds up the executions of each op as they are read.

use super::Capture;
use super::plane::{Event, Label, Number};
use crate::base::StringId;
use crate::model::{Op, Spent};
use std::cmp::Reverse;

/// The executions on one line, where a loop holds its ops: start and duration in picoseconds, and the op's row.
pub type Executions = Vec<(i64, i64, u32)>;

impl Capture {
    /// The row of an event's op, which is added if it is new.
    pub fn op_row(&mut self, event: &Event, name: StringId) -> u32 {
        let (program, module) = (event.number(Number::Program), event.label(Label::Module));
        if let Some(&row) = self.op_rows.get(&(program, module, name)) {
            return row;
        }
        let strings = &mut self.part.strings;
        // An op inside a fused call is named by the whole chain.
        let innermost = strings.text(name).rsplit("::").next().unwrap_or_default().to_owned();
        let innermost = strings.intern(&innermost);
        let origin = program.and_then(|program| self.programs.origins.get(&(program, innermost)));
        let either = |first: StringId, second: Option<StringId>| if first.is_some() { Some(first) } else { second };
        let either = |first, second| either(first, second).unwrap_or(StringId::NONE);
        let known_name = program.and_then(|program| self.programs.names.get(&program).copied());
        let op = Op {
            program: program.map_or(StringId::NONE, |program| strings.intern(&program.to_string())),
            text: if event.display_name == name { event.name } else { StringId::NONE },
            category: either(event.label(Label::Category), origin.map(|origin| origin.category)),
            source: either(event.label(Label::Source), origin.map(|origin| origin.source)),
            framework_op: either(origin.map_or(StringId::NONE, |it| it.framework_op), Some(self.framework_op(event))),
            calls: Some(0),
            spent: Spent::Picos { total: 0, own: 0 },
            ..Op::new(either(module, known_name), innermost)
        };
        self.ops.rows.push(op);
        self.op_rows.insert((program, module, name), self.ops.rows.len() as u32 - 1);
        self.ops.rows.len() as u32 - 1
    }

    /// TensorFlow writes `scope/name:type`, and JAX `name:` or a placeholder.
    pub fn framework_op(&mut self, event: &Event) -> StringId {
        let strings = &mut self.part.strings;
        let stated =
            [Label::TfOp, Label::OldTfOp, Label::Scope].into_iter().filter_map(|it| strings.get(event.label(it)));
        let name = stated.map(|name| name.trim_end_matches(':')).find(|name| !matches!(*name, "" | "XlaModule"));
        name.map(str::to_owned).map_or(StringId::NONE, |name| strings.intern(&name))
    }

    pub fn add_execution(&mut self, row: u32, event: &Event, duration_ps: i64) {
        let op = &mut self.ops.rows[row as usize];
        op.calls = op.calls.map(|calls| calls + 1);
        if let Spent::Picos { total, own } = &mut op.spent {
            (*total, *own) = (total.saturating_add(duration_ps), own.saturating_add(duration_ps));
        }
        for (sum, number) in [(&mut op.cost.flops, Number::Flops), (&mut op.cost.bytes, Number::Bytes)] {
            if let Some(cost) = event.number(number).filter(|&cost| cost as i64 >= 0) {
                *sum = Some(sum.unwrap_or(0.0) + cost as f64);
            }
        }
    }

    /// Takes each execution out of the self time of the one around it.
    pub fn subtract_nested(&mut self, mut executions: Executions) {
        executions.sort_unstable_by_key(|&(start, duration, _)| (start, Reverse(duration)));
        let mut open: Vec<(i64, u32)> = Vec::new();
        for (start, duration, row) in executions {
            let end = start.saturating_add(duration);
            while open.pop_if(|(outer_end, _)| *outer_end < end || *outer_end <= start).is_some() {}
            if let Some(outer) = open.last().filter(|_| duration > 0).map(|&(_, it)| &mut self.ops.rows[it as usize])
                && let Spent::Picos { own, .. } = &mut outer.spent
            {
                *own = own.saturating_sub(duration);
                outer.holds_others = true;
            }
            open.push((end, row));
        }
    }

    /// The roofline: no op can beat the device's peak rate of compute, or of memory.
    pub fn settle_optima(&mut self) {
        for op in &mut self.ops.rows {
            // Each end of an asynchronous copy is charged the bytes of the whole transfer.
            let category = self.part.strings.text(op.category);
            op.has_rates = !category.ends_with("-start") && !category.ends_with("-done");
            let loads = self.ops.peaks.zip(op.cost.flops.zip(op.cost.bytes)).filter(|_| op.has_rates);
            op.cost.optimal_ns =
                loads.map(|((peak, bandwidth), (flops, bytes))| (flops / peak).max(bytes / bandwidth) * 1e9);
        }
    }
}
