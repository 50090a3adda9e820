//! Names the operator of a collective after the collective, since all of them run under the same few operators.

use crate::base::StringId;
use crate::model::{Part, SpanKind};
use foldhash::HashMap;

const BACKENDS: [&str; 4] = ["nccl:", "rccl:", "xccl:", "gloo:"];

/// A collective takes the name of its range, else its kind. `kinds` is by the track and start of the operator.
pub fn name_operators(part: &mut Part, kinds: &HashMap<(u32, i64), StringId>) {
    let is_generic: Vec<bool> =
        part.strings.iter().map(|(_, name)| name == "record_param_comms" || name.starts_with("c10d::")).collect();
    for row in 0..part.activities.len() {
        if is_generic.get(part.activities.operator[row].index()) != Some(&true) {
            continue;
        }
        let range = part.activities.annotation[row];
        if BACKENDS.iter().any(|backend| part.strings.text(range).starts_with(backend)) {
            part.activities.operator[row] = range;
        } else if let Some(kind) = kind_of(part, row, kinds) {
            let name = format!("nccl:{}", kind.replace("allreduce", "all_reduce").replace("allgather", "all_gather"));
            part.activities.operator[row] = part.strings.intern(&name);
        }
    }
}

fn kind_of<'a>(part: &'a Part, activity: usize, kinds: &HashMap<(u32, i64), StringId>) -> Option<&'a str> {
    let is_nccl = part.strings.text(part.activities.name[activity]).contains("ccl");
    let call = part.activities.launch[activity].get().filter(|_| is_nccl)?;
    let operator = part.ancestors(call).find(|&span| part.spans.kind[span] == SpanKind::Operator)?;
    part.strings.get(*kinds.get(&(part.spans.track[operator], part.spans.start[operator]))?)
}
