//! What the benchmarks share.

use chompbase::Position;

/// Every position of 16x16 is equally likely: its outline is 16 steps left and 16 down, in any order.
pub fn random_position(random: &mut fastrand::Rng) -> Position {
    let mut is_down: [bool; 32] = std::array::from_fn(|step| step < 16);
    random.shuffle(&mut is_down);
    let downs = (0..).zip(is_down).filter(|&(_, down)| down).zip(0..);
    Position::new(downs.map(|((step, _), row)| 16 - (step - row)).collect::<Vec<u32>>())
        .expect("an outline never widens")
}
