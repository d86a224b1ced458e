//! Any bytes as a table, with and without their checksums made valid.
#![no_main]

use chompbase::{Position, Table};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut sealed = bytes.to_vec();
    chompbase::internals::reseal(&mut sealed);
    for table in [bytes.to_vec(), sealed].into_iter().filter_map(|bytes| Table::from_bytes(bytes).ok()) {
        let _ = table.verify(|_| {});
        for rows in [&[1][..], &[4, 2, 2], &[2, 2, 2, 1], &[7, 7, 7, 7, 7], &[30, 2]] {
            let position = Position::new(rows).unwrap();
            if let Ok(analysis) = table.analyse(&position) {
                assert_eq!(table.outcome(&position).unwrap(), analysis.outcome);
            }
        }
    }
});
