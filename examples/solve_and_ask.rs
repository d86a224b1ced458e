//! Solves an arena with progress and a time limit, and plays its full bar out.
//!
//!     cargo run --release --example solve_and_ask -- 12x12

use std::time::{Duration, Instant};

use chompbase::{Arena, Error, Event, Remedy, SolveOptions, Table};

fn main() -> Result<(), Error> {
    let arena: Arena = std::env::args().nth(1).as_deref().unwrap_or("8x10").parse()?;
    let path = format!("{arena}.chomp");
    let options =
        SolveOptions::default().with_deadline(Instant::now() + Duration::from_secs(3600)).with_on_event(|event| {
            if let Event::Checkpointed(point) = event {
                eprintln!("saved at {point}");
            }
        });
    match chompbase::solve(arena, &path, &options) {
        Ok(summary) => println!("solved {arena} in {:.1?}", summary.elapsed),
        Err(error) if error.remedy() == Some(Remedy::Overwrite) => println!("{path} is there already"),
        Err(error) => return Err(error),
    }

    let (table, mut position) = (Table::open(&path)?, arena.full_bar());
    for bite in table.best_play(&position)? {
        let outcome = table.outcome(&position)?;
        println!("{position} is {outcome}; bite {bite}");
        position = position.after(bite).expect("a best bite is a cell of its position");
    }
    Ok(())
}
