//! The code objects of a dispatch where they were loaded, disassembled as far as the stitcher walks.

use super::code_object::{CodeObject, PRELOAD_BYTES};
use super::listing::Listing;
use crate::base::Notices;
use crate::import::thread_trace::decode::Marker;
use crate::import::thread_trace::header::Generation;
use crate::import::thread_trace::isa::{branch_target, describe, disassemble};
use crate::import::thread_trace::stitch::{Code, Step};
use crate::input::{Input, Source};
use crate::model::waves::{Record, Wave};
use foldhash::HashMap;
use std::cell::OnceCell;
use std::collections::BTreeMap;

/// A dropped file, which is read when it is first needed: a process can load hundreds.
pub struct Candidate {
    pub id: Option<u64>,
    pub source: Source,
    read: OnceCell<Result<CodeObject, String>>,
}

/// Where a code object is loaded, and its file if that is known.
pub struct Placement {
    pub marker: Marker,
    pub file: Option<usize>,
}

struct Node {
    file: usize,
    address: u64,
    step: Step,
    /// The addresses of the next line and of a branch's target.
    successors: [Option<u64>; 2],
    /// Their nodes, once they have been asked for.
    links: [Option<u32>; 2],
}

pub struct Program<'a> {
    input: &'a Input,
    generation: Generation,
    pub files: Vec<Candidate>,
    /// The last that covers an address holds.
    pub placements: Vec<Placement>,
    nodes: Vec<Node>,
    node_at: HashMap<(usize, u64), u32>,
}

impl<'a> Program<'a> {
    pub fn new(input: &'a Input, generation: Generation, files: Vec<(Option<u64>, Source)>) -> Self {
        let files = files.into_iter().map(|(id, source)| Candidate { id, source, read: OnceCell::new() }).collect();
        Self { input, generation, files, placements: Vec::new(), nodes: Vec::new(), node_at: HashMap::default() }
    }

    pub fn place(&mut self, marker: Marker) {
        self.placements.push(Placement { marker, file: self.files.iter().position(|file| file.id == Some(marker.id)) });
    }

    pub fn placement(&self, address: u64, time: i64) -> Option<&Placement> {
        let covers = |Marker { base, size, since, .. }: Marker| {
            since <= time && address.checked_sub(base).is_some_and(|offset| offset < size)
        };
        self.placements.iter().rfind(|placement| covers(placement.marker))
    }

    pub fn object(&self, file: usize) -> Option<&CodeObject> {
        let read = || {
            let object =
                CodeObject::parse(self.input.bytes(&self.files[file].source).map_err(|error| error.to_string())?)?;
            match object.chip.generation() == self.generation {
                true => Ok(object),
                false => Err(format!("it is for {}, and the trace is from another generation", object.chip_name)),
            }
        };
        self.files[file].read.get_or_init(read).as_ref().ok()
    }

    /// The code object at a GPU address, and the address within it.
    pub fn locate(&self, address: u64, time: i64) -> Option<(&CodeObject, u64)> {
        let placement = self.placement(address, time)?;
        Some((self.object(placement.file?)?, address - placement.marker.base))
    }

    pub fn report_unusable_files(&self, notices: &mut Notices) {
        for file in &self.files {
            if let Some(Err(reason)) = file.read.get() {
                notices.add_for(&file.source.path, "unusable-code-object", 1, || {
                    format!("This code object is left out: {reason}. Give the `.out` files of the same recording.")
                });
            }
        }
    }

    fn node(&mut self, file: usize, address: u64) -> Option<u32> {
        if let Some(&node) = self.node_at.get(&(file, address)) {
            return Some(node);
        }
        let object = self.object(file)?;
        let instruction = disassemble(object.chip, object.code_at(address)?)?;
        let successors = [Some(address + instruction.size as u64), branch_target(&instruction.text, address)];
        let step = Step::of(self.generation, &instruction.text);
        self.nodes.push(Node { file, address, step, successors, links: [None; 2] });
        self.node_at.insert((file, address), self.nodes.len() as u32 - 1);
        Some(self.nodes.len() as u32 - 1)
    }

    #[inline]
    fn follow(&mut self, line: u32, way: usize) -> Option<u32> {
        let from = &self.nodes[line as usize];
        if from.links[way].is_some() {
            return from.links[way];
        }
        let to = self.node(from.file, from.successors[way]?);
        self.nodes[line as usize].links[way] = to;
        to
    }

    /// Lists the functions that the waves ran, and makes each record's line a position in that listing.
    pub fn list(&self, waves: &mut [Wave]) -> Listing {
        let mut has_run = vec![false; self.nodes.len()];
        waves.iter().for_each(|wave| mark_lines(wave, &mut has_run));
        let mut run: BTreeMap<(u64, usize), Vec<u64>> = BTreeMap::new();
        for (node, _) in self.nodes.iter().zip(has_run).filter(|(_, has_run)| *has_run) {
            let placement = self.placements.iter().find(|placement| placement.file == Some(node.file));
            run.entry((placement.map_or(0, |placement| placement.marker.id), node.file))
                .or_default()
                .push(node.address);
        }
        let (mut listing, mut lines) = (Listing::default(), vec![Record::UNSTITCHED; self.nodes.len()]);
        for ((id, file), mut addresses) in run {
            let Some(object) = self.object(file) else { continue };
            let first = listing.lines.len();
            addresses.sort_unstable();
            list_object(&mut listing, id, object, &addresses);
            for (position, line) in listing.lines.iter().enumerate().skip(first) {
                self.node_at
                    .get(&(file, line.address))
                    .into_iter()
                    .for_each(|&node| lines[node as usize] = position as u32);
            }
            object.with_source_lines(|find| {
                (first..listing.lines.len()).for_each(|at| listing.set_source(at, find(listing.lines[at].address)));
            });
        }
        waves.iter_mut().for_each(|wave| renumber(wave, &lines));
        listing
    }
}

#[inline(never)]
fn mark_lines(wave: &Wave, has_run: &mut [bool]) {
    for record in &wave.records {
        has_run.get_mut(record.line as usize).into_iter().for_each(|has_run| *has_run = true);
    }
}

#[inline(never)]
fn renumber(wave: &mut Wave, lines: &[u32]) {
    for record in &mut wave.records {
        record.line = lines.get(record.line as usize).copied().unwrap_or(Record::UNSTITCHED);
    }
}

/// Adds each function that holds one of the addresses that ran, which are sorted.
fn list_object(listing: &mut Listing, id: u64, object: &CodeObject, run: &[u64]) {
    let start_of = |address: u64| object.function_at(address).map(|function| function.addresses.start);
    for run in run.chunk_by(|&a, &b| start_of(a) == start_of(b)) {
        let function = object.function_at(run[0]);
        listing.begin_function(function.map(|function| function.name.as_str()));
        let whole = function.map_or(0..0, |function| function.addresses.clone());
        let mut next =
            Some(if function.is_none() || run[0] == whole.start + PRELOAD_BYTES { run[0] } else { whole.start });
        while let Some(address) = next {
            let instruction = object.code_at(address).and_then(|code| disassemble(object.chip, code));
            let after = instruction.as_ref().map(|instruction| address + instruction.size as u64);
            // Data among the code can put a sweep out of step, and an address that ran puts it right.
            let next_run = run.get(run.partition_point(|&ran| ran <= address)).copied();
            next = after.filter(|after| whole.contains(after)).into_iter().chain(next_run).min();
            instruction
                .into_iter()
                .for_each(|found| listing.push(describe(object.chip.generation(), id, address, found.text)));
        }
        let is_padding =
            |text: &str| ["s_code_end", "s_nop 0", "v_illegal", "v_cndmask_b32_e32 v0, s0, v0, vcc"].contains(&text);
        while listing.lines.pop_if(|line| Some(&line.address) > run.last() && is_padding(&line.text)).is_some() {}
    }
}

impl Code for Program<'_> {
    fn line_at(&mut self, address: u64, time: i64) -> Option<u32> {
        let placement = self.placement(address, time)?;
        self.node(placement.file?, address - placement.marker.base)
    }

    #[inline]
    fn step(&self, line: u32) -> Step {
        self.nodes[line as usize].step
    }

    #[inline]
    fn next(&mut self, line: u32) -> Option<u32> {
        self.follow(line, 0)
    }

    #[inline]
    fn target(&mut self, line: u32) -> Option<u32> {
        self.follow(line, 1)
    }
}
