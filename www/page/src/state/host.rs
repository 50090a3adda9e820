//! The calls into `page.js`, which runs the workers and reaches what only JavaScript does.

use super::Progress;
use super::runs::FileSet;
use js_sys::{Array, Error, Object, Promise, Reflect, Uint8Array};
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
    fn open(this: &Host, wanted: &JsValue, progress: &Closure<dyn Fn(String, f64, f64, JsValue)>) -> Promise;
    #[wasm_bindgen(method)]
    fn linked(this: &Host) -> Promise;
    #[wasm_bindgen(method)]
    fn ask(this: &Host, request: Vec<u8>, job: u32) -> Promise;
    #[wasm_bindgen(method)]
    fn query(this: &Host, request: Vec<u8>) -> Promise;
    #[wasm_bindgen(method, js_name = cancelQuery)]
    pub fn cancel_query(this: &Host);
    #[wasm_bindgen(method)]
    pub fn cancel(this: &Host);
    #[wasm_bindgen(method, js_name = keepOnly)]
    pub fn keep_only(this: &Host, jobs: &[u32]);
    #[wasm_bindgen(method, js_name = keepOnlyFiles)]
    pub fn keep_only_files(this: &Host, sets: Vec<String>);
    #[wasm_bindgen(method, js_name = forgetFiles)]
    pub fn forget_files(this: &Host, set: &str, paths: Vec<String>);
    #[wasm_bindgen(method, js_name = wasReloaded)]
    pub fn was_reloaded(this: &Host) -> bool;
    #[wasm_bindgen(method)]
    fn stored(this: &Host, storage: &str, key: &str) -> Option<String>;
    #[wasm_bindgen(method)]
    fn store(this: &Host, storage: &str, key: &str, text: &str);
    #[wasm_bindgen(method)]
    pub fn navigate(this: &Host, fragment: &str, how: &str);
    #[wasm_bindgen(method, js_name = screenDrawn)]
    pub fn screen_drawn(this: &Host, is_other_screen: bool);
    #[wasm_bindgen(method)]
    pub fn idle(this: &Host);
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

/// A value in the browser's storage. Where the browser forbids that, the page only forgets on a reload.
pub struct Stored {
    /// `sessionStorage` is one tab's, and `localStorage` is shared by all.
    pub storage: &'static str,
    pub key: &'static str,
}

impl Stored {
    pub fn get<T: Default + serde::de::DeserializeOwned>(&self) -> T {
        host().stored(self.storage, self.key).and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
    }

    pub fn set(&self, value: &impl serde::Serialize) {
        if let Ok(json) = serde_json::to_string(value) {
            host().store(self.storage, self.key, &json);
        }
    }
}

/// An object, for the kinds of `Wanted` that are one.
pub fn wanted(members: &[(&str, &JsValue)]) -> JsValue {
    let object = Object::new();
    for (name, value) in members {
        _ = Reflect::set(&object, &(*name).into(), value);
    }
    object.into()
}

async fn settled(promise: Promise) -> Result<JsValue, String> {
    JsFuture::from(promise).await.map_err(|error| error.unchecked_into::<Error>().message().into())
}

fn decode<T: serde::de::DeserializeOwned>(bytes: JsValue) -> Result<T, String> {
    postcard::from_bytes(&bytes.unchecked_into::<Uint8Array>().to_vec()).map_err(|error| error.to_string())
}

/// Starts at once, since a drop's files can be had only during its event. Gives nothing if it is cancelled, or if files
/// that should have been kept are gone.
pub fn open<F: Fn(Progress) + 'static>(
    wanted: &JsValue,
    progress: F,
) -> impl Future<Output = Result<Option<(Opened, FileSet)>, String>> + use<F> {
    let progress = Closure::new(move |stage, read, total, so_far: JsValue| {
        let so_far = so_far.dyn_into::<Array>().ok();
        let so_far = so_far.and_then(|pair| Some((pair.get(0).as_string()?, decode(pair.get(1)).ok()?)));
        progress(Progress { stage, read, total, so_far });
    });
    let opening = host().open(wanted, &progress);
    async move {
        let outcome = settled(opening).await;
        drop(progress);
        let Ok(pair) = outcome?.dyn_into::<Array>() else { return Ok(None) };
        let set =
            serde_json::from_str(&pair.get(1).as_string().unwrap_or_default()).map_err(|error| error.to_string())?;
        Ok(Some((decode(pair.get(0))?, set)))
    }
}

/// What the page's address, or the widget that opened the page, wants opened: the runs, and their baseline.
pub async fn linked() -> [Option<JsValue>; 2] {
    let pair = settled(host().linked()).await.map_or_else(|_| Array::new(), JsCast::unchecked_into);
    [0, 1].map(|at| Some(pair.get(at)).filter(JsValue::is_truthy))
}

/// Asks the worker that holds `lead`, or the one that runs SQL.
pub async fn ask(lead: PartId, request: &Request) -> Result<Reply, String> {
    let bytes = postcard::to_allocvec(request).map_err(|error| error.to_string())?;
    let reply = if request.has_query() { host().query(bytes) } else { host().ask(bytes, lead.0) };
    decode(settled(reply).await?)
}
