//! Ways to see what a run did.

mod check;
mod dump;
mod profile;
pub mod reproducer;
pub mod roundtrip;

pub use check::Check;
pub use dump::{Dump, DumpSettings};
use plica_ir::text::PrintFlags;
use plica_ir::{Ir, Op};
pub use profile::Profile;

/// The text of `op` as it would be in a file.
fn print(ir: &Ir, op: Op, flags: &PrintFlags) -> Vec<u8> {
    let mut text = Vec::new();
    op.write(ir, flags, &mut text).expect("writing to memory cannot fail");
    text
}

fn root(ir: &Ir, op: Op) -> Op {
    op.ancestors(ir).last().unwrap_or(op)
}
