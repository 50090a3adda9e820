//! What an instruction means for an analysis, from its text alone, so that decoded folders are understood too.

use super::{Generation, Gfx9, Gfx12};
use crate::model::waves::{Line, Purpose, Queue};

pub fn branch_target(text: &str, address: u64) -> Option<u64> {
    let (mnemonic, distance) = text.split_once(' ')?;
    let words = distance.trim().parse::<i32>().ok().filter(|_| mnemonic.contains("branch"))? as i16;
    address.checked_add_signed(4 + 4 * i64::from(words))
}

/// A line that belongs to no function or source line yet.
pub fn describe(generation: Generation, code_object: u64, address: u64, text: String) -> Line {
    let mnemonic = text.split(' ').next().unwrap_or_default();
    let purpose = purpose(mnemonic);
    let is_flat = mnemonic.starts_with("flat_");
    let scalar_queue = if generation == Gfx12 { Queue::Scalar } else { Queue::Lds };
    let queue = match purpose {
        Purpose::VectorMemory => Some(vector_queue(generation, &text)),
        Purpose::Lds => Some(Queue::Lds),
        Purpose::ScalarMemory => Some(scalar_queue),
        _ => mnemonic.starts_with("s_sendmsg").then_some(scalar_queue),
    };
    let ends_flow = ["s_branch", "s_endpgm", "s_setpc", "s_set_pc", "s_rfe", "s_code_end"];
    Line {
        code_object,
        address,
        function: 0,
        source: None,
        purpose,
        target: branch_target(&text, address),
        falls_through: !ends_flow.iter().any(|prefix| mnemonic.starts_with(prefix)),
        joins: queue.map_or(0, |queue| 1 << queue as u8) | u8::from(is_flat) << Queue::Lds as u8,
        overtakes: is_flat || purpose == Purpose::ScalarMemory,
        waits: if purpose == Purpose::MemoryWait { waits(&text) } else { [None; Queue::COUNT] },
        text,
    }
}

fn purpose(mnemonic: &str) -> Purpose {
    let is = |prefixes: &str| prefixes.split(' ').any(|prefix| mnemonic.starts_with(prefix));
    match () {
        _ if mnemonic.contains("branch") || is("s_setpc s_swappc s_call") => Purpose::Branch,
        _ if is("v_mfma v_smfmac v_wmma v_swmmac") => Purpose::Matrix,
        _ if is("v_") => Purpose::Vector,
        _ if is("buffer_ tbuffer_ global_ scratch_ image_ flat_") => Purpose::VectorMemory,
        _ if is("ds_ lds_") => Purpose::Lds,
        _ if is("s_load s_store s_buffer s_atomic s_atc s_scratch s_dcache s_memtime s_memrealtime s_prefetch") => {
            Purpose::ScalarMemory
        }
        _ if is("s_barrier") => Purpose::Barrier,
        _ if is("s_wait_alu s_waitcnt_depctr s_wait_event s_delay_alu s_nop s_sleep s_sendmsg s_setprio s_trap") => {
            Purpose::Other
        }
        _ if is("s_endpgm s_clause s_code_end s_icache s_inst_prefetch s_set_inst s_ttrace s_sethalt") => {
            Purpose::Other
        }
        _ if is("s_wait") => Purpose::MemoryWait,
        _ if is("s_") => Purpose::Scalar,
        _ => Purpose::Other,
    }
}

fn vector_queue(generation: Generation, text: &str) -> Queue {
    let has = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
    let returns_nothing = has(&["_store", "_wb"]) || has(&["_atomic"]) && !has(&[" glc", "_RETURN"]);
    match generation {
        Gfx9 => Queue::Load,
        _ if returns_nothing => Queue::Store,
        Gfx12 if has(&["image_bvh"]) => Queue::RayTracing,
        Gfx12 if has(&["image_sample", "image_gather", "image_msaa"]) => Queue::Sample,
        _ => Queue::Load,
    }
}

fn waits(text: &str) -> [Option<u8>; Queue::COUNT] {
    let mut waits = [None; Queue::COUNT];
    let mut wait = |counter: &str, count: Option<u16>| {
        let queue = match counter {
            "vmcnt" | "loadcnt" => Queue::Load,
            "vscnt" | "storecnt" => Queue::Store,
            "lgkmcnt" | "dscnt" => Queue::Lds,
            "kmcnt" => Queue::Scalar,
            "samplecnt" => Queue::Sample,
            "bvhcnt" => Queue::RayTracing,
            _ => return,
        };
        waits[queue as usize] = count.map(|count| (count & 63) as u8);
    };
    let words: Vec<&str> = text.split(' ').collect();
    let immediate = words.last().and_then(|word| u16::from_str_radix(word.strip_prefix("0x")?, 16).ok());
    match words[0].split('_').skip(2).collect::<Vec<_>>()[..] {
        ["idle"] => return [Some(0); Queue::COUNT],
        [counter] => wait(counter, immediate),
        [high, low] => {
            [(high, 8), (low, 0)].into_iter().for_each(|(counter, at)| wait(counter, immediate.map(|both| both >> at)))
        }
        _ => {
            let counts = words.iter().filter_map(|word| word.strip_suffix(')')?.split_once('('));
            counts.for_each(|(counter, count)| wait(counter, count.parse().ok()));
        }
    }
    waits
}
