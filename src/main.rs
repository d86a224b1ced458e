//! The `chomp` command.

fn main() -> std::process::ExitCode {
    chompbase::run_command_line()
}
