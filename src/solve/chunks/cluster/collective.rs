//! Steps that all processes take together, with messages of any length, and which no failure can make hang.
//!
//! Each step starts with a roll call. A process that fails answers the next roll call with its failure,
//! whichever step the others have reached, and so they all leave at once.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use super::network::Network;
use crate::error::{Error, Result};
use crate::solve::Traffic;
use crate::solve::sys::stop::StopRequested;

/// What a process answers to a roll call: the step that it has reached, or why it is leaving.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Here,
    Most,
    All,
    Swap,
    ToLeader,
    Stopped,
    Failed,
}

pub struct Collective {
    network: Box<dyn Network>,
    /// By process.
    hosts: Vec<String>,
    /// Whether the last roll call told every process to leave.
    is_leaving: AtomicBool,
    traffic: Mutex<Traffic>,
}

impl Collective {
    pub fn new(network: Box<dyn Network>) -> Result<Self> {
        let (is_leaving, traffic) = Default::default();
        let mut collective = Self { hosts: vec![String::new(); network.processes()], network, is_leaving, traffic };
        collective.hosts = collective.all_text(&collective.network.host())?;
        collective.traffic = Mutex::default();
        Ok(collective)
    }

    pub fn process(&self) -> usize {
        self.network.process()
    }

    pub fn processes(&self) -> usize {
        self.hosts.len()
    }

    pub fn host(&self, process: usize) -> &str {
        &self.hosts[process]
    }

    pub fn traffic(&self) -> Traffic {
        *self.traffic.lock().expect("no thread panicked")
    }

    /// The error for a problem on another process.
    pub fn blame(&self, process: usize, problem: impl Into<String>) -> Error {
        Error::Rank { rank: process, host: self.hosts[process].clone(), problem: problem.into() }
    }

    /// The error for a process that has sent what the others do not expect.
    pub fn out_of_step(&self, process: usize) -> Error {
        self.blame(process, "it is out of step with the others; check that every node runs the same build of chomp")
    }

    /// Runs `work` on every process, and fails on all if it fails on any. Every other step must be inside one of these.
    pub fn together<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.is_leaving.store(false, Relaxed);
        let error = match work() {
            Ok(done) => return self.meet().map(|()| done),
            Err(error) if self.is_leaving.load(Relaxed) => return Err(error),
            Err(error) => error,
        };
        let is_stop = matches!(error, Error::Stopped { .. });
        let heard = self.answer(if is_stop { Answer::Stopped } else { Answer::Failed }, 0, &error.to_string());
        // Another process's failure matters more than a stop.
        Err(heard.err().filter(|heard| is_stop && !matches!(heard, Error::Stopped { .. })).unwrap_or(error))
    }

    /// Waits until every process has come this far.
    pub fn meet(&self) -> Result<()> {
        self.roll_call(Answer::Here, 0).map(drop)
    }

    /// The largest of all processes' numbers.
    pub fn most(&self, number: usize) -> Result<usize> {
        Ok(self.roll_call(Answer::Most, number)?.into_iter().fold(0, usize::max))
    }

    /// Every process's bytes.
    pub fn all(&self, mine: &[u8]) -> Result<Vec<Vec<u8>>> {
        let lens = self.roll_call(Answer::All, mine.len())?;
        Ok(self.exchange(lens.iter().sum(), || self.gather(mine, &lens)))
    }

    pub fn all_text(&self, mine: &str) -> Result<Vec<String>> {
        Ok(self.all(mine.as_bytes())?.iter().map(|text| String::from_utf8_lossy(text).into_owned()).collect())
    }

    pub fn all_numbers<const N: usize>(&self, mine: [u64; N]) -> Result<Vec<[u64; N]>> {
        let numbers = |(process, bytes): (usize, Vec<u8>)| {
            let numbers: &[[u8; 8]; N] = bytes.as_chunks().0.try_into().map_err(|_| self.out_of_step(process))?;
            Ok(numbers.map(u64::from_le_bytes))
        };
        self.all(mine.map(u64::to_le_bytes).as_flattened())?.into_iter().enumerate().map(numbers).collect()
    }

    /// Every process's list, of any length.
    pub fn all_lists(&self, mine: &[u32]) -> Result<Vec<Vec<u32>>> {
        Ok(self.all(bytemuck::cast_slice(mine))?.iter().map(|bytes| bytemuck::pod_collect_to_vec(bytes)).collect())
    }

    /// Gives each process its parcel, and gets each one's parcel for this process.
    pub fn swap(&self, parcels: &[Vec<u8>]) -> Result<Vec<Vec<u8>>> {
        let longest = self.roll_call(Answer::Swap, parcels.iter().map(Vec::len).fold(0, usize::max))?;
        let (longest, mut got) = (longest.into_iter().fold(0, usize::max), vec![Vec::new(); self.processes()]);
        if longest == 0 {
            return Ok(got);
        }
        let lens: Vec<u64> = parcels.iter().map(|parcel| parcel.len() as u64).collect();
        let (mut their_lens, each) = (lens.clone(), vec![size_of::<u64>(); self.processes()]);
        self.network.swap(bytemuck::cast_slice(&lens), &each, bytemuck::cast_slice_mut(&mut their_lens), &each);
        let moved = lens.iter().chain(&their_lens).sum::<u64>() - 2 * lens[self.process()];
        // MPI counts the places in a message in 32 bits.
        let most = self.network.message_bytes().min(i32::MAX as usize / self.processes());
        self.exchange(moved as usize, || {
            for start in (0..longest).step_by(most) {
                let piece = |&len: &u64| (len as usize).saturating_sub(start).min(most);
                let [pieces, their_pieces] = [&lens, &their_lens].map(|lens| Vec::from_iter(lens.iter().map(piece)));
                let mine = parcels.iter().zip(&pieces).map(|(parcel, &len)| &parcel[start.min(parcel.len())..][..len]);
                let mut theirs = vec![0; their_pieces.iter().sum()];
                self.network.swap(&mine.collect::<Vec<_>>().concat(), &pieces, &mut theirs, &their_pieces);
                append_pieces(&mut got, &theirs, &their_pieces);
            }
        });
        Ok(got)
    }

    /// Shows `take`, on the leader alone, each process's bytes in turn.
    pub fn to_leader(&self, mine: &[u8], mut take: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<()> {
        let (lens, most) = (self.roll_call(Answer::ToLeader, mine.len())?, self.network.message_bytes());
        if self.process() > 0 {
            self.exchange(mine.len(), || mine.chunks(most).for_each(|piece| self.network.send(0, piece)));
            return Ok(());
        }
        let mut taken = take(0, mine);
        // After a failure the rest must still be received, or their senders would wait for ever.
        for (process, &len) in lens.iter().enumerate().skip(1) {
            let mut bytes = vec![0; len];
            self.exchange(len, || bytes.chunks_mut(most).for_each(|piece| self.network.receive(process, piece)));
            taken = taken.and_then(|()| take(process, &bytes));
        }
        taken
    }

    /// Gives the number that each process brings to this step.
    fn roll_call(&self, step: Answer, number: usize) -> Result<Vec<usize>> {
        self.answer(step, number, "")
    }

    /// Answers a roll call, and fails if any process is leaving or has reached another step.
    fn answer(&self, answer: Answer, number: usize, problem: &str) -> Result<Vec<usize>> {
        let number = if answer == Answer::Failed { problem.len() } else { number };
        let mine = [answer as u64, number as u64].map(u64::to_le_bytes);
        let (started, mut all) = (Instant::now(), vec![[[0; 8]; 2]; self.processes()]);
        let lens = vec![size_of_val(&mine); self.processes()];
        self.network.gather(mine.as_flattened(), &lens, bytemuck::cast_slice_mut(&mut all));
        self.traffic.lock().expect("no thread panicked").waiting += started.elapsed();
        let all: Vec<[u64; 2]> = all.iter().map(|pair| pair.map(u64::from_le_bytes)).collect();
        let first = |answer: Answer| all.iter().position(|&[theirs, _]| theirs == answer as u64);
        let error = if let Some(process) = first(Answer::Failed) {
            let len = |&[theirs, len]: &[u64; 2]| if theirs == Answer::Failed as u64 { len as usize } else { 0 };
            let lens: Vec<usize> = all.iter().map(len).collect();
            let problems = self.gather(&problem.as_bytes()[..lens[self.process()]], &lens);
            self.blame(process, String::from_utf8_lossy(&problems[process]))
        } else if first(Answer::Stopped).is_some() {
            StopRequested.into()
        } else if let Some(process) = all.iter().position(|&[theirs, _]| theirs != all[0][0]) {
            self.out_of_step(process)
        } else {
            return Ok(all.iter().map(|&[_, number]| number as usize).collect());
        };
        self.is_leaving.store(true, Relaxed);
        Err(error)
    }

    /// Every process's bytes, which have these lengths, in as many messages as that takes.
    fn gather(&self, mine: &[u8], lens: &[usize]) -> Vec<Vec<u8>> {
        let mut all: Vec<Vec<u8>> = lens.iter().map(|&len| Vec::with_capacity(len)).collect();
        loop {
            // The processes that have more to give share a message evenly.
            let left: Vec<usize> = lens.iter().zip(&all).map(|(len, got)| len - got.len()).collect();
            let Some(most) = self.network.message_bytes().checked_div(left.iter().filter(|&&left| left > 0).count())
            else {
                return all;
            };
            let pieces: Vec<usize> = left.iter().map(|&left| left.min(most.max(1))).collect();
            let mut message = vec![0; pieces.iter().sum()];
            self.network.gather(&mine[all[self.process()].len()..][..pieces[self.process()]], &pieces, &mut message);
            append_pieces(&mut all, &message, &pieces);
        }
    }

    /// Counts some messages as traffic.
    fn exchange<T>(&self, bytes: usize, messages: impl FnOnce() -> T) -> T {
        let (started, result) = (Instant::now(), messages());
        let mut traffic = self.traffic.lock().expect("no thread panicked");
        traffic.bytes += bytes as u64;
        traffic.exchanging += started.elapsed();
        result
    }
}

/// Appends to each list its piece of a message, given the pieces' lengths.
fn append_pieces(lists: &mut [Vec<u8>], mut message: &[u8], lens: &[usize]) {
    for (list, &len) in lists.iter_mut().zip(lens) {
        list.extend_from_slice(message.split_off(..len).expect("the message is their sum"));
    }
}
