//! The arguments that only some events have. They are kept beside the columns, so that other events cost nothing.

use super::SpanRow;
use crate::base::StringId;

/// Values for a few rows of some columns.
#[derive(Debug)]
pub struct Sparse<T>(Vec<(u32, T)>);

impl<T> Default for Sparse<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Sparse<T> {
    /// Rows must be added in order.
    pub fn push(&mut self, row: usize, value: T) {
        self.0.push((row as u32, value));
    }

    pub fn get(&self, row: usize) -> Option<T> {
        let position = self.0.binary_search_by_key(&(row as u32), |&(row, _)| row).ok()?;
        Some(self.0[position].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, T)> {
        self.0.iter().map(|&(row, value)| (row as usize, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A copy for rows that were sorted or dropped. `new_row` gives nothing for one that is gone.
    pub fn renumbered(&self, new_row: impl Fn(usize) -> Option<usize>) -> Self {
        let mut values: Vec<_> = self.iter().filter_map(|(row, value)| Some((new_row(row)? as u32, value))).collect();
        values.sort_by_key(|&(row, _)| row);
        Self(values)
    }

    fn memory_bytes(&self) -> usize {
        self.0.capacity() * size_of::<(u32, T)>()
    }
}

/// What PyTorch records of an operator's arguments besides their shapes. Each is a JSON list, or absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperatorInputs {
    pub types: StringId,
    /// The scalars and lists, as text.
    pub values: StringId,
    /// Kept only where a stride is 0, which means that a tensor is smaller than its shape.
    pub strides: StringId,
}

/// What the communication library records of one collective.
#[derive(Clone, Copy, Debug)]
pub struct CollectiveArguments {
    pub kind: StringId,
    /// The same on all ranks of the group.
    pub group: StringId,
    pub group_size: Option<u32>,
    pub input_bytes: Option<i64>,
    pub output_bytes: Option<i64>,
    /// Counts the group's collectives.
    pub sequence: Option<i64>,
}

/// Ties a node of the backward pass to its forward operator, where the file has no flow between them.
#[derive(Clone, Copy, Debug)]
pub struct SequenceNumber {
    pub number: u32,
    /// Autograd's own number for the thread that ran the forward operator. It is 0 on a forward operator.
    pub forward_thread: u32,
}

/// One end of a flow from a forward operator to its node of the backward pass. It lies at that span's start.
#[derive(Clone, Copy, Debug)]
pub struct BackwardFlow {
    pub id: i64,
    pub track: u32,
    pub time: i64,
    pub is_forward_end: bool,
}

#[derive(Debug, Default)]
pub struct Arguments {
    /// By span, for the operators whose inputs an analysis reads.
    pub inputs: Sparse<OperatorInputs>,
    pub sequence_numbers: Sparse<SequenceNumber>,
    pub span_collectives: Sparse<CollectiveArguments>,
    /// By span, the kernel that a launch call adds to a graph that is being captured.
    pub captured_kernels: Sparse<StringId>,
    /// By activity.
    pub kernel_collectives: Sparse<CollectiveArguments>,
    pub backward_flows: Vec<BackwardFlow>,
}

impl Arguments {
    /// A copy for spans that were sorted or dropped. `new_spans` has the new row for each old one.
    pub fn renumbered(&self, new_spans: &[SpanRow], new_activity: impl Fn(usize) -> Option<usize>) -> Self {
        let new_span = |row: usize| new_spans[row].get();
        Self {
            inputs: self.inputs.renumbered(new_span),
            sequence_numbers: self.sequence_numbers.renumbered(new_span),
            span_collectives: self.span_collectives.renumbered(new_span),
            captured_kernels: self.captured_kernels.renumbered(new_span),
            kernel_collectives: self.kernel_collectives.renumbered(new_activity),
            backward_flows: self.backward_flows.clone(),
        }
    }

    /// Whether no span has any.
    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty()
            && self.sequence_numbers.is_empty()
            && self.span_collectives.is_empty()
            && self.captured_kernels.is_empty()
    }

    pub fn memory_bytes(&self) -> usize {
        let collectives = self.span_collectives.memory_bytes() + self.kernel_collectives.memory_bytes();
        let backward = self.sequence_numbers.memory_bytes() + size_of_val(&self.backward_flows[..]);
        self.inputs.memory_bytes() + self.captured_kernels.memory_bytes() + collectives + backward
    }
}
