//! The standard allocator, made to grow the memory in long strides.
//!
//! Left alone it grows by what each request lacks. A browser spends a fraction of a millisecond on every growth and
//! often collects garbage after it, which took a third of the time of reading a thread trace.

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::wasm32::memory_size;
use std::hint::black_box;

const PAGE_BYTES: usize = 64 << 10;
const SHORTEST_STRIDE_BYTES: usize = 16 << 20;
const LONGEST_STRIDE_BYTES: usize = 128 << 20;

#[global_allocator]
static HEAP: Striding = Striding;

struct Striding;

#[inline(always)]
fn striding(allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let pages = memory_size(0);
    let block = allocate();
    if memory_size(0) != pages {
        stride();
    }
    block
}

/// What is freed stays with the allocator, and costs no memory until it is written.
#[cold]
fn stride() {
    let bytes = (memory_size(0) / 2 * PAGE_BYTES).clamp(SHORTEST_STRIDE_BYTES, LONGEST_STRIDE_BYTES);
    let Ok(layout) = Layout::from_size_align(bytes, 1) else { return };
    // SAFETY: the size is not zero, and the block is freed once, with the layout that it was allocated with.
    unsafe {
        let block = black_box(System.alloc(layout));
        if !block.is_null() {
            System.dealloc(block, layout);
        }
    }
}

// SAFETY: every call goes to `System` unchanged, and its result comes back unchanged.
unsafe impl GlobalAlloc for Striding {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` asks for.
        striding(|| unsafe { System.alloc(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above, and the block came from `System`.
        striding(|| unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}
