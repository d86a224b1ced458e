//! State that a forked child must not share with its parent.

use std::sync::{Arc, Mutex};

/// A value that each process makes for itself, such as a pool of connections.
pub struct PerProcess<T> {
    make: fn() -> T,
    /// The value, and the id of the process that made it.
    made: Mutex<(u32, Arc<T>)>,
}

impl<T> PerProcess<T> {
    pub fn new(make: fn() -> T) -> Self {
        Self { make, made: Mutex::new((std::process::id(), Arc::new(make()))) }
    }

    pub fn get(&self) -> Arc<T> {
        let process = std::process::id();
        let mut made = self.made.lock().expect("no thread panicked");
        if made.0 != process {
            *made = (process, Arc::new((self.make)()));
        }
        Arc::clone(&made.1)
    }
}
