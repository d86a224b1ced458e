//! What the ranks of a cluster run do together. `docs/cluster.md` explains it.
//!
//! In this folder a rank is one process of the job, as in MPI, and never a position's number.

pub(crate) mod deal;
#[cfg(test)]
pub(super) mod loopback;
mod member;
#[cfg(feature = "cluster")]
mod mpi;
mod network;
pub(super) mod parcel;
mod regroup;
mod steps;

pub use deal::Pace;
pub use member::Member;
pub use steps::{Cluster, Traffic};

use crate::error::Result;

/// Joins the job that started this process. Without one, it is a cluster of one rank.
pub fn join() -> Result<Cluster> {
    Cluster::new(connect()?)
}

#[cfg(feature = "cluster")]
fn connect() -> Result<Box<dyn network::Network>> {
    Ok(Box::new(mpi::Mpi::start()?))
}

#[cfg(not(feature = "cluster"))]
fn connect() -> Result<Box<dyn network::Network>> {
    Err(crate::error::Error::BadOption(
        "this build has no MPI. For --cluster, install an MPI and libclang (on Debian: libopenmpi-dev and \
         libclang-dev), and then, in the source, run `cargo install --path . --features mpi`"
            .to_owned(),
    ))
}
