fn main() -> std::process::ExitCode {
    querk::clspv::main(std::env::args_os()).into()
}
