//! The `ifcert` command.

fn main() -> std::process::ExitCode {
    ifcert::run_command_line()
}
