//! What is shown of a large file while it loads.

use crate::table::Window;
use serde::{Deserialize, Serialize};

/// The sums of the events that have been read so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartialTotals {
    pub totals: Window,
    /// The longest kernels or, before any has come, the longest spans.
    pub top: Window,
}
