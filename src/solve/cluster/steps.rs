//! Steps that all ranks take together, with messages of any length, and which no failure can make hang.
//!
//! Each step starts with a roll call. A rank that fails answers the next roll call with its failure,
//! whichever step the others have reached, and so they all leave at once.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::network::Network;
use crate::error::{Error, Result};
use crate::solve::sys::stop::StopRequested;

/// What a rank answers to a roll call: the step that it has reached, or why it is leaving.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Here,
    Any,
    All,
    Maximum,
    ToFirst,
    Stopped,
    Failed,
}

/// What a rank has spent on the others.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    /// The length of what it has given and been given. MPI may pass some of it on, too.
    pub bytes: u64,
    /// The time in roll calls, which last until the slowest rank comes.
    pub waiting: Duration,
    /// The time in messages.
    pub exchanging: Duration,
}

pub struct Cluster {
    network: Box<dyn Network>,
    /// By rank.
    hosts: Vec<String>,
    /// Whether the last roll call told every rank to leave.
    is_leaving: AtomicBool,
    traffic: Mutex<Traffic>,
}

impl Cluster {
    pub fn new(network: Box<dyn Network>) -> Result<Self> {
        let (is_leaving, traffic) = Default::default();
        let mut cluster = Self { hosts: vec![String::new(); network.ranks()], network, is_leaving, traffic };
        cluster.hosts = cluster.all_text(&cluster.network.host())?;
        cluster.together(|| cluster.check_maximum())?;
        cluster.traffic = Mutex::default();
        Ok(cluster)
    }

    /// An MPI that compared numbers wrongly would give wrong plies, and only in the largest arenas.
    fn check_maximum(&self) -> Result<()> {
        let numbers = |rank: usize| {
            let mut random = fastrand::Rng::with_seed(rank as u64);
            // Long enough for any vector loop, and its remainder.
            (0..301).map(move |_| random.u16(..))
        };
        for (width, shift) in [(1, 8), (2, 0)] {
            let bytes = |number: u16| if width == 1 { vec![number as u8] } else { number.to_ne_bytes().to_vec() };
            let mut most: Vec<u16> = numbers(0).collect();
            for rank in 1..self.ranks() {
                most.iter_mut().zip(numbers(rank)).for_each(|(most, theirs)| *most = theirs.max(*most));
            }
            let mut found: Vec<u8> = numbers(self.rank()).flat_map(|number| bytes(number >> shift)).collect();
            self.maximum(&mut found, width)?;
            if !found.into_iter().eq(most.into_iter().flat_map(|number| bytes(number >> shift))) {
                return Err(Error::BadOption("MPI_MAX gives wrong results; use another MPI".to_owned()));
            }
        }
        Ok(())
    }

    pub fn rank(&self) -> usize {
        self.network.rank()
    }

    pub fn ranks(&self) -> usize {
        self.hosts.len()
    }

    pub fn host(&self, rank: usize) -> &str {
        &self.hosts[rank]
    }

    pub fn traffic(&self) -> Traffic {
        *self.traffic.lock().expect("no thread panicked")
    }

    pub fn blame(&self, rank: usize, problem: impl Into<String>) -> Error {
        Error::Rank { rank, host: self.hosts[rank].clone(), problem: problem.into() }
    }

    pub fn out_of_step(&self, rank: usize) -> Error {
        self.blame(rank, "it is out of step with the others; check that every node runs the same build of chomp")
    }

    /// Runs `work` on every rank, and fails on all if it fails on any. Every other step must be inside one of these.
    pub fn together<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.is_leaving.store(false, Relaxed);
        let error = match work() {
            Ok(done) => return self.meet().map(|()| done),
            Err(error) if self.is_leaving.load(Relaxed) => return Err(error),
            Err(error) => error,
        };
        let is_stop = matches!(error, Error::Stopped { .. });
        let heard = self.answer(if is_stop { Answer::Stopped } else { Answer::Failed }, 0, &error.to_string());
        // Another rank's failure matters more than a stop.
        Err(heard.err().filter(|heard| is_stop && !matches!(heard, Error::Stopped { .. })).unwrap_or(error))
    }

    /// Waits until every rank has come this far.
    pub fn meet(&self) -> Result<()> {
        self.roll_call(Answer::Here, 0).map(drop)
    }

    /// Whether this is so on any rank.
    pub fn any(&self, is_so: bool) -> Result<bool> {
        Ok(self.roll_call(Answer::Any, is_so.into())?.contains(&1))
    }

    /// Every rank's bytes.
    pub fn all(&self, mine: &[u8]) -> Result<Vec<Vec<u8>>> {
        let lens = self.roll_call(Answer::All, mine.len())?;
        Ok(self.exchange(lens.iter().sum(), || self.gather(mine, &lens)))
    }

    pub fn all_text(&self, mine: &str) -> Result<Vec<String>> {
        Ok(self.all(mine.as_bytes())?.iter().map(|text| String::from_utf8_lossy(text).into_owned()).collect())
    }

    pub fn all_numbers<const N: usize>(&self, mine: [u64; N]) -> Result<Vec<[u64; N]>> {
        let numbers = |(rank, bytes): (usize, Vec<u8>)| {
            let numbers: &[[u8; 8]; N] = bytes.as_chunks().0.try_into().map_err(|_| self.out_of_step(rank))?;
            Ok(numbers.map(u64::from_le_bytes))
        };
        self.all(mine.map(u64::to_le_bytes).as_flattened())?.into_iter().enumerate().map(numbers).collect()
    }

    /// Raises each number to the largest that any rank has in its place. They take one or two bytes each.
    pub fn maximum(&self, numbers: &mut [u8], width: usize) -> Result<()> {
        let lens = self.roll_call(Answer::Maximum, numbers.len())?;
        if let Some(rank) = lens.iter().position(|&len| len != lens[0]) {
            return Err(self.out_of_step(rank));
        }
        self.exchange(numbers.len(), || {
            for piece in numbers.chunks_mut(self.network.message_bytes()) {
                // MPICH 4.0 takes unsigned maxima wrongly. With the top bit flipped, signed order is the same order.
                if width == 1 {
                    let mine: Vec<i8> = piece.iter().map(|&number| number as i8 ^ i8::MIN).collect();
                    let mut most = vec![0; mine.len()];
                    self.network.narrow_maximum(&mine, &mut most);
                    piece.iter_mut().zip(most).for_each(|(number, most)| *number = (most ^ i8::MIN) as u8);
                } else {
                    let pairs = piece.as_chunks_mut().0;
                    let mine: Vec<i16> = pairs.iter().map(|&pair| i16::from_ne_bytes(pair) ^ i16::MIN).collect();
                    let mut most = vec![0; mine.len()];
                    self.network.wide_maximum(&mine, &mut most);
                    pairs.iter_mut().zip(most).for_each(|(pair, most)| *pair = (most ^ i16::MIN).to_ne_bytes());
                }
            }
        });
        Ok(())
    }

    /// Shows `take`, on rank 0 alone, each rank's bytes in turn.
    pub fn to_first(&self, mine: &[u8], mut take: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<()> {
        let (lens, most) = (self.roll_call(Answer::ToFirst, mine.len())?, self.network.message_bytes());
        if self.rank() > 0 {
            self.exchange(mine.len(), || mine.chunks(most).for_each(|piece| self.network.send(0, piece)));
            return Ok(());
        }
        let mut taken = take(0, mine);
        // After a failure the rest must still be received, or their senders would wait for ever.
        for (rank, &len) in lens.iter().enumerate().skip(1) {
            let mut bytes = vec![0; len];
            self.exchange(len, || bytes.chunks_mut(most).for_each(|piece| self.network.receive(rank, piece)));
            taken = taken.and_then(|()| take(rank, &bytes));
        }
        taken
    }

    /// Gives the number that each rank brings to this step.
    fn roll_call(&self, step: Answer, number: usize) -> Result<Vec<usize>> {
        self.answer(step, number, "")
    }

    fn answer(&self, answer: Answer, number: usize, problem: &str) -> Result<Vec<usize>> {
        let number = if answer == Answer::Failed { problem.len() } else { number };
        let mine = [answer as u64, number as u64].map(u64::to_le_bytes);
        let (started, mut all) = (Instant::now(), vec![[[0; 8]; 2]; self.ranks()]);
        let lens = vec![size_of_val(&mine); self.ranks()];
        self.network.gather(mine.as_flattened(), &lens, bytemuck::cast_slice_mut(&mut all));
        self.traffic.lock().expect("no thread panicked").waiting += started.elapsed();
        let all: Vec<[u64; 2]> = all.iter().map(|pair| pair.map(u64::from_le_bytes)).collect();
        let first = |answer: Answer| all.iter().position(|&[theirs, _]| theirs == answer as u64);
        let error = if let Some(rank) = first(Answer::Failed) {
            let len = |&[theirs, len]: &[u64; 2]| if theirs == Answer::Failed as u64 { len as usize } else { 0 };
            let lens: Vec<usize> = all.iter().map(len).collect();
            let problems = self.gather(&problem.as_bytes()[..lens[self.rank()]], &lens);
            self.blame(rank, String::from_utf8_lossy(&problems[rank]))
        } else if first(Answer::Stopped).is_some() {
            StopRequested.into()
        } else if let Some(rank) = all.iter().position(|&[theirs, _]| theirs != all[0][0]) {
            self.out_of_step(rank)
        } else {
            return Ok(all.iter().map(|&[_, number]| number as usize).collect());
        };
        self.is_leaving.store(true, Relaxed);
        Err(error)
    }

    fn gather(&self, mine: &[u8], lens: &[usize]) -> Vec<Vec<u8>> {
        let mut all: Vec<Vec<u8>> = lens.iter().map(|&len| Vec::with_capacity(len)).collect();
        loop {
            // The ranks that have more to give share a message evenly.
            let left: Vec<usize> = lens.iter().zip(&all).map(|(len, got)| len - got.len()).collect();
            let Some(most) = self.network.message_bytes().checked_div(left.iter().filter(|&&left| left > 0).count())
            else {
                return all;
            };
            let pieces: Vec<usize> = left.iter().map(|&left| left.min(most.max(1))).collect();
            let mut message = vec![0; pieces.iter().sum()];
            self.network.gather(&mine[all[self.rank()].len()..][..pieces[self.rank()]], &pieces, &mut message);
            let mut rest = &message[..];
            for (got, &len) in all.iter_mut().zip(&pieces) {
                got.extend_from_slice(rest.split_off(..len).expect("the message is their sum"));
            }
        }
    }

    fn exchange<T>(&self, bytes: usize, messages: impl FnOnce() -> T) -> T {
        let (started, result) = (Instant::now(), messages());
        let mut traffic = self.traffic.lock().expect("no thread panicked");
        traffic.bytes += bytes as u64;
        traffic.exchanging += started.elapsed();
        result
    }
}
