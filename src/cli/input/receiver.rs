//! What is done with the positions of a file.

use crate::cli::exit::Failure;
use crate::game::Position;

/// Takes a file's positions as they are read.
pub trait Receiver {
    /// Called before waiting for more input.
    fn idle(&mut self);

    /// Takes the position that starts on a line, or the reason that `text` is not one.
    fn receive(&mut self, line: u64, text: &str, position: Result<Position, Failure>) -> Result<(), Failure>;
}
