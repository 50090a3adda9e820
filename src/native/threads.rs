//! One store for each thread.

use crate::engine::Workers;
use crate::store::{Batch, BatchResults, Store};
use std::sync::mpsc;
use std::time::Duration;

pub struct Threads(pub Vec<Store>);

impl Workers for Threads {
    async fn build(&mut self, batch: &Batch) -> Result<Vec<BatchResults>, String> {
        self.0.sort_by_cached_key(|store| batch.parts().iter().position(|&part| store.has(part)));
        let results = on_each(&mut self.0, |store| store.build(batch), || {});
        results.into_iter().collect::<Result<_, _>>().map_err(|error| error.to_string())
    }
}

/// Runs `work` on every store at once, calling `tick` now and then until all are done.
pub fn on_each<T: Send>(stores: &mut [Store], work: impl Fn(&mut Store) -> T + Sync, mut tick: impl FnMut()) -> Vec<T> {
    let (running, all_done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let spawn = |store| {
            let (running, work) = (running.clone(), &work);
            scope.spawn(move || (work(store), drop(running)).0)
        };
        let threads: Vec<_> = stores.iter_mut().map(spawn).collect();
        drop(running);
        while all_done.recv_timeout(Duration::from_millis(100)) == Err(mpsc::RecvTimeoutError::Timeout) {
            tick();
        }
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
