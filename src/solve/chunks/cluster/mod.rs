//! Several processes solving one arena over MPI. `docs/cluster.md` explains it.
//!
//! MPI calls a process's number its rank, and so do messages to the user. In the code a rank is always a position's.

mod collective;
mod coordinator;
mod exchange;
#[cfg(test)]
pub mod loopback;
#[cfg(feature = "cluster")]
mod mpi;
mod network;
mod parcel;
mod parts;
mod resume;
mod rounds;

pub use coordinator::Cluster;

/// Joins the job that started this process. Without one, it is a cluster of one process.
#[cfg(feature = "cluster")]
pub fn join() -> crate::Result<Cluster> {
    Cluster::new(Box::new(mpi::Mpi::start()?))
}
