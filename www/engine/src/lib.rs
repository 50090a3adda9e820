//! The core as a worker calls it. What JavaScript must read crosses as JSON, and all else as postcard bytes.

#[cfg(target_arch = "wasm32")]
mod heap;
mod storage;
mod unpacker;

use js_sys::Uint8Array;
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

fn decode<T: DeserializeOwned>(message: &[u8]) -> Result<T, JsError> {
    postcard::from_bytes(message).map_err(failure)
}

fn encode(value: &impl Serialize) -> Uint8Array {
    postcard::to_allocvec(value).expect("messages are plain data")[..].into()
}

fn failure(message: impl ToString) -> JsError {
    JsError::new(&message.to_string())
}

/// What `Engine::answer` gives: a reply, or the tables that other workers must help to build.
#[wasm_bindgen(getter_with_clone)]
pub struct Answer {
    pub reply: Option<Uint8Array>,
    pub needs: Vec<Uint8Array>,
    /// Those that hold a needed part.
    pub jobs: Vec<u32>,
}

/// The request for the summary of all that was opened.
#[wasm_bindgen(js_name = summaryRequest)]
pub fn summary_request(opened: &[u8], top: Option<f64>, also: Option<String>) -> Result<Uint8Array, JsError> {
    Ok(encode(&Request::Summary { runs: decode::<Opened>(opened)?.runs, top: top.map(|top| top as usize), also }))
}

#[wasm_bindgen(js_name = textOf)]
pub fn text_of(reply: &[u8]) -> Result<String, JsError> {
    // A reply begins with its variant's number. Decoding it as a whole would add every variant to the download.
    Ok(decode::<(u32, String)>(reply)?.1)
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
        Ok(serde_json::to_string(&Plan::make(&self.input, sources.collect()))?)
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
    pub fn read(&mut self, id: u32, job: &str) -> Result<Uint8Array, JsError> {
        Ok(encode(&match self.feed.take() {
            Some(feed) => self.store.finish(id, parse(job)?, feed),
            None => self.store.read(id, parse(job)?),
        }))
    }

    pub fn adopt(&mut self, id: u32, job: &str) -> Result<(), JsError> {
        self.store.adopt(id, parse(job)?);
        Ok(())
    }

    /// From the plan, what [`Self::read`] gave, and the refusals of jobs whose workers were lost, an [`Opened`].
    pub fn conclude(&self, planned: &str, read: Vec<Uint8Array>, losses: &str) -> Result<Uint8Array, JsError> {
        let mut results = read.iter().map(|result| decode(&result.to_vec())).collect::<Result<Vec<_>, _>>()?;
        results.extend(parse::<Vec<Refusal>>(losses)?.into_iter().map(Err));
        Ok(encode(&conclude(parse(planned)?, results, Grouping::Together).map_err(failure)?))
    }

    pub fn answer(&mut self, request: &[u8]) -> Result<Answer, JsError> {
        let request: Request = decode(request)?;
        loop {
            let batches = match self.desk.answer(&request) {
                Ok(reply) => return Ok(Answer { reply: Some(encode(&reply)), needs: vec![], jobs: vec![] }),
                Err(Halt::Failed(message)) => return Err(failure(message)),
                Err(Halt::Needs(batches)) => batches,
            };
            let parts = || batches.iter().flat_map(Batch::parts);
            if !parts().all(|&part| self.store.has(part)) {
                let jobs = parts().map(|part| part.0).collect();
                return Ok(Answer { reply: None, needs: batches.iter().map(encode).collect(), jobs });
            }
            for batch in batches {
                let share = self.store.share(&batch).map_err(failure)?;
                self.desk.supply(batch, vec![share]);
            }
        }
    }

    /// This worker's share of a needed [`Batch`].
    pub fn share(&mut self, batch: &[u8]) -> Result<Uint8Array, JsError> {
        Ok(encode(&self.store.share(&decode(batch)?).map_err(failure)?))
    }

    /// Takes every worker's share of it.
    pub fn supply(&mut self, batch: &[u8], shares: Vec<Uint8Array>) -> Result<(), JsError> {
        let shares = shares.iter().map(|share| decode(&share.to_vec()));
        self.desk.supply(decode(batch)?, shares.collect::<Result<_, _>>()?);
        Ok(())
    }
}
