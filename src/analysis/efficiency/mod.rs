//! What each operator achieves, against what its GPU could.
//!
//! Going outward from a launch call, the first operator with a formula owns the kernel. Its FLOPs count once for the
//! call, however many kernels that launches.

mod peaks;

use super::filtered_part::passing_activities;
use super::{Analysis, Reads, Scope};
use crate::base::StringId;
use crate::model::arguments::OperatorInputs;
use crate::model::formulas::{Formula, Work};
use crate::model::tensors::OperatorArguments;
use crate::model::{ActivityKind, Part, SpanKind, without_layout};
use crate::run::PeakKind;
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};
use foldhash::HashMap;
use peaks::Peaks;

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::EFFICIENCY, Reads::AndFilters, has_shapes, efficiency),
    Analysis::new(TableId::TOTALS, Reads::AndFilters, has_shapes, totals),
];

/// A kernel with one of these in its name multiplies floats on the TF32 units.
const TF32_WORDS: [&str; 3] = ["tf32", "xf32", "tensorop_s1688"];

fn has_shapes(part: &Part) -> bool {
    let activities = &part.activities;
    let has_figures = |row: usize| activities.shapes[row].is_some() && activities.duration[row].is_some();
    activities.rows_of(ActivityKind::Kernel).any(has_figures)
}

/// One call of an operator, with the kernels that it owns.
#[derive(Default)]
struct Call {
    /// Nothing where no operator has a formula, and the innermost one owns the kernel.
    formula: Option<Formula>,
    device: Option<i32>,
    total_ns: i128,
    /// Of the kernels that pass the filter.
    passing_ns: Option<i128>,
    uses_tf32: bool,
    /// Its kernels are not all of its work, so a rate would be too high.
    is_partial: bool,
}

/// By the operator's span. Kernels outside all operators are under nothing.
fn calls(part: &Part, scope: &Scope) -> HashMap<Option<usize>, Call> {
    let Part { activities, spans, strings, .. } = part;
    let mut formulas: Vec<Option<Option<Formula>>> = vec![None; strings.len()];
    let mut formula_of = |span: usize| {
        *formulas[spans.name[span].index()].get_or_insert_with(|| Formula::of(strings.text(spans.name[span])))
    };
    let operators_around = |span: usize| part.ancestors(span).filter(|&outer| spans.kind[outer] == SpanKind::Operator);
    let mut tf32_names: HashMap<StringId, bool> = HashMap::default();
    let passing = passing_activities(part, scope);
    let mut passing = passing.rows().peekable();

    let mut calls: HashMap<Option<usize>, Call> = HashMap::default();
    for row in 0..activities.len() {
        let passes = passing.next_if_eq(&row).is_some();
        if activities.kind[row] != ActivityKind::Kernel {
            continue;
        }
        let launch = activities.launch[row].get().filter(|_| activities.operator[row].is_some());
        let with_formula = launch.and_then(|call| operators_around(call).find(|&span| formula_of(span).is_some()));
        let call = calls.entry(with_formula.or_else(|| operators_around(launch?).next())).or_default();
        let (name, duration) = (activities.name[row], activities.duration[row]);
        call.formula = with_formula.and_then(&mut formula_of);
        call.device = activities.device[row];
        call.total_ns += i128::from(duration.unwrap_or(0));
        if passes {
            *call.passing_ns.get_or_insert(0) += i128::from(duration.unwrap_or(0));
        }
        call.uses_tf32 |=
            *tf32_names.entry(name).or_insert_with(|| TF32_WORDS.iter().any(|word| strings.text(name).contains(word)));
        call.is_partial |= duration.is_none();
    }

    let mut partial: Vec<usize> = part.lost_work.call_spans.iter().flat_map(|&call| operators_around(call)).collect();
    for (span, formula) in calls.iter().filter_map(|(span, call)| span.zip(call.formula)) {
        partial.extend(operators_around(span).filter(|&outer| formula_of(outer).is_some_and(|it| it.wraps(formula))));
    }
    for span in partial {
        calls.entry(Some(span)).and_modify(|call| call.is_partial = true);
    }
    calls
}

/// The calls that did the same work on the same device.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CallKey {
    name: StringId,
    shapes: StringId,
    /// Nothing where the calls have no figure.
    inputs: Option<OperatorInputs>,
    uses_tf32: bool,
    device: Option<i32>,
}

#[derive(Default)]
struct CallSum {
    work: Option<(Formula, Work)>,
    calls: Option<u64>,
    /// A call at the filter's edge counts by the share of its time that passes.
    counted_calls: f64,
    total_ns: i128,
}

fn sums(part: &Part, scope: &Scope) -> HashMap<CallKey, CallSum> {
    let mut sums: HashMap<CallKey, CallSum> = HashMap::default();
    for (span, call) in calls(part, scope) {
        let Some(passing_ns) = call.passing_ns else { continue };
        let formula = call.formula.filter(|_| !call.is_partial && call.total_ns > 0);
        let key = CallKey {
            name: span.map_or(StringId::NONE, |span| part.spans.name[span]),
            shapes: span.map_or(StringId::NONE, |span| part.spans.detail[span]),
            inputs: formula.and(span).and_then(|span| part.arguments.inputs.get(span)),
            uses_tf32: call.uses_tf32,
            device: call.device,
        };
        let sum = sums.entry(key).or_insert_with(|| {
            let work = formula
                .zip(span)
                .and_then(|(formula, span)| Some((formula, formula.work(&OperatorArguments::of(part, span))?)));
            CallSum { work, calls: span.map(|_| 0), ..CallSum::default() }
        });
        sum.calls = sum.calls.map(|calls| calls + 1);
        sum.counted_calls += passing_ns as f64 / call.total_ns.max(1) as f64;
        sum.total_ns += passing_ns;
    }
    sums
}

fn rate(id: &str, label: &str, unit: Unit, of: &str, per: &str, times: f64) -> Column {
    Column::new(id, label, unit, Merge::Ratio { of: of.into(), per: per.into(), times })
}

fn columns() -> Vec<Column> {
    vec![
        Column::key("name", "Operator", Unit::Name),
        Column::key("shapes", "Input shapes", Unit::Text),
        Column::key("type", "Type", Unit::Word),
        Column::calls(),
        Column::total("Kernel time"),
        Column::share("total_ns"),
        rate("tflops", "TFLOP/s", Unit::Number, "flops", "total_ns", 1e-3),
        rate("gbps", "GB/s", Unit::Number, "bytes", "total_ns", 1.0),
        Column::ratio("peak_pct", "Of peak", Unit::Percent, "ideal_ns", "total_ns"),
        Column::same("bound", "Bound by", Unit::Word),
        Column::sum("flops", "Arithmetic", Unit::Flops).in_details(),
        Column::sum("bytes", "Least traffic", Unit::Bytes).in_details(),
        Column::sum("ideal_ns", "Time at the peak", Unit::Nanos).in_details(),
        Column::same("best_pct", "The best matmul's share of the peak", Unit::Percent).in_details(),
        Column::same("roof_flop_per_s", "Peak arithmetic", Unit::FlopsPerSecond).in_details(),
        Column::same("roof_bytes_per_s", "Peak bandwidth", Unit::BytesPerSecond).in_details(),
        rate("flop_per_byte", "Arithmetic intensity", Unit::Other("FLOP/B".into()), "flops", "bytes", 1.0).in_details(),
        rate("flop_per_s", "Arithmetic", Unit::FlopsPerSecond, "flops", "total_ns", 1e9).hidden(),
    ]
}

fn efficiency(part: &Part, scope: &Scope) -> Table {
    let mut table = Table::new(TableId::EFFICIENCY, Order::descending("total_ns"), columns());
    let mut peaks_by_device: HashMap<Option<i32>, Peaks> = HashMap::default();
    for (key, sum) in sums(part, scope) {
        let shapes = part.strings.get(key.shapes).map(without_layout);
        let (name, shapes) = (part.strings.get(key.name), shapes.as_ref());
        let Some((formula, work)) = sum.work else {
            table.push(row![name, shapes, Value::Unknown, sum.calls, sum.total_ns]);
            continue;
        };
        let arithmetic =
            work.arithmetic.map(|kind| if kind == PeakKind::Fp32 && key.uses_tf32 { PeakKind::Tf32 } else { kind });
        let peaks = peaks_by_device
            .entry(key.device)
            .or_insert_with(|| Peaks::of_device(part, key.device, &scope.settings.peaks));
        let (flops, bytes) = ((work.flops * sum.counted_calls).round(), (work.bytes * sum.counted_calls).round());
        let (peak, bandwidth) =
            (arithmetic.and_then(|kind| peaks.per_second(kind)), peaks.per_second(PeakKind::Memory));
        // Work of a FLOP or less for each byte is bound by memory on every GPU, whatever its type.
        let compute_seconds = peak.map(|peak| flops / peak).or((flops <= bytes).then_some(0.0));
        let seconds = compute_seconds.zip(bandwidth.map(|bandwidth| bytes / bandwidth));
        let bound = seconds.map(|(compute, memory)| if compute > memory { "compute" } else { "memory" });
        let ideal_ns = seconds.map(|(compute, memory)| (compute.max(memory) * 1e9).round());
        let is_16_bit_matmul = formula.is_matmul() && matches!(arithmetic, Some(PeakKind::Fp16 | PeakKind::Bf16));
        let best = peaks.best_matmul_pct.filter(|_| is_16_bit_matmul);
        let type_name = arithmetic.map_or("integer", PeakKind::name);
        table.push(row![
            name,
            shapes,
            type_name,
            sum.calls,
            sum.total_ns,
            bound,
            flops,
            bytes,
            ideal_ns,
            best,
            peak,
            bandwidth
        ]);
    }
    table
}

/// The achieved rate holds only for the kernels with a figure, so their share always stands beside it.
fn totals(part: &Part, scope: &Scope) -> Table {
    let (mut flops, mut covered_ns) = (0.0, 0);
    for sum in sums(part, scope).into_values() {
        if let Some((_, work)) = sum.work {
            flops += (work.flops * sum.counted_calls).round();
            covered_ns += sum.total_ns;
        }
    }
    let rates = [
        rate("flop_per_s", "Achieved FLOP/s", Unit::FlopsPerSecond, "flops", "covered_ns", 1e9),
        Column::ratio("covered_pct", "Time it covers", Unit::Percent, "covered_ns", "kernel_ns"),
    ];
    let sums = [
        (Column::sum("flops", "Known arithmetic", Unit::Flops).hidden(), flops.into()),
        (Column::sum("covered_ns", "Its kernel time", Unit::Nanos).hidden(), covered_ns.into()),
    ];
    let rates = rates.into_iter().filter(|_| flops > 0.0).map(|column| (column, Value::Unknown));
    Table::single(TableId::TOTALS, rates.chain(sums))
}
