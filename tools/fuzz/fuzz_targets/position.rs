//! Any text as a position and as an arena. What is accepted must read back from how it is shown.
#![no_main]

use chompbase::{Arena, Position};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(position) = text.parse::<Position>() {
        assert!(position.bounding_box().covers(&position) && position.cells() >= position.width().into());
        assert_eq!(position.to_string().parse(), Ok(position));
    }
    if let Ok(arena) = text.parse::<Arena>() {
        assert_eq!(arena.to_string().parse(), Ok(arena));
    }
});
