//! Each vector step and each pass, against its portable twin or its definition.

use super::cpu::vectorised;
use super::grid::grid_space;
use super::portable::Portable;
use super::vector::{LANES, Vector};
use super::*;
use crate::index::Shapes;
use crate::solve::{SolveOptions, solve_in_memory};

fn cpus() -> impl Iterator<Item = Cpu> {
    Kernel::available().into_iter().filter_map(Cpu::new)
}

fn steps(vector: impl Vector, mut values: Vec<[u8; LANES]>, chosen: &[u64; 16], bound: u8) -> String {
    let unmarked: Vec<u64> = values.iter().map(|values| vector.unmarked(values)).collect();
    let largest = vector.largest_chosen(&values, chosen);
    vector.lower_chosen(&mut values, chosen, bound);
    vector.count_chosen(&mut values, &chosen.map(u64::reverse_bits));
    let least = vector.min(chosen[0] as u32, chosen[1] as u32);
    format!("{:?}", (unmarked, largest, values, vector.first_nonzero(chosen), least))
}

#[test]
fn every_vector_step_agrees_with_its_portable_twin() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..2000 {
        let (len, bound, zeros) = (random.usize(..=16), random.u8(..), random.usize(..=16));
        let mut value = || [random.u8(..), random.u8(..), 0, 0x7f, 0xfe, 0xff][random.usize(..6)];
        let values: Vec<[u8; LANES]> = (0..len).map(|_| std::array::from_fn(|_| value())).collect();
        let sparse = |word| if word < zeros { 0 } else { random.u64(..) & random.u64(..) & random.u64(..) };
        let chosen: [u64; 16] = std::array::from_fn(sparse);
        let expected = steps(Portable, values.clone(), &chosen, bound);
        for cpu in cpus() {
            let values = values.clone();
            assert_eq!(vectorised!(cpu, |vector| steps(vector, values, &chosen, bound)), expected);
        }
    }
}

#[test]
fn widening_gives_each_shape_the_value_of_itself_trimmed() {
    for (rows, from, to) in [(0, 0, 3), (1, 2, 200), (2, 0, 90), (5, 3, 11), (14, 2, 4)] {
        let shapes = Shapes::new(rows, to);
        let narrow: Vec<u16> = (0..shapes.count(rows, from) as u16).collect();
        let trimmed = |rank| shapes.rank(rows, shapes.unrank(rows, rank).map(|length| length.min(from))) as u16;
        let expected: Vec<u16> = (0..shapes.count(rows, to)).map(trimmed).collect();
        for cpu in cpus() {
            let mut space = Scratch::new(grid_space(expected.len() as u64)).unwrap();
            Grid::copied(space.get(), rows, from, &narrow, |value| value).widen_to(cpu, &shapes, to);
            assert_eq!(space.grid_values()[..expected.len()], expected);
        }
    }
}

#[test]
fn marks_take_the_least_and_offers_the_largest() {
    let mut random = fastrand::Rng::with_seed(9);
    for (len, cpu) in (0..70).flat_map(|len| cpus().map(move |cpu| (len, cpu))) {
        let values: Vec<u8> = (0..3 * len).map(|_| random.u8(..)).collect();
        let (ranks, marks): (Vec<u32>, Vec<u8>) = (0..len).map(|i| (3 * i + random.u32(..3), random.u8(..254))).unzip();
        let (mut marked, mut maxima, mut expected) = (values.clone(), marks.clone(), values.clone());
        mark(cpu, &mut marked, &ranks.iter().map(|rank| rank + 9).collect::<Vec<_>>(), 9, &marks);
        offer(cpu, &values, &ranks, &mut maxima);
        for (index, &rank) in ranks.iter().enumerate() {
            expected[rank as usize] = values[rank as usize].min(marks[index] + 1);
            assert_eq!(maxima[index], values[rank as usize].max(marks[index]));
        }
        assert_eq!(marked, expected);
    }
}

#[test]
fn every_kernel_solves_to_the_same_digest() {
    #[cfg(target_arch = "aarch64")]
    assert_eq!(Kernel::available(), [Kernel::Neon, Kernel::Portable]);
    for (arena, cut) in [("9x10", 5000), ("3x70", 1 << 20)] {
        let digest = |kernel| {
            let options = SolveOptions { kernel: Some(kernel), cut: Some(cut), ..SolveOptions::default() };
            solve_in_memory(arena.parse().unwrap(), &options).unwrap().info().digest
        };
        let expected = digest(Kernel::Portable);
        Kernel::available().into_iter().for_each(|kernel| assert_eq!(digest(kernel), expected, "{kernel:?}"));
    }
}
