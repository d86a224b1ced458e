//! The options and the progress of `chomp verify --rules --all`.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use chompbase::{
    Arena, Error, Event, Kind, Progress, RulesChecked, RulesOptions, Share, Table, check_rules, proof_files, system,
};

use crate::input::quantities::time;
use crate::output::progress::{Meter, percent, proof_activity, with_time_left};
use crate::watch::{Record, RecordFile, Snapshot};
use crate::{hold, signals};

#[derive(clap::Args)]
pub struct ProofArgs {
    /// Prove only who wins, which is much faster than the game lengths or Grundy values
    #[arg(long, requires = "all")]
    outcome_only: bool,

    /// Prove only the outcomes of one of N equal shares, from 1/N to N/N
    #[arg(long, value_name = "I/N", requires = "all")]
    pub share: Option<Share>,

    /// Save the proof and stop so as to end within this time, such as 8h or 90m
    #[arg(long, value_name = "TIME", value_parser = time, requires = "all")]
    pub time_limit: Option<Duration>,

    /// Say what the proof would take, and check nothing
    #[arg(long, requires = "all", conflicts_with_all = ["book", "recompute"])]
    pub dry_run: bool,
}

impl ProofArgs {
    pub fn add_to(&self, options: RulesOptions) -> RulesOptions {
        options.with_outcomes_only(self.outcome_only).with_share(self.share.unwrap_or_default())
    }

    /// What is checked of a table of this kind.
    pub fn kind(&self, of_table: Kind) -> Kind {
        if self.outcome_only { Kind::Outcomes } else { of_table }
    }
}

/// Proves a table under a meter, and keeps the record that `chomp status` reads. A signal stops it with its work saved.
pub fn prove(
    table: &Table,
    (arena, kind): (Arena, Kind),
    options: RulesOptions,
    quiet: bool,
) -> Result<RulesChecked, Error> {
    let (files, meter) = (proof_files(table, &options)?, Meter::new(quiet));
    let record: Arc<Mutex<Option<RecordFile>>> = Arc::default();
    let start = Snapshot { proof: true, ..Snapshot::new(arena, kind) };
    let listener = {
        let (files, meter, record, start) = (files.clone(), Arc::clone(&meter), Arc::clone(&record), start.clone());
        move |event: Event| {
            let mut record = record.lock().expect("no thread panicked");
            match &event {
                Event::Started => {
                    *record = RecordFile::create(&files);
                    record.iter_mut().for_each(|file| file.write(start.clone(), false));
                }
                Event::Resumed(saved) => meter.note(&format!("{}: resumed the proof of {arena}", percent(saved.done))),
                &Event::Progress(progress @ Progress { at, done, elapsed, .. }) => {
                    meter.show(done, || with_time_left(proof_activity(at.sweep), done, elapsed));
                    if let Some(file) = record.as_mut().filter(|file| file.is_due()) {
                        let memory_bytes = system::resident_memory();
                        file.write(Snapshot { memory_bytes, ..start.clone().at(progress) }, false);
                    }
                }
                Event::Notice(text) => meter.notify(text),
                _ => {}
            }
            hold::after(&event);
        }
    };
    let proved =
        check_rules(table, &options.with_on_event(listener).with_cancellation(signals::stop_on_signals()), |_| {});
    signals::restore_default();
    meter.clear();
    match record.lock().expect("no thread panicked").take() {
        // The record stays, to say where the checkpoint is.
        Some(mut file) if files.checkpoint_age().is_some() => file.write(start, true),
        Some(_) => Record::remove(files.output()),
        None => {}
    }
    proved
}
