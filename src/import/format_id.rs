//! The names of the formats, by which planners pick their files and jobs find their readers.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum FormatId {
    Summary,
    TraceEvent,
    NinjaLog,
    CompileCommands,
    KokkosDat,
    KokkosJson,
    KokkosLog,
    KokkosTracing,
    Xspace,
    HloDump,
    HloLog,
    Perfetto,
    Rocprof,
    RocprofPerfetto,
    NcuReport,
    NcuCsv,
    NsysReport,
    NsysCsv,
    PrintedTables,
    Trtexec,
    Sqlite,
    RawThreadTrace,
    DecodedThreadTrace,
    AmdCodeObject,
    /// In the browser's first engine, any file that it leaves to the full engine.
    ForFullEngine,
}
