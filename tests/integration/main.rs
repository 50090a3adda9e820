//! Tests through the public API and the command line. They form one program, which links once.

mod command_line;
mod comparison;
mod counters;
mod cpp_builds;
mod filters;
mod findings;
mod flames;
mod gpu_time;
mod inputs;
mod kokkos;
mod pytorch_corpus;
mod ranks;
mod summaries;
mod support;
mod thread_trace;
mod thread_trace_corpus;
mod thread_trace_decoded;
mod timeline;
mod trace_events;
mod traces;
mod xla;
