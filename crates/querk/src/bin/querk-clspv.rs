#[global_allocator]
static HEAP: querk_heap::Heap = querk_heap::Heap;

fn main() -> std::process::ExitCode {
    querk::clspv::main(std::env::args_os())
}
