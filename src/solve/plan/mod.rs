//! What is decided before a run starts: the job, its sizes, its budget and the order of work.

pub mod allotment;
pub mod budget;
pub mod disk_space;
pub mod domain;
pub mod footprint;
pub mod homes;
pub mod job;
pub mod order;
pub mod pace;
pub mod schedule;
pub mod sizes;
pub mod sweep;
pub mod traffic;
