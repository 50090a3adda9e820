//! The iterations of a serving engine, from the names that vLLM, SGLang and ATOM give their ranges.

use super::{Part, SpanKind};
use crate::base::StringId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ServingPhase {
    Prefill,
    Decode,
    Mixed,
}

impl ServingPhase {
    pub fn name(self) -> &'static str {
        ["prefill", "decode", "mixed"][self as usize]
    }

    /// Nothing where there are no requests.
    fn of(context_requests: i64, generation_requests: i64) -> Option<Self> {
        match (context_requests > 0, generation_requests > 0) {
            (true, true) => Some(Self::Mixed),
            (true, false) => Some(Self::Prefill),
            (false, true) => Some(Self::Decode),
            (false, false) => None,
        }
    }
}

/// What one iteration works on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ServingBatch {
    pub phase: ServingPhase,
    pub requests: i64,
    pub tokens: Option<i64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Iteration {
    /// The row of its range.
    pub span: usize,
    /// Such as `Iteration 3`. The range's own name repeats.
    pub name: StringId,
    pub batch: ServingBatch,
}

fn leading_number(text: &str) -> Option<i64> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    text[..digits].parse::<u32>().ok().map(i64::from)
}

/// Reads `new_2_cached_30`, `context_2(6144)_generation_3(3)`, or the same with details in the brackets.
fn vllm_batch(name: &str) -> Option<ServingBatch> {
    if let Some((new, cached)) = name.strip_prefix("new_").and_then(|rest| rest.split_once("_cached_")) {
        let (new, cached) = (leading_number(new)?, leading_number(cached)?);
        return Some(ServingBatch { phase: ServingPhase::of(new, cached)?, requests: new + cached, tokens: None });
    }
    let (context, generation) = name.split_once("context_")?.1.split_once("_generation_")?;
    let tokens_of = |side: &str| leading_number(side.split_once('(')?.1.trim_start_matches("sq"));
    let requests = (leading_number(context)?, leading_number(generation)?);
    let tokens = tokens_of(context).zip(tokens_of(generation)).map(|(context, generation)| context + generation);
    Some(ServingBatch { phase: ServingPhase::of(requests.0, requests.1)?, requests: requests.0 + requests.1, tokens })
}

/// Reads `step[EXTEND bs=15 toks=15360]` or `decode[bs=117/128 tok=117]`.
fn bracketed_batch(name: &str) -> Option<ServingBatch> {
    let (prefix, inside) = name.strip_suffix(']')?.split_once('[')?;
    let field =
        |key: &str| inside.split(' ').find_map(|word| leading_number(word.strip_prefix(key)?.strip_prefix('=')?));
    let mode = if prefix == "step" { inside.split(' ').next()? } else { prefix };
    let phase = match mode {
        "EXTEND" | "SPLIT_PREFILL" | "prefill" => ServingPhase::Prefill,
        "DECODE" | "VERIFY" | "TARGET_VERIFY" | "decode" => ServingPhase::Decode,
        _ if prefix == "step" && mode.starts_with("DRAFT") => ServingPhase::Decode,
        "MIXED" => ServingPhase::Mixed,
        _ => return None,
    };
    let requests = field("bs").filter(|&requests| requests > 0)?;
    let detailed =
        [field("c_sq"), field("g_sq")].into_iter().flatten().reduce(|context, generation| context + generation);
    // A plain decode has one token for each request. A speculative one has more, and does not say how many.
    let tokens = field("toks").or(field("tok")).or(detailed).or((mode == "DECODE").then_some(requests));
    Some(ServingBatch { phase, requests, tokens })
}

fn batch_of(name: &str) -> Option<ServingBatch> {
    // An NVTX range can have its domain before it.
    let name = name.rsplit(':').next()?;
    name.strip_prefix("execute_").map_or_else(|| bracketed_batch(name), vllm_batch)
}

impl Part {
    /// Finds the iterations. They become the steps too, unless the file marks as many steps of its own.
    pub(super) fn find_iterations(&mut self) {
        let Self { spans, strings, .. } = self;
        let mut batch_by_name: Vec<Option<Option<ServingBatch>>> = vec![None; strings.len()];
        let mut found = Vec::new();
        for row in (0..spans.len()).filter(|&row| spans.kind[row] == SpanKind::Annotation) {
            let name = spans.name[row];
            if let Some(batch) = *batch_by_name[name.index()].get_or_insert_with(|| batch_of(strings.text(name))) {
                found.push((row, batch));
            }
        }
        found.sort_by_key(|&(row, _)| (spans.start[row], -spans.duration[row]));

        self.iterations.clear();
        let mut previous_end = i64::MIN;
        for (span, batch) in found {
            // One range inside another marks the same iteration.
            if spans.start[span] >= previous_end {
                previous_end = spans.end(span);
                let name = strings.intern(&format!("Iteration {}", self.iterations.len() + 1));
                self.iterations.push(Iteration { span, name, batch });
            }
        }
        self.iterations_are_steps = !self.iterations.is_empty() && self.iterations.len() > spans.steps().len();
    }
}

#[cfg(test)]
mod tests {
    use super::batch_of;

    #[test]
    fn every_form_of_name_is_read() {
        let read = |name| batch_of(name).map(|batch| (batch.phase.name(), batch.requests, batch.tokens));
        assert_eq!(read("execute_new_2_cached_30"), Some(("mixed", 32, None)));
        assert_eq!(read("execute_context_2(6144)_generation_3(3)"), Some(("mixed", 5, Some(6147))));
        assert_eq!(read("execute_context_1(888_788544)_generation_0(0)"), Some(("prefill", 1, Some(888))));
        assert_eq!(read("execute_9_context_0(sq0sk0)_generation_3(sq9sk55)"), Some(("decode", 3, Some(9))));
        assert_eq!(read("step[EXTEND bs=15 toks=15360]"), Some(("prefill", 15, Some(15360))));
        assert_eq!(read(":step[DECODE bs=32]"), Some(("decode", 32, Some(32))));
        assert_eq!(read("step[VERIFY bs=4]"), Some(("decode", 4, None)));
        assert_eq!(read("step[MIXED bs=2 c=1 g=1 c_sq=5 c_sk=8 g_sq=1]"), Some(("mixed", 2, Some(6))));
        assert_eq!(read("decode[bs=117/128 tok=117]"), Some(("decode", 117, Some(117))));
        for name in ["execute_context_0(0)_generation_0(0)", "step[IDLE bs=1]", "capture_32_FULL", "execute_model"] {
            assert_eq!(read(name), None);
        }
    }
}
