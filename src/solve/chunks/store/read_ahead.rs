//! A thread that has the system read the next batch's chunks while this batch is solved.

use std::fs::File;
use std::sync::Arc;
use std::thread::JoinHandle;

use crossbeam::channel::{Sender, bounded};

use super::checkpoint_format::Extent;
use super::layout::windows;
use crate::error::Result;
use crate::solve::run::{ByContent, Content, StoreFiles};
use crate::solve::sys::disk::{Advice, advise};
use crate::solve::sys::threads;

/// Linux reads ahead no more than its window at a time, and this is the usual least.
const STEP: u64 = 128 << 10;

/// The records to read.
type Request = ByContent<Vec<Extent>>;

pub struct ReadAhead {
    running: Option<(Sender<Request>, JoinHandle<()>)>,
}

fn serve(files: &ByContent<File>, request: &Request, drop_page_cache: bool) {
    for content in Content::ALL {
        let file = &files[content];
        if drop_page_cache {
            advise(file, 0..0, Advice::DontNeed);
        }
        for read in windows(request[content].iter().copied(), usize::MAX).into_iter().flat_map(|window| window.reads) {
            for start in read.clone().step_by(STEP as usize) {
                advise(file, start..read.end.min(start + STEP), Advice::WillNeed);
            }
        }
    }
}

impl ReadAhead {
    /// With `drop_page_cache`, each request first drops what the system holds of the files. What has changed is then
    /// only written, and goes with a later request.
    pub fn start(files: &StoreFiles, drop_page_cache: bool) -> Result<Self> {
        let files = Arc::clone(&files.reopened);
        let (sender, requests) = bounded::<Request>(1);
        let thread = threads::builder()
            .spawn(move || requests.iter().for_each(|request| serve(&files, &request, drop_page_cache)));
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
