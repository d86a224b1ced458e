//! Lists the longest games among a table's P-positions, and the rectangles that have several winning first bites.
//!
//!     cargo run --release --example list_p_positions -- 12x12.chomp

use chompbase::{Notation, Table};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let table = Table::open(std::env::args().nth(1).ok_or("name a table")?)?;
    for found in table.p_positions() {
        let (position, plies) = found?;
        if let Some(plies) = plies.filter(|_| plies == table.info().p_plies_max) {
            println!("{position} lasts {plies} plies:\n{}", Notation::Picture.write(&position)?.replace('/', "\n"));
        }
    }
    for opening in table.openings()?.iter().filter(|opening| opening.bites.len() > 1) {
        println!("{}", serde_json::to_string(opening)?);
    }
    Ok(())
}
