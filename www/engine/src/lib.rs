//! The core as a worker calls it.
//!
//! What JavaScript reads crosses through serde-wasm-bindgen. What it only passes on stays postcard bytes, because a
//! JavaScript number cannot hold a nanosecond timestamp.

#[cfg(target_arch = "wasm32")]
mod heap;
mod messages;
mod storage;
mod unpacker;
mod workers;

use js_sys::{Function, Promise, Uint8Array};
use messages::{PlanOutline, decode, encode, failure};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use tracedrop::Grouping;
use tracedrop::base::ImportError;
use tracedrop::engine::{answer, group_into_runs};
use tracedrop::import::Plan;
use tracedrop::input::{Input, Source};
use tracedrop::store::{Feed, Store, TableCache};
use tracedrop::table::TableId;
use tracedrop::view::{Opened, Reply, Request};
use wasm_bindgen::prelude::*;
use workers::WebWorkers;

/// For the columns in one worker. Past it, parts are summed and dropped.
const BUDGET_BYTES: usize = 192 << 20;

#[wasm_bindgen]
pub struct Engine {
    input: Input,
    workers: WebWorkers,
    cache: Rc<RefCell<TableCache>>,
    feed: Option<Feed>,
}

#[wasm_bindgen]
impl Engine {
    /// `build_in_pool` takes a batch and the jobs that it needs, and resolves to the results of their workers.
    #[wasm_bindgen(constructor)]
    pub fn new(build_in_pool: Function) -> Self {
        std::panic::set_hook(Box::new(|panic| storage::panicked(&panic.to_string())));
        let input = Input::new(Arc::new(storage::Blobs));
        let store = Rc::new(RefCell::new(Store::new(input.clone(), BUDGET_BYTES)));
        Self { input, workers: WebWorkers { store, build_in_pool }, cache: Rc::default(), feed: None }
    }

    /// Takes the path and size of each root, and gives a [`PlanOutline`].
    pub fn plan(&self, files: JsValue) -> Result<JsValue, JsError> {
        let files: Vec<(String, u64)> = serde_wasm_bindgen::from_value(files)?;
        let sources = (0..).zip(files).map(|(root, (path, size))| Source::whole(&path, root, size));
        PlanOutline::of(Plan::make(&self.input, sources.collect())).to_js()
    }

    /// Says whether the job's bytes can be pushed before [`Self::read`] is called.
    pub fn begin(&mut self, job: &[u8]) -> Result<bool, JsError> {
        self.feed = Feed::new(&decode(job)?);
        Ok(self.feed.is_some())
    }

    /// Says whether it takes more.
    pub fn push(&mut self, chunk: &[u8], is_unpacked: bool) -> bool {
        self.feed.as_mut().is_some_and(|feed| if is_unpacked { feed.push_unpacked(chunk) } else { feed.push(chunk) })
    }

    /// Gives the `PartialTotals` of what has been pushed, if there are any.
    #[wasm_bindgen(js_name = totalsSoFar)]
    pub fn totals_so_far(&mut self) -> Option<Uint8Array> {
        Some(encode(&self.feed.as_mut()?.totals_so_far()?))
    }

    #[wasm_bindgen(js_name = noteDamage)]
    pub fn note_damage(&mut self, damage: Option<String>) {
        if let (Some(feed), Some(damage)) = (&mut self.feed, damage) {
            feed.note_damage(damage);
        }
    }

    /// Gives the job's parts or its error, for [`Self::group_into_runs`].
    pub fn read(&mut self, id: u32, job: &[u8]) -> Result<Uint8Array, JsError> {
        let mut store = self.workers.store.borrow_mut();
        let result = match self.feed.take() {
            Some(feed) => store.finish(id, decode(job)?, feed),
            None => store.read(id, decode(job)?),
        };
        Ok(encode(&result))
    }

    pub fn adopt(&self, id: u32, job: &[u8]) -> Result<(), JsError> {
        self.workers.store.borrow_mut().adopt(id, decode(job)?);
        Ok(())
    }

    /// Gives an [`Opened`]. `losses` has the path of each job whose worker was lost, and the message for it.
    #[wasm_bindgen(js_name = groupIntoRuns)]
    pub fn group_into_runs(
        &self,
        planned: &[u8],
        read: Vec<Uint8Array>,
        losses: JsValue,
    ) -> Result<Uint8Array, JsError> {
        let mut results = read.iter().map(|result| decode(&result.to_vec())).collect::<Result<Vec<_>, _>>()?;
        let losses: Vec<(String, String)> = serde_wasm_bindgen::from_value(losses)?;
        results.extend(losses.into_iter().map(|(path, message)| Err(ImportError::unreadable(message).of(&path))));
        let opened = group_into_runs(decode(planned)?, results, Grouping::Together).map_err(failure)?;
        Ok(encode(&opened))
    }

    /// Builds this worker's results for a batch.
    pub fn build(&self, batch: &[u8]) -> Result<Uint8Array, JsError> {
        let results = self.workers.store.borrow_mut().build(&decode(batch)?).map_err(failure)?;
        Ok(encode(&results))
    }

    /// Resolves to the [`Reply`] to a [`Request`].
    pub fn answer(&self, request: &[u8]) -> Result<Promise, JsError> {
        Ok(self.answer_with(decode(request)?, |reply| encode(&reply).into()))
    }

    /// Resolves to the summary document of all that was opened.
    pub fn summarize(&self, opened: &[u8], top: Option<f64>, also: Option<String>) -> Result<Promise, JsError> {
        let request = Request::Summary {
            runs: decode::<Opened>(opened)?.runs,
            top: top.map(|top| top as usize),
            also: also.as_deref().map(TableId::named),
        };
        Ok(self.answer_with(request, |reply| match reply {
            Reply::Text(summary) => summary.into(),
            _ => JsValue::UNDEFINED,
        }))
    }
}

impl Engine {
    fn answer_with(&self, request: Request, to_js: fn(Reply) -> JsValue) -> Promise {
        let cache = self.cache.clone();
        let mut workers = self.workers.clone();
        wasm_bindgen_futures::future_to_promise(async move {
            let reply = answer(&cache, &mut workers, &request).await.map_err(failure)?;
            Ok(to_js(reply))
        })
    }
}
