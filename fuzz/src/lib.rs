//! Opens bytes as a drop, and asks for all that the page would. A refusal is fine, and a panic or a hang is not.

use std::cell::RefCell;
use std::io::{self, Cursor, Read};
use std::sync::{Arc, Mutex};
use tracedrop::engine::{answer_now, group_into_runs};
use tracedrop::import::{FormatId, Plan};
use tracedrop::input::{Input, ReadSeek, Source, Storage};
use tracedrop::run::{Route, Run, Summary, TimelineId};
use tracedrop::store::{Store, TableCache};
use tracedrop::table::TableId;
use tracedrop::view::{Content, Reply, Request, Rows, TimelineSource, Viewport};
use tracedrop::{Export, Grouping};

/// Begins each file of a drop, and is followed by its name on a line. `pack.sh` writes such drops.
const FILE_MARK: &[u8] = b"\0FILE ";
/// Keeps a small archive that unpacks to a great deal from counting as a hang.
const MAX_KEPT_BYTES: u64 = 1 << 20;

#[derive(Default)]
struct Memory(Mutex<Vec<Arc<[u8]>>>);

impl Storage for Memory {
    fn open(&self, root: u32) -> io::Result<Box<dyn ReadSeek>> {
        Ok(Box::new(Cursor::new(self.0.lock().unwrap()[root as usize].clone())))
    }

    fn keep(&self, bytes: &mut dyn Read) -> io::Result<(u32, u64)> {
        let mut kept = Vec::new();
        let size = bytes.take(MAX_KEPT_BYTES).read_to_end(&mut kept)?;
        let mut roots = self.0.lock().unwrap();
        roots.push(kept.into());
        Ok((roots.len() as u32 - 1, size as u64))
    }
}

fn files_in(mut bytes: &[u8], memory: &Memory) -> Vec<Source> {
    let (mut files, mut name) = (Vec::new(), "input".into());
    loop {
        let (mut file, rest) = bytes.split_at(memchr::memmem::find(bytes, FILE_MARK).unwrap_or(bytes.len()));
        if !file.is_empty() {
            let (root, size) = memory.keep(&mut file).unwrap();
            files.push(Source::whole(&format!("drop/{name}"), root, size));
        }
        let Some(line_end) = memchr::memchr(b'\n', rest) else { return files };
        (name, bytes) = (String::from_utf8_lossy(&rest[FILE_MARK.len()..line_end]), &rest[line_end + 1..]);
    }
}

/// Reads the files that have one of these formats.
pub fn open(bytes: &[u8], formats: &[FormatId]) {
    let memory = Arc::new(Memory::default());
    let files = files_in(bytes, &memory);
    let input = Input::new(memory);
    let (mut planned, mut store) = (Plan::make(&input, files), Store::new(input, usize::MAX));
    let jobs = (0..).zip(std::mem::take(&mut planned.jobs));
    let wanted = jobs.filter(|(_, job)| formats.contains(&job.format));
    let results = wanted.map(|(id, job)| store.read(id, job)).collect();
    if let Ok(opened) = group_into_runs(planned, results, Grouping::Together) {
        let mut reader = Reader { store, cache: RefCell::default() };
        opened.runs.iter().take(2).for_each(|run| reader.look_through(run));
    }
}

struct Reader {
    store: Store,
    cache: RefCell<TableCache>,
}

impl Reader {
    fn look_through(&mut self, run: &Run) {
        let place = |table, row| Route { table: Some(table), row };
        self.screen(run, Route::default());
        for &table in &run.tables {
            let first_key = self.screen(run, place(table, None)).into_iter().find_map(|content| match content {
                Content::Grid { rows, first } if rows.table == table => Some(first.rows.first()?.key.clone()),
                _ => None,
            });
            self.screen(run, place(table, first_key));
        }
        for view in [TableId::TIMELINE, TableId::FLAME] {
            self.screen(run, place(view, None));
        }
        let viewport = Viewport { from: 0.0, to: 1e7, columns: 50, first_lane: 0, last_lane: i64::MAX };
        let source = TimelineSource::new(TimelineId::Events, None);
        self.ask(Request::Slices { run: run.clone(), source, viewport });
        self.ask(Request::Export { run: run.clone(), rows: Rows::of(TableId::PHASES), format: Export::Csv });
        self.ask(Request::KokkosJson { run: run.clone() });
        if let Some(Reply::Text(saved)) =
            self.ask(Request::Summary { runs: vec![run.clone()], top: Some(2), also: None })
        {
            Summary::parse(saved.as_bytes()).expect("what is saved opens again");
        }
    }

    fn screen(&mut self, run: &Run, place: Route) -> Vec<Content> {
        match self.ask(Request::Screen { run: run.clone(), place }) {
            Some(Reply::Screen(screen)) => screen.blocks.into_iter().map(|block| block.content).collect(),
            _ => Vec::new(),
        }
    }

    fn ask(&mut self, request: Request) -> Option<Reply> {
        answer_now(&self.cache, &mut self.store, &request).ok()
    }
}
