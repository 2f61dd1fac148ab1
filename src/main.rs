//! The `lemon` command.

fn main() -> std::process::ExitCode {
    lemon::main()
}
