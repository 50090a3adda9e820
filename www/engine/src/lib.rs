//! The core as a worker calls it. Whatever holds a time crosses as JSON text, since JavaScript would round it.

#[cfg(target_arch = "wasm32")]
mod heap;
mod storage;
mod unpacker;

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::Arc;
use tracedrop::Grouping;
use tracedrop::internal::*;
use wasm_bindgen::prelude::*;

/// For the columns in one worker. Past it, parts are summed and dropped.
const BUDGET_BYTES: usize = 192 << 20;

fn parse<T: DeserializeOwned>(json: &str) -> Result<T, JsError> {
    Ok(serde_json::from_str(json)?)
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("messages are plain data")
}

fn failure(message: impl ToString) -> JsError {
    JsError::new(&message.to_string())
}

/// What `Engine::answer` gives: a reply, or the tables that other workers must help to build.
#[wasm_bindgen(getter_with_clone)]
pub struct Answer {
    pub reply: Option<String>,
    pub needs: Vec<String>,
}

#[wasm_bindgen]
pub struct Engine {
    input: Input,
    store: Store,
    desk: Desk,
    feed: Option<Feed>,
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(constructor)]
    #[expect(clippy::new_without_default, reason = "only JavaScript calls it")]
    pub fn new() -> Self {
        std::panic::set_hook(Box::new(|panic| storage::panicked(&panic.to_string())));
        let input = Input::new(Arc::new(storage::Blobs));
        Self { store: Store::new(input.clone(), BUDGET_BYTES), input, desk: Desk::default(), feed: None }
    }

    /// From the path and size of each root, a [`Planned`].
    pub fn plan(&self, files: &str) -> Result<String, JsError> {
        let files: Vec<(String, u64)> = parse(files)?;
        let sources = (0..).zip(files).map(|(root, (path, size))| Source::whole(&path, root, size));
        Ok(json(&Plan::make(&self.input, sources.collect())))
    }

    /// Whether the job's bytes can be pushed before [`Self::read`] is called.
    pub fn begin(&mut self, job: &str) -> Result<bool, JsError> {
        self.feed = Feed::new(&parse(job)?);
        Ok(self.feed.is_some())
    }

    /// Says whether it takes more.
    pub fn push(&mut self, chunk: &[u8], is_unpacked: bool) -> bool {
        self.feed.as_mut().is_some_and(|feed| if is_unpacked { feed.push_unpacked(chunk) } else { feed.push(chunk) })
    }

    #[wasm_bindgen(js_name = noteDamage)]
    pub fn note_damage(&mut self, damage: Option<String>) {
        self.feed.as_mut().zip(damage).into_iter().for_each(|(feed, damage)| feed.note_damage(damage));
    }

    /// A `Result` of the job's parts or its refusal.
    pub fn read(&mut self, id: u32, job: &str) -> Result<String, JsError> {
        Ok(json(&match self.feed.take() {
            Some(feed) => self.store.finish(id, parse(job)?, feed),
            None => self.store.read(id, parse(job)?),
        }))
    }

    pub fn adopt(&mut self, id: u32, job: &str) -> Result<(), JsError> {
        self.store.adopt(id, parse(job)?);
        Ok(())
    }

    /// From the plan and an array of what [`Self::read`] gave, an [`Opened`].
    pub fn conclude(&self, planned: &str, results: &str) -> Result<String, JsError> {
        let results = parse(results)?;
        Ok(json(&conclude(parse(planned)?, results, Grouping::Together).map_err(failure)?))
    }

    pub fn answer(&mut self, request: &str) -> Result<Answer, JsError> {
        let request: Request = parse(request)?;
        loop {
            let needs = match self.desk.answer(&request) {
                Ok(reply) => return Ok(Answer { reply: Some(json(&reply)), needs: Vec::new() }),
                Err(Halt::Failed(message)) => return Err(failure(message)),
                Err(Halt::Needs(needs)) => needs,
            };
            if !needs.iter().flat_map(|need| &need.parts).all(|&part| self.store.has(part)) {
                return Ok(Answer { reply: None, needs: needs.iter().map(json).collect() });
            }
            for need in needs {
                let table = self.store.table(&need).map_err(failure)?;
                self.desk.supply(need, table.into_iter().collect());
            }
        }
    }

    /// This worker's share of a needed table.
    pub fn table(&mut self, need: &str) -> Result<Vec<u8>, JsError> {
        postcard::to_allocvec(&self.store.table(&parse(need)?).map_err(failure)?).map_err(failure)
    }

    /// Takes every worker's share of a needed table.
    pub fn supply(&mut self, need: &str, shares: Vec<js_sys::Uint8Array>) -> Result<(), JsError> {
        let tables =
            shares.iter().filter_map(|share| postcard::from_bytes::<Option<Table>>(&share.to_vec()).transpose());
        self.desk.supply(parse(need)?, tables.collect::<Result<_, _>>().map_err(failure)?);
        Ok(())
    }
}
