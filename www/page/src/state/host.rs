//! The calls into `page.js`, which runs the workers.

use js_sys::{Error, Promise, Uint8Array};
use std::cell::OnceCell;
use tracedrop::run::PartId;
use tracedrop::view::{Opened, Reply, Request};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Host;
    #[wasm_bindgen(method)]
    fn open(this: &Host, wanted: &JsValue, progress: &Closure<dyn Fn(String, f64, f64)>) -> Promise;
    #[wasm_bindgen(method)]
    fn ask(this: &Host, request: Vec<u8>, job: u32) -> Promise;
    #[wasm_bindgen(method)]
    pub fn cancel(this: &Host);
    #[wasm_bindgen(method, js_name = keepOnly)]
    pub fn keep_only(this: &Host, jobs: &[u32]);
    #[wasm_bindgen(method)]
    pub fn warm(this: &Host);
    #[wasm_bindgen(method)]
    pub fn save(this: &Host, name: &str, text: &str);
    #[wasm_bindgen(method)]
    pub fn copy(this: &Host, text: &str);
}

thread_local! {
    static HOST: OnceCell<Host> = const { OnceCell::new() };
}

pub fn install(host: Host) {
    HOST.with(|cell| _ = cell.set(host));
}

pub fn host() -> Host {
    HOST.with(|cell| cell.get().cloned()).expect("the page starts by installing its host")
}

async fn settled<T: serde::de::DeserializeOwned>(promise: Promise) -> Result<Option<T>, String> {
    let value =
        JsFuture::from(promise).await.map_err(|error| String::from(error.unchecked_into::<Error>().message()))?;
    let message = value.dyn_into::<Uint8Array>().ok().map(|bytes| postcard::from_bytes(&bytes.to_vec()));
    message.transpose().map_err(|error| error.to_string())
}

/// Starts at once, since a drop's files can be had only during its event. Gives nothing if it is cancelled.
pub fn open<F: Fn(String, f64, f64) + 'static>(
    wanted: &JsValue,
    progress: F,
) -> impl Future<Output = Result<Option<Opened>, String>> + use<F> {
    let progress = Closure::new(progress);
    let opening = host().open(wanted, &progress);
    async move { (settled(opening).await, drop(progress)).0 }
}

/// Asks the worker that holds `lead`.
pub async fn ask(lead: PartId, request: &Request) -> Result<Reply, String> {
    let request = postcard::to_allocvec(request).map_err(|error| error.to_string())?;
    settled(host().ask(request, lead.0)).await?.ok_or_else(|| "The worker gave no answer.".into())
}
