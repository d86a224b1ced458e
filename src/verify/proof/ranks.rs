//! The positions of a box in dictionary order, and the bites between them. The solvers have their own.

use std::ops::Range;

use crate::game::{Arena, Position};

/// A position's rows always come with the empty ones, so there are as many as the box has.
pub struct Ranks {
    /// For each row and length, how many ways there are to fill the box from that row down with a shorter row there.
    /// A position's rank is the sum of these for its rows.
    shorter: Vec<Vec<u64>>,
    cols: u32,
}

/// The positions from which one bite leads to a given child. Its rows from the bitten one down to the last of the same
/// length can each have been longer, and the bitten one was.
#[derive(Clone, Copy)]
pub struct Parents {
    /// The child's rank.
    rank: u64,
    row: usize,
    end_row: usize,
    /// The length of those rows in the child, which is the bite's column.
    col: u32,
    /// The length of the row above them.
    longest: u32,
}

impl Ranks {
    pub fn new(arena: Arena) -> Self {
        let (mut shorter, mut below) = (Vec::new(), vec![1u64; arena.cols() as usize + 1]);
        for &longest in arena.full_bar().rows().iter().rev() {
            let mut sums = vec![0];
            (0..)
                .zip(&below)
                .for_each(|(length, ways)| sums.push(sums[sums.len() - 1] + if length <= longest { *ways } else { 0 }));
            below = sums[1..].to_vec();
            shorter.insert(0, sums);
        }
        Self { shorter, cols: arena.cols() }
    }

    /// The ranks of all positions but the empty one.
    pub fn all(&self) -> Range<u64> {
        1..self.shorter[0][self.cols as usize + 1]
    }

    pub fn of(&self, rows: &[u32]) -> u64 {
        rows.iter().zip(&self.shorter).map(|(&length, shorter)| shorter[length as usize]).sum()
    }

    pub fn position(&self, mut rank: u64) -> Position {
        let length = |shorter: &Vec<u64>| {
            let length = shorter.partition_point(|&ways| ways <= rank) - 1;
            rank -= shorter[length];
            length as u32
        };
        Position::from_sorted(self.shorter.iter().map(length).collect())
    }

    /// Calls `visit` with the rank that each bite leaves.
    #[inline]
    pub fn each_child(&self, rows: &[u32], rank: u64, mut visit: impl FnMut(u64)) {
        for col in 0..rows[0] {
            let mut child = rank;
            for (&length, shorter) in rows.iter().zip(&self.shorter).rev().filter(|&(&length, _)| length > col) {
                child -= shorter[length as usize] - shorter[col as usize];
                visit(child);
            }
        }
    }

    /// A position's parents, for each bite that can have left it.
    #[inline]
    pub fn parents_of(&self, rows: &[u32], rank: u64) -> impl Iterator<Item = Parents> {
        let (mut row, mut above) = (0, self.cols);
        rows.chunk_by(|a, b| a == b).map(move |equal| {
            let parents = Parents { rank, row, end_row: row + equal.len(), col: equal[0], longest: above };
            (row, above) = (parents.end_row, parents.col);
            parents
        })
    }

    /// How many they are.
    #[inline]
    pub fn count(&self, parents: Parents) -> u64 {
        let as_many_rows = &self.shorter[self.shorter.len() - (parents.end_row - parents.row)];
        as_many_rows[(parents.longest - parents.col) as usize + 1] - 1
    }

    /// Calls `visit` with each of their ranks that is in the range.
    pub fn each_of(&self, parents: Parents, range: &Range<u64>, visit: &mut impl FnMut(u64)) {
        let Parents { rank, row, end_row, col, longest } = parents;
        let shorter = &self.shorter[row][..longest as usize + 2];
        let (without_row, mut first) = (rank - shorter[col as usize], col + 1);
        if rank < range.start {
            // With a shorter row than this, no rows below it bring a position into the range.
            first = first.max(shorter[1..].partition_point(|&ways| ways <= range.start - without_row) as u32);
        }
        for length in (first..longest + 1).take_while(|&length| shorter[length as usize] < shorter[length as usize + 1])
        {
            let rank = without_row + shorter[length as usize];
            if rank >= range.end {
                return;
            } else if rank >= range.start {
                visit(rank);
            }
            if row + 1 < end_row {
                self.each_of(Parents { rank, row: row + 1, longest: length, ..parents }, range, visit);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::Bite;

    #[test]
    fn children_and_parents_are_those_of_the_game_in_any_range() {
        let mut random = fastrand::Rng::with_seed(1);
        for arena in ["1x1", "1x5", "2x7", "4x4", "5x3"].map(|text| text.parse::<Arena>().unwrap()) {
            let ranks = Ranks::new(arena);
            assert_eq!(Some(u128::from(ranks.all().end - 1)), arena.positions().exact());
            let rows = |rank| [ranks.position(rank).rows(), &[0; 5]].concat()[..arena.rows() as usize].to_vec();
            let children = |rank| {
                let bites = (0..arena.cols()).flat_map(|col| (0..arena.rows()).rev().map(move |row| Bite { row, col }));
                Vec::from_iter(
                    bites.filter_map(|bite| ranks.position(rank).after(bite)).map(|left| ranks.of(left.rows())),
                )
            };
            for rank in ranks.all() {
                assert!(ranks.of(&rows(rank)) == rank && rows(rank - 1) < rows(rank));
                let mut found = Vec::new();
                ranks.each_child(&rows(rank), rank, |child| found.push(child));
                assert_eq!(found, children(rank));

                let start = random.u64(ranks.all());
                for range in [ranks.all(), start..random.u64(start..=ranks.all().end)] {
                    let (mut found, own) = (Vec::new(), rows(rank));
                    let groups = || ranks.parents_of(&own, rank);
                    groups().for_each(|parents| ranks.each_of(parents, &range, &mut |parent| found.push(parent)));
                    found.sort();
                    assert_eq!(found, Vec::from_iter(range.clone().filter(|&parent| children(parent).contains(&rank))));
                    assert!(
                        range != ranks.all() || groups().map(|all| ranks.count(all)).sum::<u64>() == found.len() as u64
                    );
                }
            }
        }
    }
}
