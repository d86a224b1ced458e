//! Several processes solving one arena over MPI. `docs/cluster.md` explains it.
//!
//! MPI calls a process's number its rank, and so do messages to the user. In the code a rank is always a position's.

mod collective;
mod coordinator;
mod exchange;
#[cfg(test)]
pub(super) mod loopback;
#[cfg(feature = "cluster")]
mod mpi;
mod network;
mod parcel;
mod parts;
mod resume;
mod rounds;

pub use coordinator::Cluster;

use crate::error::Result;

/// Joins the job that started this process. Without one, it is a cluster of one process.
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
         libclang-dev), and then, in the source, run `cargo install --path . --features mpi --locked`"
            .to_owned(),
    ))
}
