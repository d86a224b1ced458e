//! Solving all that one position can become, by trying every bite. Nothing here is the solver's.

use crate::game::Position;
use crate::table::{Analysis, Move};

/// The plies of every position that fits inside one.
pub struct Subpositions {
    top: Position,
    /// By row and length: how many shapes from that row down start with a shorter one.
    before: Vec<Vec<usize>>,
    /// In the dictionary order of their rows, in which every bite leads backwards.
    plies: Vec<u16>,
}

fn before(top: &Position) -> Vec<Vec<usize>> {
    let mut before: Vec<Vec<usize>> = Vec::new();
    for &most in top.rows().iter().rev() {
        let mut counts = vec![0usize; most as usize + 2];
        for length in 1..counts.len() {
            let below = before.last().map_or(1, |below| below[length.min(below.len() - 1)]);
            counts[length] = counts[length - 1].saturating_add(below);
        }
        before.push(counts);
    }
    before.reverse();
    before
}

impl Subpositions {
    /// A bound on the bites that solving would try.
    pub fn cost(top: &Position) -> f64 {
        let cells = top.cells() as f64;
        if cells > f64::from(u16::MAX) {
            return f64::INFINITY;
        }
        before(top).first().map_or(0.0, |counts| counts[counts.len() - 1] as f64 * cells)
    }

    /// Solves them, and shows `visit` the row lengths and the plies of each but the empty one.
    pub fn solve<E>(top: &Position, mut visit: impl FnMut(&[u32], u32) -> Result<(), E>) -> Result<Self, E> {
        let (before, most) = (before(top), top.rows());
        let (mut lengths, mut plies) = (Vec::new(), vec![0u16]);
        while step(&mut lengths, most) {
            let (mut fastest_win, mut longest, mut height) = (u16::MAX, 0, lengths.len());
            for col in 0..lengths[0] {
                while lengths[height - 1] <= col {
                    height -= 1;
                }
                let mut child = plies.len();
                for row in (0..height).rev() {
                    child -= before[row][lengths[row] as usize] - before[row][col as usize];
                    fastest_win = fastest_win.min(if plies[child] % 2 == 1 { plies[child] } else { u16::MAX });
                    longest = longest.max(plies[child]);
                }
            }
            let own = 1 + if fastest_win < u16::MAX { fastest_win } else { longest };
            plies.push(own);
            visit(&lengths, own.into())?;
        }
        Ok(Self { top: top.clone(), before, plies })
    }

    pub fn covers(&self, position: &Position) -> bool {
        position.height() <= self.top.height()
            && position.rows().iter().zip(self.top.rows()).all(|(own, most)| own <= most)
    }

    /// Odd for a P-position.
    pub fn plies(&self, position: &Position) -> u32 {
        let rank: usize =
            position.rows().iter().zip(&self.before).map(|(&length, before)| before[length as usize]).sum();
        self.plies[rank].into()
    }

    /// Every bite of a position that it covers, with replies only if they are asked for.
    pub fn moves(&self, position: &Position, replies: bool) -> Vec<Move> {
        let mut moves = Vec::new();
        position.each_child(|bite, child| {
            let plies = self.plies(child) + 1;
            let wins = plies.is_multiple_of(2);
            let reply = (replies && !wins).then(|| Analysis::of(&self.moves(child, false), true).best).flatten();
            moves.push(Move { bite, wins, plies: Some(plies), reply });
        });
        moves
    }
}

/// Steps row lengths on to the next in dictionary order that fit in `most`, if there are any.
fn step(lengths: &mut Vec<u32>, most: &[u32]) -> bool {
    if lengths.len() < most.len() {
        lengths.push(1);
        return true;
    }
    while let Some(length) = lengths.pop() {
        if length < most[lengths.len()] && lengths.last().is_none_or(|&above| length < above) {
            lengths.push(length + 1);
            return true;
        }
    }
    false
}
