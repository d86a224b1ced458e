//! What is decided before a run starts: the job, its sizes, its budget and the order of work.

pub mod budget;
pub mod job;
pub mod schedule;
pub mod sizes;
