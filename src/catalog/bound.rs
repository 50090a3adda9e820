//! What limits a kernel, by the thresholds that NVIDIA's own rules use.

const HIGH_PCT: f64 = 80.0;
const LOW_PCT: f64 = 60.0;
const UNBALANCED_PCT: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Compute,
    Memory,
    Balanced,
    Latency,
    SmallGrid,
}

impl Bound {
    /// `waves` is how many times over the grid fills the GPU.
    pub fn of(compute_pct: f64, memory_pct: f64, waves: Option<f64>) -> Self {
        let (higher, is_even) = (compute_pct.max(memory_pct), (compute_pct - memory_pct).abs() < UNBALANCED_PCT);
        match () {
            _ if higher < LOW_PCT && waves.is_some_and(|waves| waves < 1.0) => Self::SmallGrid,
            _ if higher < LOW_PCT => Self::Latency,
            _ if is_even && (higher < HIGH_PCT || compute_pct.min(memory_pct) >= HIGH_PCT) => Self::Balanced,
            _ if compute_pct > memory_pct => Self::Compute,
            _ => Self::Memory,
        }
    }

    pub fn phrase(self) -> &'static str {
        match self {
            Self::Compute => "bound by compute",
            Self::Memory => "bound by memory",
            Self::Balanced => "bound by compute and memory alike",
            Self::Latency => "probably bound by latency",
            Self::SmallGrid => "too small a grid to fill the GPU",
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::Compute => "Find the busiest pipe, and do less work there or in a lower precision.",
            Self::Memory => "Find the busiest level of memory, and coalesce or reuse what passes through it.",
            Self::Balanced => "It gets faster only if both the instructions and the traffic go down.",
            Self::Latency => {
                "Neither is near its peak: find what it stalls on, and give each thread more independent work. More \
                 occupancy helps only where it is low."
            }
            Self::SmallGrid => "Launch more blocks, or run other kernels beside it.",
        }
    }
}
