//! Dense arrays with a value for each shape in a box, and the passes that run along them.

use std::marker::PhantomData;

use bytemuck::Pod;
use memmap2::MmapMut;
use rayon::prelude::*;

use super::cpu::{Cpu, vectorised};
use super::value::Value;
use super::vector::LANES;
use super::widenings::{VectorCopy, groups};
use crate::error::{Error, Result};
use crate::index::Shapes;

/// A value for each shape of up to `rows` rows and `width` columns, in rank order.
pub struct Grid<'a, V> {
    /// The values, between margins, so that passes need only whole vectors.
    padded: &'a mut [V],
    rows: u32,
    width: u32,
}

/// The space that a grid of this many values takes.
#[inline(always)]
pub fn grid_space(values: u64) -> usize {
    (values as usize).next_multiple_of(LANES) + 3 * LANES
}

/// Memory for grids. It is mapped, so that it starts on a cache line and is given back whole after a sweep.
pub struct Scratch<V>(MmapMut, PhantomData<V>);

impl<V: Pod> Scratch<V> {
    pub fn new(len: usize) -> Result<Self> {
        let memory = MmapMut::map_anon(len.max(1).saturating_mul(size_of::<V>()));
        Ok(Self(memory.map_err(|source| Error::Exhausted { resource: "memory", source })?, PhantomData))
    }

    /// Memory that will all be used. It is in huge pages if the system has them, and all threads share in faulting it in.
    pub fn in_huge_pages(len: usize) -> Result<Self> {
        const HUGE_PAGE: usize = 2 << 20;
        let mut scratch = Self::new(len)?;
        #[cfg(target_os = "linux")]
        let _ = scratch.0.advise(memmap2::Advice::HugePage);
        scratch.0.par_chunks_mut(HUGE_PAGE).for_each(|page| page[0] = std::hint::black_box(0));
        Ok(scratch)
    }

    pub fn get(&mut self) -> &mut [V] {
        bytemuck::cast_slice_mut(&mut self.0)
    }

    /// The values of the grid that was last made at the start of this memory.
    pub fn grid_values(&mut self) -> &mut [V] {
        &mut self.get()[LANES..]
    }
}

#[inline(always)]
fn zip_vectors<V: Value>(values: &mut [V], others: &[V], len: usize, pick: impl Fn(V, V) -> V) {
    let len = len.next_multiple_of(LANES);
    let (values, others) = (values[..len].as_chunks_mut::<LANES>().0, others[..len].as_chunks::<LANES>().0);
    for (values, others) in values.iter_mut().zip(others) {
        let (mut picked, others) = (*values, *others);
        for lane in 0..LANES {
            picked[lane] = pick(picked[lane], others[lane]);
        }
        *values = picked;
        // Keeps the compiler from vectorising across iterations, which would take gathers.
        std::hint::black_box(());
    }
}

#[inline(always)]
fn copy_vector<V: Value>(values: &mut [V], from: usize, to: usize) {
    let vector: [V; LANES] = *values[from..].first_chunk().expect("the grid is padded");
    values[to..][..LANES].copy_from_slice(&vector);
}

impl<'a, V: Value> Grid<'a, V> {
    /// The grid of a box with no width, whose one shape is empty.
    #[inline(always)]
    pub fn new(space: &'a mut [V], rows: u32, value: V) -> Self {
        space[1..][..LANES].fill(value);
        Self { padded: space, rows, width: 0 }
    }

    /// The values of a box, each as `change` makes it.
    pub fn copied(space: &'a mut [V], rows: u32, width: u32, values: &[V], change: impl Fn(V) -> V) -> Self {
        space[LANES..].iter_mut().zip(values).for_each(|(copy, &value)| *copy = change(value));
        Self { padded: space, rows, width }
    }

    /// The values, and the margin after them.
    #[inline(always)]
    pub fn values(&self) -> &[V] {
        &self.padded[LANES..]
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [V] {
        &mut self.padded[LANES..]
    }

    #[inline(always)]
    fn len(&self, shapes: &Shapes) -> usize {
        shapes.count(self.rows, self.width) as usize
    }

    /// Adds a column. Each new shape takes the value of what is left when that column is bitten off.
    #[inline(always)]
    pub(super) fn widen(&mut self, shapes: &Shapes) {
        for (from, to, len) in groups(shapes, self.rows, self.width) {
            if len <= LANES {
                copy_vector(self.values_mut(), from, to);
            } else {
                self.values_mut().copy_within(from..from + len, to);
            }
        }
        self.width += 1;
    }

    /// Adds a column by making these copies, and likewise to another grid of the same box, if there is one.
    #[inline(always)]
    pub(super) fn widen_with(&mut self, mut other: Option<&mut Self>, copies: &[VectorCopy]) {
        for &VectorCopy { from, to } in copies {
            copy_vector(self.values_mut(), from.into(), to.into());
            if let Some(other) = &mut other {
                copy_vector(other.values_mut(), from.into(), to.into());
            }
        }
        self.width += 1;
        if let Some(other) = other {
            other.width += 1;
        }
    }

    /// Adds columns until the grid is this wide.
    pub fn widen_to(&mut self, cpu: Cpu, shapes: &Shapes, width: u32) {
        vectorised!(cpu, |_vector| {
            while self.width < width {
                self.widen(shapes);
            }
        })
    }

    /// Combines each of `values` from `start` on with the grid's. An unmarked value must change nothing.
    ///
    /// The grid must have started unmarked, so that its margin is. The pass can then write whole cache lines.
    #[inline(always)]
    pub(super) fn lay_over(&mut self, shapes: &Shapes, values: &mut [V], start: usize, combine: impl Fn(V, V) -> V) {
        let len = self.len(shapes);
        self.values_mut()[len..][..LANES].fill(V::UNMARKED);
        let early = start % LANES;
        zip_vectors(&mut values[start - early..], &self.padded[LANES - early..], early + len, combine);
    }

    /// Raises each value to at least the defence that the matching one of `values` gives.
    #[inline(always)]
    pub(super) fn raise(&mut self, shapes: &Shapes, values: &[V], defence: impl Fn(V) -> V) {
        let len = self.len(shapes);
        zip_vectors(self.values_mut(), values, len, |own, other| own.max(defence(other)));
    }

    /// Adds a column, and then raises each value to the defence that the matching one of `values` gives.
    pub fn widen_and_raise(&mut self, cpu: Cpu, shapes: &Shapes, values: &[V], defence: impl Fn(V) -> V) {
        vectorised!(cpu, |_vector| {
            self.widen(shapes);
            self.raise(shapes, values, defence);
        })
    }
}
