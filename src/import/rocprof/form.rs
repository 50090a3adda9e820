//! Tells which of the profilers' many files a file is.

use crate::import::gpu::csv_file::Header;
use crate::import::sqlite;
use crate::input::{Head, Input, Source};

/// In the order in which one process's files are read: the first that has launches gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// rocprofv3's JSON.
    Json,
    /// One row for each launch, with times and perhaps counters.
    Launches,
    /// rocpd, or rocprof v1's.
    Database,
    /// rocprof v1's Trace Event file.
    TraceJson,
    /// One row for each launch and counter.
    LongCounters,
    /// One row for each launch, with counters and no times.
    WideCounters,
    Calls,
    Copies,
    Statistics,
    /// The GPUs, or the peaks measured on them.
    Machine,
    /// What rocprof v1 leaves of its Trace Event file when nothing is traced.
    Fragment,
}

pub fn is_header(header: &Header) -> bool {
    Form::of_header(header).is_some()
}

impl Form {
    pub fn of(head: &Head) -> Option<Self> {
        let names_any = |words: &[&str]| words.iter().any(|word| head.contains(word));
        match head.text_start().first()? {
            _ if head.bytes.starts_with(sqlite::MAGIC) => {
                let is_recording = names_any(&["rocpd_metadata", "rocpd_kernel_dispatch", "BeginNs"]);
                // The tables of rocmProfileData have names that start alike.
                let is_another_tools = names_any(&["compute_workload", "rocpd_op"]);
                (is_recording && !is_another_tools).then_some(Self::Database)
            }
            b'{' if head.text_start()[1..].trim_ascii_start().starts_with(b"\"rocprofiler-sdk-tool\"") => {
                Some(Self::Json)
            }
            b'{' if head.contains("\"traceEvents\"") => {
                (head.contains("\"BeginNs\"") && head.contains("\"EndNs\"")).then_some(Self::TraceJson)
            }
            b',' if head.text_start().starts_with(b",{\"args\":{\"name\":") => Some(Self::Fragment),
            _ => Self::of_header(&Header::sniff(head, is_header)?),
        }
    }

    pub fn of_source(input: &Input, source: &Source) -> Option<Self> {
        Self::of(&Head { bytes: &input.head(source).ok()?, source, input })
    }

    pub fn of_header(header: &Header) -> Option<Self> {
        let has_any = |keys: &[&str]| header.find(keys).is_some();
        let is_timed = has_any(&["starttimestamp", "beginns"]);
        let names_launches = header.has("kernelname") && !header.has("metricname") && !header.has("id");
        Some(match () {
            _ if names_launches && header.has("countername") && header.has("countervalue") => Self::LongCounters,
            _ if names_launches && is_timed => Self::Launches,
            _ if names_launches && has_any(&["dispatchid", "index"]) && has_any(&["grd", "gridsize"]) => {
                Self::WideCounters
            }
            _ if is_timed && header.has("domain") && header.has("function") => Self::Calls,
            _ if is_timed && header.has("direction") => Self::Copies,
            _ if header.has("name") && header.has("calls") && header.has("totaldurationns") => Self::Statistics,
            _ if header.has("agenttype") && header.has("cucount") => Self::Machine,
            _ if has_any(&["cupergpu", "hbmbwlow", "numcu"]) => Self::Machine,
            _ => return None,
        })
    }
}
