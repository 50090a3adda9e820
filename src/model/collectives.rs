//! The collectives of a rank: their kind, group and size, and how one is known again on the other ranks.

use super::arguments::CollectiveArguments;
use super::tensors::OperatorArguments;
use super::{ActivityKind, Part, SpanKind};
use crate::base::{StringId, fingerprint};
use crate::run::CollectiveEnd;
use foldhash::HashMap;

/// The operator that records a collective lies this near to its launch call.
const NEAREST_SPANS: usize = 8;
/// A rank offers this many ends of each group, to line its clock up by.
const ENDS_PER_GROUP: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CollectiveKind {
    AllReduce,
    AllGather,
    ReduceScatter,
    AllToAll,
    Broadcast,
    Reduce,
    Gather,
    Scatter,
    SendReceive,
    Barrier,
}

impl CollectiveKind {
    /// Reads the name of a collective, an operator or a kernel, in any library's spelling.
    pub fn named(name: &str) -> Option<Self> {
        const WORDS: [(&str, CollectiveKind); 12] = [
            ("reducescatter", CollectiveKind::ReduceScatter),
            ("allreduce", CollectiveKind::AllReduce),
            ("crossdevicereduce", CollectiveKind::AllReduce),
            ("allgather", CollectiveKind::AllGather),
            ("alltoall", CollectiveKind::AllToAll),
            ("all2all", CollectiveKind::AllToAll),
            ("a2a", CollectiveKind::AllToAll),
            ("broadcast", CollectiveKind::Broadcast),
            ("send", CollectiveKind::SendReceive),
            ("recv", CollectiveKind::SendReceive),
            ("barrier", CollectiveKind::Barrier),
            ("kernelreduce", CollectiveKind::Reduce),
        ];
        let function =
            name.split(['<', '(']).find(|piece| piece.len() > "void ".len() && !piece.ends_with("::")).unwrap_or(name);
        let letters = function.replace('_', "").to_ascii_lowercase();
        match letters.trim_start_matches("nccl:").trim_start_matches("c10d::") {
            "reduce" => Some(Self::Reduce),
            "gather" => Some(Self::Gather),
            "scatter" => Some(Self::Scatter),
            _ => WORDS.iter().find(|(word, _)| letters.contains(word)).map(|&(_, kind)| kind),
        }
    }

    pub fn name(self) -> &'static str {
        let names = [
            "all-reduce",
            "all-gather",
            "reduce-scatter",
            "all-to-all",
            "broadcast",
            "reduce",
            "gather",
            "scatter",
            "send/receive",
            "barrier",
        ];
        names[self as usize]
    }

    /// Turns algorithm bandwidth into bus bandwidth, as nccl-tests does.
    pub fn bus_factor(self, group_size: Option<u32>) -> Option<f64> {
        let others_share = group_size.map(|size| f64::from(size.saturating_sub(1)) / f64::from(size));
        match self {
            Self::AllReduce => others_share.map(|share| 2.0 * share),
            Self::AllGather | Self::ReduceScatter | Self::AllToAll | Self::Gather | Self::Scatter => others_share,
            Self::Broadcast | Self::Reduce | Self::SendReceive => Some(1.0),
            Self::Barrier => None,
        }
    }

    /// Whether it ends on all ranks together. A sender can finish before its receivers.
    pub fn ends_together(self) -> bool {
        matches!(self, Self::AllReduce | Self::AllGather | Self::ReduceScatter | Self::AllToAll | Self::Barrier)
    }
}

/// Where a collective stands among those of its group. It is the same on every rank of the group.
#[derive(Clone, Copy, Debug)]
pub enum CollectivePlace {
    Sequence(i64),
    /// The step is absent in a recording without steps.
    InStep {
        step: StringId,
        position: u32,
    },
}

#[derive(Clone, Debug)]
pub struct Collective {
    /// The rows of its kernels, in order of start. A custom collective can have several.
    pub kernels: Vec<u32>,
    pub kind: Option<CollectiveKind>,
    pub group: StringId,
    pub group_size: Option<u32>,
    pub bytes: Option<i64>,
    /// Nothing where it cannot be matched with the other ranks'.
    pub place: Option<CollectivePlace>,
}

impl Collective {
    /// What the ranks must agree on. The sizes of an all-to-all may differ.
    pub fn signature(&self) -> String {
        let bytes = self.bytes.filter(|_| self.kind != Some(CollectiveKind::AllToAll));
        format!("{} {}", self.kind.map_or("", CollectiveKind::name), bytes.unwrap_or(-1))
    }
}

/// Whether the shapes of an operator or range of this name can give a collective's size.
pub fn names_a_collective(name: &str) -> bool {
    !name.starts_with("aten::") && CollectiveKind::named(name).is_some()
}

/// The size from the tensors of a custom collective's operator. An all-gather needs its output among them.
fn size_from_shapes(arguments: &OperatorArguments, kind: CollectiveKind) -> Option<i64> {
    let mut sizes = (0..3).filter_map(|position| arguments.tensor(position)).map(|tensor| tensor.bytes() as i64);
    let (first, second) = (sizes.next()?, sizes.next());
    match kind {
        CollectiveKind::AllGather | CollectiveKind::Gather => second.map(|second| second.max(first)),
        CollectiveKind::ReduceScatter => Some(second.map_or(first, |second| second.max(first))),
        CollectiveKind::Barrier => None,
        _ => Some(first),
    }
}

/// vLLM's own all-reduce has the group's size as its second template argument.
fn group_size_in_name(kernel: &str) -> Option<u32> {
    let template_arguments = kernel.split_once("cross_device_reduce_")?.1.split(['<', '>']).nth(1)?;
    template_arguments.split(',').nth(1)?.trim().parse().ok()
}

impl Part {
    /// In order of start.
    pub fn collectives(&self) -> &[Collective] {
        self.derived.collectives.get_or_init(|| {
            let mut collectives = self.find_collectives();
            self.place_collectives(&mut collectives);
            collectives
        })
    }

    fn find_collectives(&self) -> Vec<Collective> {
        let activities = &self.activities;
        let mut rows: Vec<usize> =
            activities.rows_of(ActivityKind::Kernel).filter(|&row| self.communicates(row)).collect();
        rows.sort_by_key(|&row| activities.start[row]);
        let mut kinds: HashMap<StringId, Option<CollectiveKind>> = HashMap::default();
        let mut kind_of =
            |name: StringId| *kinds.entry(name).or_insert_with(|| CollectiveKind::named(self.strings.text(name)));
        let mut sizes = HashMap::default();
        let mut collectives: Vec<Collective> = Vec::new();
        let mut previous_owner = None;
        for row in rows {
            let call = activities.launch[row].get().filter(|_| !activities.is_from_graph[row]);
            let around = || call.into_iter().flat_map(|call| self.ancestors(call)).take(NEAREST_SPANS);
            let on_span = around().find_map(|span| self.arguments.span_collectives.get(span));
            let recorded = self.arguments.kernel_collectives.get(row).or(on_span);
            let is_named = |span: usize| {
                self.spans.kind[span] != SpanKind::Plain
                    && !self.strings.text(self.spans.name[span]).starts_with("aten::")
            };
            let named =
                around().filter(|&span| is_named(span)).find_map(|span| Some((span, kind_of(self.spans.name[span])?)));
            // A range of the user's can hold many collectives, but an operator is one.
            let owner = named
                .map(|(span, _)| span)
                .filter(|&span| recorded.is_none() && self.spans.kind[span] == SpanKind::Operator);
            if let Some(latest) = collectives.last_mut().filter(|_| owner.is_some() && owner == previous_owner) {
                latest.kernels.push(row as u32);
                continue;
            }
            previous_owner = owner;

            // NCCL runs other collectives in its send and receive kernel, so the kernel's name comes last.
            let kind = recorded
                .and_then(|it| kind_of(it.kind))
                .or(named.map(|(_, kind)| kind))
                .or_else(|| kind_of(activities.name[row]));
            let bytes = recorded.and_then(|it| message_bytes(it, kind)).or_else(|| {
                let (span, kind) = named?;
                let key = (kind, self.spans.detail[span], self.arguments.inputs.get(span)?);
                *sizes.entry(key).or_insert_with(|| size_from_shapes(&OperatorArguments::of(self, span), kind))
            });
            collectives.push(Collective {
                kernels: vec![row as u32],
                kind,
                group: recorded.map_or(StringId::NONE, |it| it.group),
                group_size: recorded
                    .and_then(|it| it.group_size)
                    .or_else(|| group_size_in_name(self.strings.text(activities.name[row]))),
                bytes,
                place: recorded.and_then(|it| it.sequence).map(CollectivePlace::Sequence),
            });
        }
        collectives
    }

    /// Recordings start at different moments, so a position counts from the start of a whole step.
    fn place_collectives(&self, collectives: &mut [Collective]) {
        let steps = self.step_times();
        let whole: foldhash::HashSet<StringId> =
            steps.iter().filter(|step| step.state.is_whole()).map(|step| step.name).collect();
        let mut counts: HashMap<(StringId, StringId), u32> = HashMap::default();
        for collective in collectives {
            let step = self.activities.step[collective.kernels[0] as usize];
            if collective.kind == Some(CollectiveKind::SendReceive) {
                // Only two ranks of the group take part.
                collective.place = None;
            } else if collective.place.is_none() && (steps.is_empty() || whole.contains(&step)) {
                let count = counts.entry((collective.group, step)).or_default();
                collective.place = Some(CollectivePlace::InStep { step, position: *count });
                *count += 1;
            }
        }
    }

    /// The ends of some collectives that are surely the same on the other ranks of their groups.
    pub fn collective_ends(&self) -> Vec<CollectiveEnd> {
        if self.rank().is_none()
            || self.arguments.kernel_collectives.is_empty() && self.arguments.span_collectives.is_empty()
        {
            return Vec::new();
        }
        let mut counts: HashMap<StringId, usize> = HashMap::default();
        let mut ends = Vec::new();
        for collective in self.collectives() {
            let count = counts.entry(collective.group).or_default();
            if *count == ENDS_PER_GROUP
                || !collective.group.is_some()
                || !collective.kind.is_some_and(CollectiveKind::ends_together)
            {
                continue;
            }
            let place = match collective.place {
                Some(CollectivePlace::Sequence(number)) => number.to_string(),
                Some(CollectivePlace::InStep { step, position }) if step.is_some() => {
                    format!("{} {position}", self.strings.text(step))
                }
                _ => continue,
            };
            let Some((_, end)) = self.activities.interval(collective.kernels[0] as usize) else { continue };
            let key = format!("{} {place} {}", self.strings.text(collective.group), collective.signature());
            ends.push(CollectiveEnd { key: fingerprint(key.bytes()), end_ns: self.moment(end) });
            *count += 1;
        }
        ends
    }
}

/// The larger of input and output, but the input of an all-to-all.
fn message_bytes(recorded: CollectiveArguments, kind: Option<CollectiveKind>) -> Option<i64> {
    match kind {
        Some(CollectiveKind::AllToAll) => recorded.input_bytes,
        _ => recorded.input_bytes.max(recorded.output_bytes),
    }
}
