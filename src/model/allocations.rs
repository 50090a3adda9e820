//! The allocations and releases of a framework's memory allocator.

use super::{Mark, Part};
use foldhash::HashMap;

const BYTES_PER_MIB: f64 = (1 << 20) as f64;

columns! {
    /// In order of time, once the part is imported.
    Allocations of Allocation {
        time: i64,
        track: u32,
        /// Nothing for the CPU.
        device: Option<i32>,
        /// Negative for a release.
        bytes: i64,
        address: Option<u64>,
        /// The device's totals after this event. Old files have neither, and a CPU reserves nothing.
        allocated: Option<i64>,
        reserved: Option<i64>,
    }
}

pub fn memory_device_name(device: Option<i32>) -> String {
    device.map_or("CPU".into(), |device| format!("GPU {device}"))
}

impl Part {
    /// Sorts the allocations, and adds their totals as counters, which the timeline draws.
    pub fn finish_allocations(&mut self) {
        if self.allocations.is_empty() {
            return;
        }
        let mut order: Vec<u32> = (0..self.allocations.len() as u32).collect();
        order.sort_by_key(|&row| self.allocations.time[row as usize]);
        self.allocations.keep(&order);
        self.number_allocations_as_kernels();

        let Self { allocations, marks, strings, .. } = self;
        let mut growth: HashMap<Option<i32>, i64> = HashMap::default();
        let mut names = HashMap::default();
        for event in allocations.iter() {
            let grown = growth.entry(event.device).or_default();
            *grown = grown.saturating_add(event.bytes);
            let in_use = event.allocated.map_or(("growth", *grown), |bytes| ("allocated", bytes));
            let reserved = event.reserved.map(|bytes| ("reserved", bytes));
            for (what, bytes) in [in_use].into_iter().chain(reserved) {
                let new_name = || strings.intern(&format!("{} {what}, MiB", memory_device_name(event.device)));
                let name = *names.entry((event.device, what)).or_insert_with(new_name);
                marks.push(Mark { time: event.time, name, value: bytes as f64 / BYTES_PER_MIB });
            }
        }
    }

    /// On AMD, the allocator and the kernels can give one GPU different numbers.
    fn number_allocations_as_kernels(&mut self) {
        let only_number = |numbers: &[Option<i32>]| {
            let mut known = numbers.iter().flatten();
            known.next().copied().filter(|first| known.all(|other| other == first))
        };
        if let (Some(number), Some(_)) = (only_number(&self.activities.device), only_number(&self.allocations.device)) {
            for device in self.allocations.device.iter_mut().flatten() {
                *device = number;
            }
        }
    }
}
