//! A thread that has the system read the next batch's chunks while this batch is solved.

use std::ops::Range;
use std::sync::Arc;
use std::thread::JoinHandle;

use crossbeam::channel::{Sender, bounded};

use super::files::StoreFiles;
use crate::error::Result;
use crate::solve::sys::disk::{Advice, advise};
use crate::solve::sys::threads;

/// Linux reads ahead no more than its window at a time, and this is the usual least.
const STEP: u64 = 128 << 10;

/// The parts to read of the file of P-positions, and of the file of maxima.
type Request = [Vec<Range<u64>>; 2];

pub struct ReadAhead {
    running: Option<(Sender<Request>, JoinHandle<()>)>,
}

impl ReadAhead {
    /// With `drop_page_cache`, all that the system holds of the files is dropped before each request.
    pub fn start(files: &StoreFiles, drop_page_cache: bool) -> Result<Self> {
        let files = Arc::clone(&files.reopened);
        let (sender, requests) = bounded::<Request>(1);
        let thread = threads::builder().spawn(move || {
            for request in requests {
                for (file, extents) in files.iter().zip(request) {
                    if drop_page_cache {
                        let _ = file.sync_data();
                        advise(file, 0..0, Advice::DontNeed);
                    }
                    for extent in extents {
                        let steps = extent.clone().step_by(STEP as usize);
                        steps.for_each(|start| advise(file, start..extent.end.min(start + STEP), Advice::WillNeed));
                    }
                }
            }
        });
        Ok(Self { running: Some((sender, thread.map_err(threads::refused)?)) })
    }

    pub fn request(&self, request: Request) {
        if let Some((sender, _)) = &self.running {
            let _ = sender.send(request);
        }
    }
}

impl Drop for ReadAhead {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.running.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
