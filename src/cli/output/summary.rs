//! What `chomp solve` prints: a finished run's summary, or a dry run's estimate.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::describe::either;
use super::info::{self, fact};
use super::progress::duration;
use crate::game::{Arena, Style};
use crate::query::json;
use crate::solve::on_cluster::RankSummary;
use crate::solve::{Estimate, Summary};
use crate::table::Move;
use crate::units::{Bytes, counted};

/// A run that has written its table.
pub struct Solved<'a> {
    pub path: &'a Path,
    pub summary: Summary,
    /// Empty unless it ran on a cluster.
    pub ranks: Vec<RankSummary>,
    pub openings: Vec<Move>,
}

fn seconds(time: Duration) -> f64 {
    (time.as_secs_f64() * 1e3).round() / 1e3
}

fn rank_json(rank: &RankSummary) -> Value {
    json!({
        "host": rank.host,
        "threads": rank.threads,
        "peak_memory": rank.peak_memory,
        "peak_disk": rank.peak_disk,
        "bytes_read": rank.bytes_read,
        "bytes_written": rank.bytes_written,
        "bytes_exchanged": rank.traffic.bytes,
        "seconds_waiting": seconds(rank.traffic.waiting),
        "seconds_exchanging": seconds(rank.traffic.exchanging),
    })
}

fn write_ranks(out: &mut impl Write, ranks: &[RankSummary]) -> io::Result<()> {
    let most = |size: fn(&RankSummary) -> u64| Bytes(ranks.iter().map(size).max().unwrap_or(0) as f64);
    let waiting: Duration = ranks.iter().map(|rank| rank.traffic.waiting + rank.traffic.exchanging).sum();
    let (threads, waiting) = (ranks.iter().map(|rank| rank.threads).sum::<usize>(), waiting / ranks.len() as u32);
    let (count, threads) = (counted(ranks.len(), "rank"), counted(threads, "thread"));
    fact(out, "cluster", format_args!("{count} with {threads} in all; the figures above are rank 0's"))?;
    let (memory, disk) = (most(|rank| rank.peak_memory.unwrap_or(0)), most(|rank| rank.peak_disk));
    fact(out, "each rank", format_args!("up to {memory} of memory and {disk} of working store"))?;
    let (bytes, waiting) = (most(|rank| rank.traffic.bytes), duration(waiting.as_secs_f64()));
    fact(out, "network", format_args!("up to {bytes} a rank, and {waiting} of waiting on average"))
}

pub fn write_json(out: &mut impl Write, Solved { path, summary, ranks, openings }: &Solved) -> io::Result<()> {
    let mut line = json::info(path, &summary.info);
    let run = json!({
        "openings": openings.iter().map(|m| json::bite(m.bite)).collect::<Vec<_>>(),
        "seconds": seconds(summary.elapsed),
        "threads": summary.threads,
        "kernel": summary.kernel.name(),
        "resumed_from": summary.resumed_from.map(|at| json!({"sweep": at.sweep, "layer": at.layer})),
        "chunks_solved": summary.chunks_solved,
        "peak_memory": summary.peak_memory,
        "peak_disk": summary.peak_disk,
        "bytes_read": summary.bytes_read,
        "bytes_written": summary.bytes_written,
    });
    run.as_object().into_iter().flatten().for_each(|(name, value)| line[name] = value.clone());
    if !ranks.is_empty() {
        line["ranks"] = ranks.iter().map(rank_json).collect();
    }
    writeln!(out, "{line}")
}

pub fn write_text(out: &mut impl Write, solved: &Solved, style: Style) -> io::Result<()> {
    let Solved { path, summary, ranks, openings } = solved;
    info::write_text(out, path, &summary.info)?;
    let resumed = summary.resumed_from.map(|at| format!(", resumed from sweep {}, layer {}", at.sweep, at.layer));
    let (time, kernel) = (duration(summary.elapsed.as_secs_f64()), summary.kernel.name());
    fact(
        out,
        "time",
        format_args!("{time} on {} ({kernel}){}", counted(summary.threads, "thread"), resumed.unwrap_or_default()),
    )?;
    if let Some(peak) = summary.peak_memory {
        fact(out, "memory", format_args!("{} at the peak", Bytes(peak as f64)))?;
    }
    let [peak, read, written] =
        [summary.peak_disk, summary.bytes_read, summary.bytes_written].map(|bytes| Bytes(bytes as f64));
    fact(out, "disk", format_args!("{peak} at the peak, {read} read, {written} written"))?;
    if !ranks.is_empty() {
        write_ranks(out, ranks)?;
    }
    let bites = either(openings.iter().map(|m| m.bite), style);
    match openings[..] {
        [] => fact(out, "full bar", "the first player loses"),
        _ => fact(out, "full bar", format_args!("the first player wins by biting {bites}, as {}", style.legend())),
    }
}

/// On a cluster of this many ranks, the estimate is rank 0's.
pub fn write_estimate(
    out: &mut impl Write,
    arena: Arena,
    estimate: &Estimate,
    ranks: Option<usize>,
    json: bool,
) -> io::Result<()> {
    let store = estimate.disk_bytes - estimate.table_bytes;
    if json {
        let bytes = |size: f64| if size < 1e19 { json!(size as u64) } else { json!(size) };
        let mut line = json!({
            "rows": arena.rows(),
            "cols": arena.cols(),
            "positions": json::count(estimate.positions),
            "table_bytes": bytes(estimate.table_bytes),
            "disk_bytes": bytes(estimate.disk_bytes),
            "memory_bytes": bytes(estimate.memory_bytes),
            "least_memory_bytes": estimate.least_memory_bytes.map(bytes),
            "threads": estimate.threads,
            "seconds": estimate.seconds,
            "fits": estimate.refusal.is_none(),
            "refusal": estimate.refusal.as_ref().map(ToString::to_string),
        });
        if let Some(ranks) = ranks {
            (line["ranks"], line["rank_disk_bytes"]) = (ranks.into(), bytes(store));
        }
        return writeln!(out, "{line}");
    }
    fact(out, "arena", format_args!("{arena}, {}", counted(estimate.positions, "position")))?;
    fact(out, "table", format_args!("about {}", Bytes(estimate.table_bytes)))?;
    let (disk, each) = (Bytes(estimate.disk_bytes), if ranks.is_some() { " a rank" } else { "" });
    match ranks {
        Some(_) => {
            fact(out, "disk", format_args!("about {} a rank, and {disk} on rank 0 with the table", Bytes(store)))?
        }
        None => fact(out, "disk", format_args!("about {disk}, the table included"))?,
    }
    let least = estimate.least_memory_bytes.map(|least| format!("; --memory {}M is the least", least as u64 >> 20));
    fact(out, "memory", format_args!("about {}{each}{}", Bytes(estimate.memory_bytes), least.unwrap_or_default()))?;
    let (time, threads) = (duration(estimate.seconds), counted(estimate.threads, "thread"));
    let ranks = ranks.map(|ranks| format!("{} of ", counted(ranks, "rank"))).unwrap_or_default();
    fact(out, "time", format_args!("about {time} on {ranks}{threads}"))?;
    estimate.refusal.as_ref().map_or(Ok(()), |refusal| fact(out, "refused", refusal))
}
