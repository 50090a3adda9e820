//! Names the operator of a collective after the collective, since all of them run under the same few operators.

use crate::model::{Part, SpanKind};

const BACKENDS: [&str; 4] = ["nccl:", "rccl:", "xccl:", "gloo:"];

/// A collective takes the name of its range, else its kind.
pub fn name_operators(part: &mut Part) {
    let is_generic: Vec<bool> =
        part.strings.iter().map(|(_, name)| name == "record_param_comms" || name.starts_with("c10d::")).collect();
    for row in 0..part.activities.len() {
        if is_generic.get(part.activities.operator[row].index()) != Some(&true) {
            continue;
        }
        let range = part.activities.annotation[row];
        if BACKENDS.iter().any(|backend| part.strings.text(range).starts_with(backend)) {
            part.activities.operator[row] = range;
        } else if let Some(kind) = kind_of(part, row) {
            let name = format!("nccl:{}", kind.replace("allreduce", "all_reduce").replace("allgather", "all_gather"));
            part.activities.operator[row] = part.strings.intern(&name);
        }
    }
}

fn kind_of(part: &Part, activity: usize) -> Option<&str> {
    let is_nccl = part.strings.text(part.activities.name[activity]).contains("ccl");
    let call = part.activities.launch[activity].get().filter(|_| is_nccl)?;
    let operator = part.ancestors(call).find(|&span| part.spans.kind[span] == SpanKind::Operator)?;
    part.strings.get(part.arguments.span_collectives.get(operator)?.kind)
}
