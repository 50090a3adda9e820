//! The tables of work on the host's threads.

use super::{Role, TableInfo};
use crate::table::TableId;

pub const TABLES: &[TableInfo] = &[
    TableInfo {
        lead: 10,
        ..TableInfo::new(
            TableId::SPANS,
            "Spans",
            Role::Aggregate,
            "Time on the host's threads, by name. Self time leaves out the spans directly inside.",
        )
    },
    TableInfo {
        lead: 1,
        ..TableInfo::new(
            TableId::MARKS,
            "Marks",
            Role::Aggregate,
            "Instant events, and the range of each counter's samples.",
        )
    },
    TableInfo::new(TableId::EVENTS, "Events", Role::Detail, "Every span on the host's threads, in order."),
];
