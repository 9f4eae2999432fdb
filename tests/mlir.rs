//! Runs each `mlir/**/NAME.mlir` by its `// RUN:` lines, and compares the output with `NAME.snap`.
//!
//! `cargo test -p plica-tests arith/` runs one directory. With `INSTA_UPDATE=always` it writes the
//! snapshots, which are then to be read before they are committed.

fn main() {
    plica::testing::run_directory(plica::Opt::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/mlir"))
}
