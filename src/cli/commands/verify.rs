//! `chomp verify`.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::cli::exit::{Failure, Status};
use crate::cli::input::book;
use crate::cli::input::resources::ResourceArgs;
use crate::cli::input::tables::{TableArgs, TableName, box_within};
use crate::cli::output::progress::Meter;
use crate::cli::signals;
use crate::error::{AfterStop, Error};
use crate::game::{Arena, Count};
use crate::report::{RulesOptions, check_rules, recompute};

/// Check a table: its checksums and digest, and on request its answers
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp verify 16x16.chomp                are these the bytes that were written?
  chomp verify 16x16.chomp --rules        do the answers follow from the moves?
  chomp verify 16x16.chomp --recompute    does another solve agree?
  chomp verify 16x16.chomp --arena 12x12  the digest that 12x12.chomp must have
  chomp verify 12x12.chomp --book csort-12x12.gz")]
pub struct Args {
    /// Tables, or directories of tables
    #[arg(value_name = "TABLE")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    tables: TableArgs,

    /// Check positions against the rules of the game: all of a small table, and a sample of a large one
    #[arg(long)]
    rules: bool,

    /// Check this many positions, half of them P [default: 2000, or all up to 11 million]
    #[arg(long, value_name = "N", requires = "rules", value_parser = clap::value_parser!(u64).range(1..))]
    sample: Option<u64>,

    /// Chooses the sample
    #[arg(long, value_name = "N", requires = "rules", default_value_t = 0)]
    seed: u64,

    /// Print the digest of this smaller box, which equals that of its own table
    #[arg(long, value_name = "ROWSxCOLS")]
    arena: Option<Arena>,

    /// Solve the arena again with another cut, and compare digests
    #[arg(long)]
    recompute: bool,

    /// Check each line of a Chocoholic book: plain, gzip or zstd, or - for standard input
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,

    /// Print one line of JSON for each table
    #[arg(long)]
    json: bool,

    #[command(flatten, next_help_heading = "With --recompute")]
    resources: ResourceArgs,
}

impl Args {
    pub fn run(mut self, out: &mut impl Write, status: &mut Status) -> Result<(), Failure> {
        // Mapped pages would count against --memory.
        self.tables.no_mmap |= self.recompute;
        let tables = self.tables.each(&self.paths)?;
        if self.book.is_some() && tables.len() > 1 {
            return Err(Failure::Usage("--book checks against one table; name only that one".to_owned()));
        }
        for named in tables {
            if signals::is_stop_requested() {
                return Err(Error::stopped(AfterStop::StartsAgain).into());
            }
            let path = named.name();
            let mut report = json!({"path": path.to_string_lossy(), "ok": true});
            let checked = self.check(&named, &mut |name, value, words| {
                report[name] = value;
                if !self.json {
                    writeln!(out, "{}: {words}", path.display())?;
                }
                Ok(out.flush()?)
            });
            match checked {
                Err(failure @ (Failure::Output(_) | Failure::Library(Error::Stopped { .. }))) => return Err(failure),
                Err(failure) => {
                    status.report(&failure);
                    (report["ok"], report["code"], report["error"]) =
                        (json!(false), json!(failure.code()), json!(failure.to_string()));
                }
                Ok(()) => {}
            }
            if self.json {
                writeln!(out, "{report}")?;
            }
        }
        Ok(())
    }

    /// Runs one step under a progress meter.
    fn metered<T>(&self, name: &str, step: impl FnOnce(&(dyn Fn(f64) + Sync)) -> T) -> T {
        let meter = Meter::new(self.quiet);
        let result = step(&|done| meter.show(done, || name.to_owned()));
        meter.clear();
        result
    }

    /// Runs each check that was asked for, and shows `passed` its JSON field and its words.
    fn check(
        &self,
        named: &TableName,
        passed: &mut dyn FnMut(&str, Value, String) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let table = self.tables.open(named)?;
        let info = table.info();
        box_within(&table, self.arena)?;
        self.metered("checksums and digest", |progress| table.verify(progress))?;
        // With --arena, the one digest in the text is the one that was asked for.
        let digest = if self.arena.is_none() { format!(", {}", info.digest) } else { String::new() };
        passed("digest", json!(info.digest.to_string()), format!("ok: every checksum, and the digest{digest}"))?;
        if let Some(arena) = self.arena {
            let digest = self.metered("the smaller box", |progress| table.digest_of(arena, progress))?;
            let value = json!({"rows": arena.rows(), "cols": arena.cols(), "digest": digest.to_string()});
            passed("arena", value, format!("its {arena} box has the digest {digest}"))?;
        }
        if self.rules {
            let mut options = RulesOptions::default();
            (options.sample, options.seed) = (self.sample, self.seed);
            let checked = self.metered("the rules", |progress| check_rules(&table, &options, progress))?;
            let [p, n, both] =
                [checked.p_positions, checked.n_positions, checked.p_positions + checked.n_positions].map(Count::from);
            let which = if checked.all {
                format!("all {both} positions")
            } else {
                format!("a sample of {both} positions with seed {}", self.seed)
            };
            let seed = (!checked.all).then_some(self.seed);
            let value = json!({"all": checked.all, "p_positions": checked.p_positions, "n_positions": checked.n_positions, "seed": seed});
            passed("rules", value, format!("ok: the rules hold for {which} ({p} P, {n} N)"))?;
        }
        if let Some(book) = &self.book {
            let checked = self.metered("the book", |progress| book::check(&table, book, progress))?;
            passed("book", checked.to_json(), checked.in_words())?;
            checked.verdict()?;
        }
        if self.recompute {
            let (mut options, meter) = (self.resources.solve_options(), Meter::new(self.quiet));
            options.kind = info.kind;
            signals::stop_run_on_signals(&mut options);
            meter.follow(info.arena, &mut options);
            let cut = recompute(&table, &options);
            signals::restore_default();
            meter.clear();
            let cut = cut?;
            passed(
                "recomputed",
                json!({"cut": cut}),
                format!("ok: a solve with cut {cut}, not {}, gives the same digest", info.cut),
            )?;
        }
        Ok(())
    }
}
