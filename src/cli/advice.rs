//! The library's errors, with their remedies put in terms of commands and flags.

use crate::error::Error;
use crate::game::{Arena, Notation};
use crate::index::{GrundyKeys, Keys, StripKeys};
use crate::remedy::Remedy;
use crate::table::Kind;

/// Any machine has the memory and the disk to solve this many positions, and takes minutes at most.
const SURELY_SOLVABLE: f64 = 1e10;

/// Advice on getting a table of an arena. It never names a command that would be refused.
pub fn how_to_solve(arena: Arena) -> String {
    if !Keys::can_index(arena) && StripKeys::can_index(arena) {
        format!("`chomp solve {arena} --no-plies --dry-run` says what a table of {arena} would take")
    } else if !Keys::can_index(arena) {
        format!("{arena} is past what `chomp solve` can index")
    } else if arena.positions().approximate() <= SURELY_SOLVABLE {
        format!("`chomp solve {arena}` writes a table of {arena}")
    } else {
        format!("`chomp solve {arena} --dry-run` says what a table of {arena} would take")
    }
}

/// As [`how_to_solve`], for a table of Grundy values.
pub fn how_to_find_grundy(arena: Arena) -> String {
    match GrundyKeys::can_index(arena) {
        true => format!("`chomp solve {arena} --grundy --dry-run` says what a table of its Grundy values would take"),
        false => format!("{arena} is past what `chomp solve --grundy` can index"),
    }
}

fn advice(error: &Error) -> Option<String> {
    let advice = match (error, error.remedy()) {
        (Error::Uncovered { position }, _) => return Some(how_to_solve(position.bounding_box())),
        (&Error::NeedsGrundy { arena }, _) => return Some(how_to_find_grundy(arena)),
        (_, remedy) => remedy?,
    };
    Some(match advice {
        Remedy::Overwrite => "replace it with --force, or choose another name with -o".to_owned(),
        Remedy::Memory { bytes } => format!("so it needs at least --memory {}M", bytes >> 20),
        Remedy::Disk { has_output: true, .. } => "make room, or use -o and --work-dir".to_owned(),
        Remedy::Disk { .. } => "make room, or use --work-dir".to_owned(),
        Remedy::OtherWorkDir => format!("{advice} with --work-dir"),
        Remedy::Solve { arena, .. } if matches!(error, Error::NeedsPlies { .. }) => {
            format!("solve {arena} again without --no-plies or --grundy, adding --force to replace a table")
        }
        Remedy::Solve { arena, kind: Kind::Grundy } => {
            format!("run `chomp solve {arena} --grundy`, and name {arena}.chomp")
        }
        Remedy::Solve { arena, .. } => format!("run `chomp solve {arena}`, and name {arena}.chomp"),
        Remedy::OutcomesOnly => "`chomp solve --no-plies` takes longer strips, without --cut or --cluster".to_owned(),
        Remedy::Notation(Notation::Chocoholic) => {
            "or, if these are Chocoholic's digits, add --notation chocoholic".to_owned()
        }
        Remedy::Notation(Notation::FlippedPicture) => "or add --poison bottom-left".to_owned(),
        Remedy::Notation(notation) => format!("or, for a {notation}, add --notation {notation}"),
    })
}

/// The message that a command gives for an error.
pub fn explained(error: &Error) -> String {
    advice(error).map_or_else(|| error.to_string(), |advice| format!("{}; {advice}", error.problem()))
}
