//! Reads MLIR, runs passes on it and writes it out.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    plica::Opt::new().main()
}
