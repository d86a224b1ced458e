//! What is decided before a run starts: the job, its budget and the order of work.

pub mod budget;
pub mod footprint;
pub mod homes;
pub mod job;
pub mod order;
pub mod schedule;
pub mod sweep;
pub mod traffic;
