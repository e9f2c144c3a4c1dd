//! The `ifcert` command.

// Diagrams are large tables that are read at random. This allocator gives them large pages, so fewer reads miss.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ifcert::run_command_line()
}
