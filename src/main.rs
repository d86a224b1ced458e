//! The `chomp` command.

mod allocator;

#[global_allocator]
static ALLOCATOR: allocator::ExitWhenExhausted = allocator::ExitWhenExhausted;

fn main() -> std::process::ExitCode {
    allocator::share_one_heap_if_limited();
    chompbase::run_command_line()
}
