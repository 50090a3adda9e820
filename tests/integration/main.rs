//! Tests through the public API and the command line. They form one program, which links once.

mod command_line;
mod comparison;
mod counters;
mod cpp_builds;
mod damage;
mod filters;
mod findings;
mod flames;
mod gpu_time;
mod inputs;
mod kokkos;
mod limits;
mod pytorch_corpus;
mod ranks;
mod saved_forms;
mod summaries;
mod support;
mod thread_trace;
mod thread_trace_corpus;
mod thread_trace_decoded;
mod timeline;
mod trace_events;
mod traces;
mod xla;
