//! The `chomp` command.

mod cli;
mod units;

fn main() -> std::process::ExitCode {
    cli::run()
}
