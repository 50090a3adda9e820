//! Leaves out the devices whose events cannot be added up. MTIA mixes kernels and waits in one category, and Gaudi
//! writes a kernel once for each engine that runs it.

use crate::base::StringId;
use crate::import::trace_event::collect::Trace;
use crate::model::Part;
use foldhash::HashSet;

pub fn leave_out(trace: &mut Trace) {
    let Trace { part, kineto, process_names, .. } = trace;
    leave_out_processes(part, &kineto.mtia_processes, "MTIA");

    let is_gaudi = |name: StringId| part.strings.text(name).contains("/device:HPU:");
    let gaudi_processes: HashSet<StringId> =
        process_names.iter().filter(|&(_, &name)| is_gaudi(name)).map(|(&process, _)| process).collect();
    if !gaudi_processes.is_empty() {
        part.activities = Default::default();
        part.metrics = Default::default();
        leave_out_processes(part, &gaudi_processes, "Gaudi");
    }
}

fn leave_out_processes(part: &mut Part, processes: &HashSet<StringId>, device: &str) {
    if processes.is_empty() {
        return;
    }
    let is_on_host: Vec<bool> = part.tracks.iter().map(|track| !processes.contains(&track.process)).collect();
    part.retain_spans(|span| is_on_host[span.track as usize]);
    part.notices().add("unread-device", || {
        format!("tracedrop does not read the events of the {device} device, so only the host's time is shown.")
    });
}
