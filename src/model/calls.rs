//! What a call into a GPU's runtime does, told from its name in CUDA's, HIP's or another runtime's spelling.

use super::{Part, SpanKind};
use crate::base::StringId;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallKind {
    KernelLaunch,
    GraphLaunch,
    /// Launch calls between these two are recorded into a graph, and run no kernel.
    BeginCapture,
    EndCapture,
    /// Waits for all work on the device.
    DeviceSync,
    /// Waits for some work, or may have to, as freeing memory does.
    Sync,
    Copy,
    Other,
}

impl CallKind {
    pub fn of(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let has = |word| name.contains(word);
        if has("graphlaunch") {
            Self::GraphLaunch
        } else if has("launch") && (has("kernel") || has("launchbyptr")) {
            Self::KernelLaunch
        } else if has("begincapture") {
            Self::BeginCapture
        } else if has("endcapture") {
            Self::EndCapture
        } else if has("devicesynchronize") || has("ctxsynchronize") {
            Self::DeviceSync
        } else if has("synchronize") || (has("free") && !has("async")) {
            Self::Sync
        } else if has("memcpy") && !has("graph") {
            Self::Copy
        } else {
            Self::Other
        }
    }

    pub fn is_launch(self) -> bool {
        matches!(self, Self::KernelLaunch | Self::GraphLaunch)
    }
}

/// The kind of each call of a part, by its name.
#[derive(Debug)]
pub struct CallKinds(Vec<Option<CallKind>>);

impl CallKinds {
    pub fn of(part: &Part) -> Self {
        let mut kinds = vec![None; part.strings.len()];
        for (&name, &kind) in part.spans.name.iter().zip(&part.spans.kind) {
            if kind == SpanKind::Call {
                kinds[name.index()].get_or_insert_with(|| CallKind::of(part.strings.text(name)));
            }
        }
        Self(kinds)
    }

    #[inline]
    pub fn get(&self, name: StringId) -> CallKind {
        self.0.get(name.index()).copied().flatten().unwrap_or(CallKind::Other)
    }

    pub fn any(&self, is_wanted: impl Fn(CallKind) -> bool) -> bool {
        self.0.iter().flatten().copied().any(is_wanted)
    }
}
