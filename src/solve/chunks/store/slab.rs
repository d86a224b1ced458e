//! The cache's memory: one mapping, handed out in buffers.
//!
//! Chunks of every size come and go on every thread. A general allocator's gaps would then take over
//! a fifth of the budget, but a slab cannot grow.
#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use memmap2::{MmapOptions, MmapRaw, UncheckedAdvice};
use offset_allocator::{Allocation, Allocator};
use rayon::prelude::*;

/// Buffers are whole cache lines, so that no two threads share one.
const LINE: usize = 64;

pub struct Slab {
    memory: MmapRaw,
    /// The allocator counts in units of this many bytes, in 32 bits.
    unit: usize,
    allocator: Mutex<Allocator>,
    /// No buffer has started past this byte.
    reached: AtomicUsize,
}

impl Slab {
    /// A slab for up to this many buffers at once, or `None` if the system refuses the address space.
    pub fn new(bytes: u64, buffers: usize) -> Option<Arc<Self>> {
        let bytes = usize::try_from(bytes).ok()?;
        let unit = (bytes >> 31).next_power_of_two().max(LINE);
        // Each buffer can have a gap beside it, and the allocator keeps a node for either.
        let nodes = u32::try_from(2 * buffers + 4).ok().filter(|&nodes| nodes < u32::MAX - 1)?;
        let memory: MmapRaw = MmapOptions::new().len(bytes.max(unit)).no_reserve_swap().map_anon().ok()?.into();
        let allocator = Allocator::with_max_allocs((bytes / unit).max(1) as u32, nodes).into();
        Some(Arc::new(Self { memory, unit, allocator, reached: AtomicUsize::new(0) }))
    }
}

impl Drop for Slab {
    /// Giving the pages back on one thread would be a third of a run's serial time.
    fn drop(&mut self) {
        const STEP: usize = 4 << 20;
        let starts = (0..(*self.reached.get_mut()).min(self.memory.len())).into_par_iter().step_by(STEP);
        starts.for_each(|start| {
            let len = STEP.min(self.memory.len() - start);
            // SAFETY: this zeroes the pages. Every buffer holds the slab, so none is left to see that.
            let _ = unsafe { self.memory.unchecked_advise_range(UncheckedAdvice::DontNeed, start, len) };
        });
    }
}

enum Home {
    Slab { slab: Arc<Slab>, allocation: Allocation, start: NonNull<u32>, words: usize },
    Heap(Box<[u32]>),
}

/// Memory for one list. The default is empty.
pub struct Buffer(Home);

// SAFETY: a buffer owns its memory alone, as a box does.
unsafe impl Send for Buffer {}
// SAFETY: through a shared buffer, its memory can only be read.
unsafe impl Sync for Buffer {}

impl Default for Buffer {
    fn default() -> Self {
        Self(Home::Heap(Box::default()))
    }
}

impl Buffer {
    /// At least this many bytes, of any content. They come from the heap if the slab has no gap for them.
    pub fn new(slab: Option<&Arc<Slab>>, bytes: usize) -> Self {
        let words = bytes.div_ceil(size_of::<u32>());
        let in_slab = |slab: &Arc<Slab>| {
            let units = u32::try_from(bytes.div_ceil(slab.unit)).ok().filter(|&units| units > 0)?;
            let allocation = slab.allocator.lock().ok()?.allocate(units)?;
            let offset = allocation.offset as usize * slab.unit;
            assert!(offset + words * size_of::<u32>() <= slab.memory.len());
            slab.reached.fetch_max(offset, Relaxed);
            let start = NonNull::new(slab.memory.as_mut_ptr().wrapping_add(offset).cast())?;
            Some(Home::Slab { slab: Arc::clone(slab), allocation, start, words })
        };
        Self(slab.and_then(in_slab).unwrap_or_else(|| Home::Heap(bytemuck::zeroed_slice_box(words))))
    }

    pub fn is_empty(&self) -> bool {
        self.get::<u32>().is_empty()
    }

    #[inline]
    pub fn get<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(match &self.0 {
            // SAFETY: the words lie in the mapping, which the `Arc` keeps alive, and start on a cache
            // line. Mapped memory is initialised. The allocator gives them to no other buffer.
            Home::Slab { start, words, .. } => unsafe { std::slice::from_raw_parts(start.as_ptr(), *words) },
            Home::Heap(words) => words,
        })
    }

    #[inline]
    pub fn get_mut<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(match &mut self.0 {
            // SAFETY: as in `get`, and the buffer is borrowed exclusively.
            Home::Slab { start, words, .. } => unsafe { std::slice::from_raw_parts_mut(start.as_ptr(), *words) },
            Home::Heap(words) => words,
        })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Home::Slab { slab, allocation, .. } = &self.0
            && let Ok(mut allocator) = slab.allocator.lock()
        {
            allocator.free(*allocation);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_never_overlap_even_when_the_slab_is_full() {
        let (slab, mut random) = (Slab::new(20_000, 40), fastrand::Rng::with_seed(3));
        let mut buffers: Vec<(u32, Buffer)> = Vec::new();
        let (mut in_slab, mut on_heap) = (0, 0);
        for stamp in 0..3000 {
            if buffers.len() == 40 {
                let (stamp, buffer) = buffers.swap_remove(random.usize(..40));
                assert!(buffer.get::<u32>().iter().all(|&word| word == stamp));
            }
            let bytes = random.usize(..1500);
            let mut buffer = Buffer::new(slab.as_ref(), bytes);
            assert_eq!(buffer.get::<u8>().len(), bytes.next_multiple_of(4));
            buffer.get_mut().fill(stamp);
            *if matches!(&buffer.0, Home::Heap(words) if !words.is_empty()) { &mut on_heap } else { &mut in_slab } += 1;
            buffers.push((stamp, buffer));
        }
        assert!(in_slab > 1000 && on_heap > 100, "{in_slab} {on_heap}");
    }
}
