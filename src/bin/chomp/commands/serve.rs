//! `chomp serve`.

use std::io::Write;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use chompbase::text::Bytes;

use crate::exit::{Context, Failure, say};
use crate::input::tables::TableArgs;
use crate::serve::Origin;
use crate::signals::stop_on_signals;
use crate::style::Style;

/// Serve the web explorer and a JSON API
///
/// With no table, it solves 14x14 first. /api/openapi.json describes the routes.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp serve
  chomp serve -t tables/ --bind 0.0.0.0:8080      let other machines connect")]
pub struct Args {
    #[command(flatten)]
    tables: TableArgs,

    /// The address and port to listen on; a port alone means 127.0.0.1, and port 0 picks a free port
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    bind: String,

    /// Let pages from this site, such as https://example.org, read the API; '*' is every site; may be repeated
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    allow_origin: Vec<Origin>,
}

/// The arena that is served when no table is named. It solves at once, and has bars with two winning first bites.
const DEFAULT_ARENA: &str = "14x14";

impl Args {
    pub fn run(mut self, out: &mut impl Write, style: Style) -> Result<(), Failure> {
        // A mapped file that is truncated would kill the server.
        self.tables.no_mmap = true;
        let port = self.bind.trim().trim_start_matches(':').parse::<u16>();
        let address = port.map_or_else(|_| self.bind.trim().to_owned(), |port| format!("127.0.0.1:{port}"));
        let listener = TcpListener::bind(&address).map_err(|error| match error.kind() {
            std::io::ErrorKind::InvalidInput => {
                Failure::Usage(format!("{address:?} is no address; write one such as 127.0.0.1:8080"))
            }
            _ => Failure::Listen(address.clone(), error),
        })?;
        let default: Vec<PathBuf> =
            self.tables.named(&[])?.is_empty().then(|| DEFAULT_ARENA.into()).into_iter().collect();
        self.tables.each(&default)?;
        let (resolver, stop) = (self.tables.resolver(&default)?, stop_on_signals());
        let mut faults = resolver.tables().faults();
        if resolver.tables().listed().next().is_none()
            && let Some(fault) = faults.next()
        {
            return Err(fault.into());
        }
        faults.for_each(|fault| say(format_args!("chomp: left out {fault}")));
        let address = listener.local_addr().map_err(|error| Failure::Listen(address, error))?;
        writeln!(out, "Serving http://{address}/ until Ctrl-C, from:")?;
        for (path, info) in resolver.tables().listed() {
            writeln!(out, "  {} ({}, {}, {})", path.display(), info.arena, info.kind, Bytes(info.bytes as f64))?;
        }
        out.flush()?;
        let served = crate::serve::run(listener, resolver, self.allow_origin, style, stop);
        Ok(served.trying("serve on", Path::new(&address.to_string()))?)
    }
}
