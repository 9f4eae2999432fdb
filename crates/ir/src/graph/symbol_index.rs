//! Finds a symbol in a block in constant time, with no table for the user to keep up to date.

use crate::{Attribute, Block, Ir, Op};

impl Op {
    /// The string in the op's `sym_name` attribute, if it defines a symbol.
    pub fn symbol_name(self, ir: &Ir) -> Option<Attribute> {
        self.attr(ir, "sym_name").filter(|name| name.as_bytes(ir).is_some())
    }
}

impl Block {
    /// The op in this block whose [`symbol_name`](Op::symbol_name) is `name`.
    pub fn symbol(self, ir: &Ir, name: Attribute) -> Option<Op> {
        let (_, body) = ir.block_in_body(self);
        let index = body.symbols.get_or_init(|| {
            let blocks = body.blocks.keys().map(|key| body.block(key));
            // Backwards, so that the first of two ops with one name wins.
            let ops = blocks.flat_map(|block| block.ops(ir).rev().map(move |op| (block, op)));
            let mut index = hashbrown::HashMap::with_capacity(body.inner_count as usize);
            index.extend(
                ops.filter_map(|(block, op)| Some(((block.key(), op.symbol_name(ir)?), op))),
            );
            Box::new(index)
        });
        let is_it = |op: &Op| {
            op.is_live(ir) && op.block(ir) == Some(self) && op.symbol_name(ir) == Some(name)
        };
        let indexed = *index.get(&(self.key(), name))?;
        Some(indexed).filter(is_it).or_else(|| self.ops(ir).find(is_it))
    }
}

impl Ir {
    /// Keeps the index complete after `op` got a new place or new attributes.
    #[inline]
    pub(crate) fn index_symbol(&mut self, op: Op) {
        if self.body_mut(op.body).symbols.get_mut().is_some()
            && let (Some(block), Some(name)) = (op.block(self), op.symbol_name(self))
            && let Some(index) = self.body_mut(op.body).symbols.get_mut()
        {
            index.insert((block.key(), name), op);
        }
    }
}
