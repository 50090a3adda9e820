//! Launches with hardware counters: Perfetto, Nsight and ROCm, and a launch's details.

mod corpus;
mod details;
mod nsight;
mod perfetto;
mod rocprof;
mod rocprof_runs;

use crate::damage::survives_damage;
use crate::support::{Opened, Scratch};
use std::path::PathBuf;
use tracedrop::run::Route;
use tracedrop::table::TableId;
use tracedrop::view::{Content, Reading, Reply, Request, Section};

/// Writes protobuf.
mod wire {
    fn varint(mut number: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        while number > 127 {
            bytes.push(number as u8 | 128);
            number >>= 7;
        }
        [bytes, vec![number as u8]].concat()
    }

    pub fn int(field: u64, value: u64) -> Vec<u8> {
        [varint(field << 3), varint(value)].concat()
    }

    pub fn double(field: u64, value: f64) -> Vec<u8> {
        [varint(field << 3 | 1), value.to_le_bytes().into()].concat()
    }

    pub fn text(field: u64, text: &str) -> Vec<u8> {
        nested(field, &[text.into()])
    }

    pub fn nested(field: u64, fields: &[Vec<u8>]) -> Vec<u8> {
        let body = fields.concat();
        [varint(field << 3 | 2), varint(body.len() as u64), body].concat()
    }
}

impl Opened {
    fn screen_of_launches(&mut self, row: Option<usize>) -> Vec<Content> {
        let place = Route { table: Some(TableId::LAUNCHES), row: row.map(|row| row.to_string()) };
        let run = self.0.runs()[0].clone();
        let Ok(Reply::Screen(screen)) = self.0.ask(&Request::Screen { run, place }) else { panic!("no screen") };
        screen.blocks.into_iter().map(|block| block.content).collect()
    }

    fn sections(&mut self, launch: usize) -> Vec<Section> {
        let Some(Content::Sections(sections)) = self.screen_of_launches(Some(launch)).pop() else {
            panic!("no sections")
        };
        sections
    }

    fn reading(&mut self, launch: usize, id: &str) -> Option<Reading> {
        self.sections(launch).into_iter().flat_map(|section| section.readings).find(|reading| reading.id == id)
    }

    fn metric(&mut self, launch: usize, id: &str) -> Option<f64> {
        self.reading(launch, id)?.number
    }

    fn add_columns(&mut self, ids: &[&str]) {
        self.0.runs()[0].settings.set_metrics(ids.iter().copied());
    }

    fn has_notice(&self, code: &str) -> bool {
        self.notice_codes().iter().any(|known| known == code)
    }
}

fn database(scratch: &Scratch, name: &str, statements: &str) -> PathBuf {
    let path = scratch.write(name, "");
    rusqlite::Connection::open(&path).unwrap().execute_batch(&format!("BEGIN; {statements} COMMIT;")).unwrap();
    path
}
