fn main() -> std::process::ExitCode {
    tracedrop::cli::main()
}
