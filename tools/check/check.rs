//! Checks a list of Chomp's P-positions, with nothing but the rules of the game.
//!
//!     rustc -O check.rs
//!     chomp export 10x42.chomp --only p --no-best | ./check 10 42
//!
//! A position is its row lengths. The player to move loses, which makes it a P-position, exactly if no bite leads to a
//! P-position. So by induction on the cells, a list is right if each position is either on it or one bite before a
//! position on it, and never both. The check takes two bits of memory for each position of the box.

use std::io::{stdin, BufRead};

/// `shorter[row][length]` counts the ways to fill the box from `row` down, with less than `length` in that row.
fn shorter_table(rows: usize, cols: usize) -> Option<Vec<Vec<usize>>> {
    let mut shorter = vec![vec![0usize; cols + 2]; rows];
    for row in (0..rows).rev() {
        for length in 0..=cols {
            let ways_below = if row + 1 < rows { shorter[row + 1][length + 1] } else { 1 };
            shorter[row][length + 1] = shorter[row][length].checked_add(ways_below)?;
        }
    }
    Some(shorter)
}

/// A position's number in dictionary order. The empty position has 0.
fn rank(shorter: &[Vec<usize>], position: &[usize]) -> usize {
    position.iter().zip(shorter).map(|(&length, shorter)| shorter[length]).sum()
}

fn has(bits: &[u8], rank: usize) -> bool {
    (bits[rank / 8] >> (rank % 8)) & 1 == 1
}

/// Marks each position that a bite in column `col` of the first of `rows` turns into the one with this rank.
/// That row had up to `longest` cells. The others, which are all as long as it is now, may have been cut too.
fn mark_parents(marks: &mut [u8], rows: &[Vec<usize>], col: usize, longest: usize, rank: usize) {
    let Some((shorter, below)) = rows.split_first() else { return };
    for length in col + 1..=longest {
        let parent = rank - shorter[col] + shorter[length];
        marks[parent / 8] |= 1 << (parent % 8);
        mark_parents(marks, below, col, length, parent);
    }
}

/// The position on a line of the CSV, if it is one of the box. The number of its cells follows it.
fn parse(line: &str, rows: usize, cols: usize) -> Option<Vec<usize>> {
    let mut numbers = line.split(',').map(|field| field.trim().trim_matches('"').parse::<usize>().ok());
    let position: Vec<usize> = (0..rows).map(|_| numbers.next()?).collect::<Option<_>>()?;
    let fits = (1..=cols).contains(&position[0]) && position.windows(2).all(|pair| pair[0] >= pair[1]);
    (fits && numbers.next()? == Some(position.iter().sum())).then_some(position)
}

fn check(rows: usize, cols: usize) -> Result<(), String> {
    let shorter = shorter_table(rows, cols).ok_or("the box has too many positions")?;
    let count = shorter[0][cols + 1];
    let bytes = count / 8 + 1;
    let mut bits = Vec::new();
    bits.try_reserve_exact(2 * bytes).map_err(|_| format!("the box needs {} bytes of memory", 2 * bytes))?;
    bits.resize(2 * bytes, 0u8);
    let (listed, marked) = bits.split_at_mut(bytes);

    for (number, line) in (1u64..).zip(stdin().lock().lines()) {
        let line = line.map_err(|error| format!("line {number}: {error}"))?;
        if line.trim().is_empty() || (number == 1 && line.contains("row_")) {
            continue;
        }
        let position =
            parse(&line, rows, cols).ok_or_else(|| format!("line {number} is no position of {rows}x{cols}"))?;
        let own = rank(&shorter, &position);
        if has(listed, own) {
            return Err(format!("line {number} repeats {position:?}"));
        }
        listed[own / 8] |= 1 << (own % 8);
        for (row, &col) in position.iter().enumerate() {
            let longest = if row == 0 { cols } else { position[row - 1] };
            let equal = position[row..].iter().take_while(|&&length| length == col).count();
            mark_parents(marked, &shorter[row..row + equal], col, longest, own);
        }
    }

    if let Some(wrong) = (1..count).find(|&rank| has(listed, rank) == has(marked, rank)) {
        let (mut position, mut left) = (Vec::new(), wrong);
        for shorter in &shorter {
            let length = shorter.partition_point(|&ways| ways <= left) - 1;
            position.push(length);
            left -= shorter[length];
        }
        let fault = if has(listed, wrong) { "is listed, but is not P" } else { "is P, but is not listed" };
        return Err(format!("{position:?} {fault}"));
    }

    let total: u64 = listed.iter().map(|byte| u64::from(byte.count_ones())).sum();
    println!("ok: these are exactly the {total} P-positions of {rows}x{cols}");
    println!("The full bar's winning bites, as (row,column) from 0:");
    for row in 0..rows {
        for col in 0..cols {
            let left: Vec<usize> = (0..rows).map(|other| if other < row { cols } else { col }).collect();
            if has(listed, rank(&shorter, &left)) {
                println!("({row},{col})");
            }
        }
    }
    Ok(())
}

fn main() {
    let sides: Vec<usize> = std::env::args().skip(1).map(|side| side.parse().unwrap_or(0)).collect();
    let (status, problem) = match sides[..] {
        [rows @ 1..=1000, cols @ 1..=100_000] => match check(rows, cols) {
            Ok(()) => return,
            Err(problem) => (1, problem),
        },
        _ => (2, "usage: check ROWS COLS < p.csv, with up to 1000 rows and 100000 columns".to_owned()),
    };
    eprintln!("check: {problem}");
    std::process::exit(status);
}
