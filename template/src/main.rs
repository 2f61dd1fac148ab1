mod leaf_drop;

fn main() -> std::process::ExitCode {
    lemon::main()
}
