//! What is known of the GPUs, without which counters cannot be held against a peak.

use foldhash::HashMap;
use serde_json::Value;

/// The facts of one GPU, by their keys in lower case and without punctuation.
#[derive(Clone, Default)]
pub struct Agent(HashMap<String, String>);

impl Agent {
    pub fn new<'a>(facts: impl Iterator<Item = (&'a str, String)>) -> Self {
        Self(facts.map(|(name, value)| (crate::import::gpu::csv_file::key_of(name), value)).collect())
    }

    pub fn from_json(object: &Value) -> Self {
        let facts = object.as_object().into_iter().flatten().filter_map(|(name, value)| match value {
            Value::String(text) => Some((&**name, text.clone())),
            Value::Number(number) => Some((&**name, number.to_string())),
            _ => None,
        });
        Self::new(facts)
    }

    pub fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.0.get(*key).filter(|text| !text.is_empty())).map(String::as_str)
    }

    pub fn number(&self, keys: &[&str]) -> Option<f64> {
        self.text(keys)?.replace(',', ".").parse().ok().filter(|&number| number > 0.0)
    }

    pub fn id(&self) -> Option<i32> {
        self.text(&["logicalnodeid"])?.parse().ok()
    }

    pub fn is_cpu(&self) -> bool {
        self.text(&["agenttype", "type"]).is_some_and(|kind| kind == "1" || kind.eq_ignore_ascii_case("cpu"))
    }

    pub fn architecture(&self) -> Option<&str> {
        self.text(&["gpuarch", "gpusoc", "name"]).filter(|name| name.starts_with("gfx"))
    }

    pub fn model(&self) -> Option<&str> {
        self.text(&["productname", "gpumodel"]).or(self.architecture())
    }

    pub fn compute_units(&self) -> Option<f64> {
        self.number(&["cucount", "cupergpu", "numcu"])
    }

    /// Counters of the whole GPU are sums over its dies. Only MI300 and later have several, and always say so.
    pub fn dies(&self) -> f64 {
        self.number(&["numxcc", "numxcd"]).unwrap_or(1.0)
    }

    pub fn peak_bytes_per_s(&self) -> Option<f64> {
        let from_clock = || Some(self.number(&["maxmclk"])? / 1000.0 * 32.0 * self.number(&["numhbmchannels"])?);
        Some(self.number(&["hbmbw"]).or_else(from_clock)? * 1e9)
    }
}

#[derive(Default)]
pub struct Agents {
    gpus: Vec<Agent>,
    /// The rates that rocprofiler-compute's benchmarks reached, in billions a second.
    pub measured: Agent,
}

impl Agents {
    pub fn add(&mut self, agent: Agent) {
        if agent.text(&["fp32flops"]).is_some() {
            if self.measured.0.is_empty() {
                self.measured = agent;
            }
        } else if !agent.is_cpu() {
            self.gpus.push(agent);
        }
    }

    /// Files number GPUs in several ways, so where no number fits, any will do if all are alike.
    pub fn of(&self, device: Option<i32>) -> Option<&Agent> {
        let first = self.gpus.first()?;
        let is_like_first = |gpu: &Agent| (gpu.model(), gpu.compute_units()) == (first.model(), first.compute_units());
        self.gpus.iter().find(|gpu| gpu.id() == device).or_else(|| self.gpus.iter().all(is_like_first).then_some(first))
    }
}
