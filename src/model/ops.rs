//! The instructions of compiled tensor programs, each added up over its executions.

use crate::base::StringId;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Spent {
    #[default]
    Unknown,
    Cycles {
        total: i64,
        own: i64,
    },
    Picos {
        total: i64,
        own: i64,
    },
}

/// The compiler's estimates.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub flops: Option<f64>,
    pub transcendentals: Option<f64>,
    pub bytes: Option<f64>,
    /// The least time that the hardware's peak rates allow.
    pub optimal_ns: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Op {
    /// Tells apart programs of one name.
    pub program: StringId,
    pub computation: StringId,
    pub name: StringId,
    pub text: StringId,
    pub short_text: StringId,
    pub category: StringId,
    pub framework_op: StringId,
    pub source: StringId,
    pub calls: Option<u64>,
    pub spent: Spent,
    /// The counter of its computation.
    pub computation_cycles: Option<i64>,
    pub cost: Cost,
    /// Its cost and its time cover the same work, so that one may be divided by the other.
    pub has_rates: bool,
    /// Its cost repeats those of ops that have rows of their own.
    pub holds_others: bool,
}

impl Op {
    pub fn new(computation: StringId, name: StringId) -> Self {
        Self {
            program: StringId::NONE,
            computation,
            name,
            text: StringId::NONE,
            short_text: StringId::NONE,
            category: StringId::NONE,
            framework_op: StringId::NONE,
            source: StringId::NONE,
            calls: None,
            spent: Spent::Unknown,
            computation_cycles: None,
            cost: Cost::default(),
            has_rates: true,
            holds_others: false,
        }
    }
}

/// A computation or an op in the tree of calls. A parent comes before its children.
#[derive(Debug)]
pub struct CallNode {
    pub depth: usize,
    pub name: StringId,
    pub cycles: i64,
    pub own_cycles: i64,
}

#[derive(Debug, Default)]
pub struct Ops {
    pub rows: Vec<Op>,
    pub tree: Vec<CallNode>,
    /// The report is cut off before the computation that holds all others, so the total is unknown.
    pub lacks_entry: bool,
    pub clock_ghz: Option<f64>,
    pub extra_metrics: Vec<(String, i64)>,
    /// Of the device: operations, and bytes of its main memory, a second.
    pub peaks: Option<(f64, f64)>,
    /// Their time is that of kernels, which has a total already.
    pub are_kernels: bool,
}
