//! The stores of a run's web workers, as the worker that answers a request sees them.

use crate::messages::encode;
use js_sys::{Array, Error, Function, Promise, Uint8Array, Uint32Array};
use std::cell::RefCell;
use std::rc::Rc;
use tracedrop::engine::Workers;
use tracedrop::store::{Batch, BatchResults, Store};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[derive(Clone)]
pub struct WebWorkers {
    /// This worker's own. The pool may ask it for its results while a request waits, so no borrow spans an `await`.
    pub store: Rc<RefCell<Store>>,
    pub build_in_pool: Function,
}

impl WebWorkers {
    async fn ask_pool(&self, batch: &Batch) -> Result<Array, JsValue> {
        let jobs: Vec<u32> = batch.parts().iter().map(|part| part.0).collect();
        let pending = self.build_in_pool.call2(&JsValue::NULL, &encode(batch), &Uint32Array::from(&jobs[..]))?;
        Ok(JsFuture::from(pending.unchecked_into::<Promise>()).await?.unchecked_into())
    }
}

impl Workers for WebWorkers {
    async fn build(&mut self, batch: &Batch) -> Result<Vec<BatchResults>, String> {
        let has_all_parts = batch.parts().iter().all(|&part| self.store.borrow().has(part));
        if has_all_parts {
            let results = self.store.borrow_mut().build(batch).map_err(|error| error.to_string())?;
            return Ok(vec![results]);
        }
        let results =
            self.ask_pool(batch).await.map_err(|error| String::from(error.unchecked_into::<Error>().message()))?;
        let decode = |bytes: JsValue| postcard::from_bytes(&bytes.unchecked_into::<Uint8Array>().to_vec());
        results.into_iter().map(decode).collect::<Result<_, _>>().map_err(|error| error.to_string())
    }
}
