//! Interprets a function of an MLIR file and prints its results.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    plica::Opt::new().interpreter_main()
}
