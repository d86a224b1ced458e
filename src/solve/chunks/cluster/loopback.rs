//! A network of threads, on which tests can strain a cluster run without MPI.

use std::time::Duration;

use crossbeam::channel::{Receiver, Sender, unbounded};

use super::network::Network;

/// So small that nearly everything takes several messages.
const MESSAGE_BYTES: usize = 64;

pub struct Loopback {
    process: usize,
    to: Vec<Sender<Vec<u8>>>,
    from: Vec<Receiver<Vec<u8>>>,
}

impl Loopback {
    pub fn of(processes: usize) -> Vec<Self> {
        let mut all: Vec<Self> =
            (0..processes).map(|process| Self { process, to: Vec::new(), from: Vec::new() }).collect();
        for (from, to) in (0..processes).flat_map(|from| (0..processes).map(move |to| (from, to))) {
            let (sender, receiver) = unbounded();
            all[from].to.push(sender);
            all[to].from.push(receiver);
        }
        all
    }
}

impl Network for Loopback {
    fn process(&self) -> usize {
        self.process
    }

    fn processes(&self) -> usize {
        self.to.len()
    }

    fn host(&self) -> String {
        format!("node{}", self.process)
    }

    fn message_bytes(&self) -> usize {
        MESSAGE_BYTES
    }

    fn gather(&self, mine: &[u8], lens: &[usize], mut all: &mut [u8]) {
        assert!(all.len() <= MESSAGE_BYTES.max(16 * self.processes()));
        (0..self.processes()).for_each(|to| self.send(to, mine));
        for (from, &len) in lens.iter().enumerate() {
            self.receive(from, all.split_off_mut(..len).unwrap());
        }
    }

    fn swap(&self, mut mine: &[u8], lens: &[usize], mut theirs: &mut [u8], their_lens: &[usize]) {
        for (to, &len) in lens.iter().enumerate().filter(|&(_, &len)| len > 0) {
            self.send(to, mine.split_off(..len).unwrap());
        }
        for (from, &len) in their_lens.iter().enumerate().filter(|&(_, &len)| len > 0) {
            self.receive(from, theirs.split_off_mut(..len).unwrap());
        }
    }

    fn send(&self, to: usize, bytes: &[u8]) {
        assert!(bytes.len() <= MESSAGE_BYTES);
        self.to[to].send(bytes.to_vec()).expect("that process has left, so a real job would hang");
    }

    fn receive(&self, from: usize, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.from[from].recv_timeout(Duration::from_secs(120)).expect("a real job would hang"));
    }
}
