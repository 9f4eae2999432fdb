//! The parallel loops, which become nests of `scf.for`.

use plica_dialect::scf::{For, Forall, Parallel, Yield};
use plica_ir::{Block, Builder, InsertPoint, Value};
use plica_rewrite::conversion::{Converted, Converter};

use crate::lower::terminator;

/// Loops inside each other, of which the innermost is still empty and has no terminator.
struct Nest {
    results: Vec<Value>,
    counters: Vec<Value>,
    /// The carried values, as the innermost loop sees them.
    carried: Vec<Value>,
    innermost: Option<Block>,
}

impl Nest {
    fn build(b: &mut Builder, [lowers, uppers, steps]: [&[Value]; 3], inits: &[Value]) -> Self {
        let (results, counters) = Default::default();
        let mut nest = Self { results, counters, carried: inits.to_vec(), innermost: None };
        let types: Vec<_> = inits.iter().map(|init| init.ty(b)).collect();
        for ((&lower, &upper), &step) in lowers.iter().zip(uppers).zip(steps) {
            let b = &mut b.at(nest.point(b));
            let op = For::create(b, lower, upper, step, nest.carried, types.iter().copied());
            let (results, counter_type) = (op.outputs(b).collect(), lower.ty(b));
            match nest.innermost {
                Some(_) => _ = Yield::create(b, results),
                None => nest.results = results,
            }
            let arguments = [counter_type].into_iter().chain(types.iter().copied());
            nest.innermost = Some(op.body(b).add_block(b, arguments));
            nest.counters.push(op.counter(b));
            nest.carried = op.carried(b).collect();
        }
        nest
    }

    /// Where the body goes. Without any loop, that is the builder's own place.
    fn point(&self, b: &Builder) -> InsertPoint {
        self.innermost.map_or(b.point(), InsertPoint::End)
    }

    fn close(&self, b: &mut Builder, carried: Vec<Value>) {
        if let Some(block) = self.innermost {
            Yield::create(&mut b.at_end(block), carried);
        }
    }
}

pub fn lower_parallel(op: Parallel, c: &mut Converter) -> Converted {
    let [lowers, uppers, steps, inits] =
        [op.lowers(c), op.uppers(c), op.steps(c), op.inits(c)].map(|values| values.to_vec());
    let nest = Nest::build(c, [&lowers, &uppers, &steps], &inits);
    let (reduce, point) = (op.reduce(c), nest.point(c));
    op.body_block(c).inline_at(c, point, nest.counters.iter().copied());

    let mut combined = Vec::new();
    for (index, &so_far) in nest.carried.iter().enumerate() {
        let block = reduce.region(c, index).entry(c).expect("a reduction has a block");
        let (exit, value) = (terminator(c, block), reduce.operand(c, index));
        block.inline_at(c, InsertPoint::Before(*reduce), [so_far, value]);
        combined.push(exit.operand(c, 0));
        c.erase(exit);
    }
    c.erase(reduce);
    nest.close(c, combined);
    c.replace(op, nest.results);
    Ok(())
}

pub fn lower_forall(op: Forall, c: &mut Converter) -> Converted {
    if !op.shared(c).is_empty() {
        return Err("it has shared tensors, which must be made buffers first".into());
    }
    let [lowers, uppers, steps]: [Vec<Value>; 3] =
        op.bounds(c).map(|list| list.into_iter().map(|bound| bound.to_value(c)).collect());
    let nest = Nest::build(c, [&lowers, &uppers, &steps], &[]);
    let (body, point) = (op.body_block(c), nest.point(c));
    terminator(c, body).erase(c);
    body.inline_at(c, point, nest.counters.iter().copied());
    nest.close(c, Vec::new());
    c.erase(op);
    Ok(())
}
