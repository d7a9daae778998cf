fn main() -> std::process::ExitCode {
    querk::main(std::env::args_os()).into()
}
