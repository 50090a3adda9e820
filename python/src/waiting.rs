//! Long work without the GIL, which Ctrl-C can stop.

use pyo3::prelude::*;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use tracedrop::base::Interrupt;

const TICK: Duration = Duration::from_millis(50);
/// That of a process's first thread, on which the command line does the same work.
const STACK_BYTES: usize = 8 << 20;

/// Python notices a signal only on the thread that called us. So `work` runs on another, while this one waits and calls
/// `tick` now and then. An exception from a signal or from `tick` interrupts the work, and is raised once it has ended.
pub fn wait_for<T: Send>(
    py: Python<'_>,
    interrupt: &Interrupt,
    tick: impl Fn(Python<'_>) -> PyResult<()> + Sync,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    py.detach(|| {
        std::thread::scope(|scope| {
            // Nothing is sent. The channel closes when the work ends.
            let (running, ended) = mpsc::channel::<()>();
            let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let _running = running;
                work()
            })?;
            let mut outcome = Ok(());
            while outcome.is_ok() && ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                outcome = Python::attach(|py| py.check_signals().and_then(|()| tick(py)));
            }
            if outcome.is_err() {
                interrupt.request();
            }
            let result = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            outcome.map(|()| result)
        })
    })
}
