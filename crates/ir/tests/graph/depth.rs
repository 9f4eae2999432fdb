//! Nothing recurses on the depth of the IR.

use plica::builtin::Module;
use plica::*;

use crate::{create, new_ir};

const DEPTH: usize = 100_000;

/// Nests ops called `name`. Unless they are isolated, each level uses a value from the top.
fn nest(ir: &mut Ir, name: &str, depth: usize) -> Op {
    let module = Module::new(ir, Location::UNKNOWN);
    let mut block = module.block(ir);
    let value = create(ir, InsertPoint::End(block), "x.top", &[]).result(ir, 0);
    for _ in 0..depth {
        let operands = (block.body() == value.body()).then_some(value);
        create(ir, InsertPoint::End(block), "x.use", operands.as_slice());
        let op = ir.create(InsertPoint::End(block), &OpState::named(ir, name).with_regions(1));
        block = op.region(ir, 0).add_block(ir, []);
    }
    *module
}

#[test]
fn deep_ir_is_walked_cloned_verified_and_dropped() {
    for name in ["t.scope", "builtin.module"] {
        let mut ir = new_ir();
        let outermost = nest(&mut ir, name, DEPTH).region(&ir, 0).ops(&ir).last().unwrap();
        let copy = outermost.clone_to(&mut ir, InsertPoint::After(outermost), &mut Mapping::new());
        assert_eq!(copy.walk(&ir).count(), 2 * DEPTH - 1);
        assert_eq!(copy.walk_post_order(&ir).last(), Some(copy));
        assert!(copy.is_equivalent(&ir, outermost, Equivalence::default()));
        outermost.erase(&mut ir);
        copy.parent(&ir).unwrap().verify(&ir).unwrap();
    }
}

/// Counts opening braces, and keeps nothing.
struct Braces(usize);

impl std::io::Write for Braces {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0 += memchr::memchr_iter(b'{', bytes).count();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Indentation makes the text quadratic in the depth, so this goes less deep: still far more than
/// a thread's stack would hold.
#[test]
fn deep_ir_is_printed() {
    let depth = 5_000;
    for name in ["t.scope", "builtin.module"] {
        let (mut ir, mut braces) = (new_ir(), Braces(0));
        nest(&mut ir, name, depth).write(&ir, &Default::default(), &mut braces).unwrap();
        assert_eq!(braces.0, depth + 1);
    }
}
