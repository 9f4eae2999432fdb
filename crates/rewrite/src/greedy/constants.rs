//! Gathering constants: one op for each, at the start of the function.

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use plica_ir::{
    Attribute, Block, ConstantLike, InsertPoint, Ir, IsolatedFromAbove, Location, Op, OpName,
    Region, Type,
};

/// Keeps one op for each constant, at the start of its function. It remembers the ops that it has
/// [gathered](Self::gather), which must not be erased while it is in use.
pub struct ConstantPool {
    limit: Region,
    known: HashMap<(Block, OpName, Attribute, Type), Op>,
    /// The last block that had a constant, and where that went.
    last_move: Option<(Block, Block)>,
}

impl ConstantPool {
    /// No constant will leave `limit`.
    pub fn new(limit: Region) -> Self {
        Self { limit, known: HashMap::new(), last_move: None }
    }

    pub(super) fn clear(&mut self) {
        self.known.clear();
        self.last_move = None;
    }

    /// Moves a constant op to its place, or replaces it by the equal one that is there already.
    /// Returns whether it remains.
    ///
    /// A constant that now stands for several, or is in another block, loses its location, which
    /// would mislead a debugger.
    #[inline]
    pub fn gather(&mut self, ir: &mut Ir, op: Op) -> bool {
        let (Some(block), Some(&Some(value))) = (op.block(ir), op.properties(ir).first()) else {
            return true;
        };
        let (home, result) = (self.home(ir, block), op.result(ir, 0));
        match self.known.entry((home, op.kind(ir), value, result.ty(ir))) {
            Entry::Occupied(first) => {
                let first = *first.get();
                result.replace_uses(ir, first.result(ir, 0));
                op.erase(ir);
                first.set_location(ir, Location::UNKNOWN);
                return false;
            }
            Entry::Vacant(entry) => _ = entry.insert(op),
        }
        if block != home {
            op.move_to(ir, InsertPoint::Start(home));
            op.set_location(ir, Location::UNKNOWN);
        } else if op.previous(ir).is_some_and(|previous| !previous.has_trait::<ConstantLike>(ir)) {
            op.move_to(ir, InsertPoint::Start(home));
        }
        true
    }

    /// The block for the constants of `block`.
    #[inline]
    fn home(&mut self, ir: &Ir, block: Block) -> Block {
        if let Some((_, home)) = self.last_move.filter(|&(from, _)| from == block) {
            return home;
        }
        let mut region = block.region(ir);
        while region != self.limit
            && let owner = region.parent(ir)
            && !owner.might_have_trait::<IsolatedFromAbove>(ir)
            && let Some(outer) = owner.parent_region(ir)
        {
            region = outer;
        }
        let home = region.entry(ir).expect("the region holds a block");
        self.last_move = Some((block, home));
        home
    }
}
