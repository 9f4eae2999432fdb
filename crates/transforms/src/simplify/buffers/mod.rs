//! The passes on memory, and what they know of who can reach a buffer.

mod forward;
mod place;
mod shrink;
mod writes;

pub use forward::{AffineScalrep, ForwardStores};
use hashbrown::HashMap;
pub use place::{HoistBuffers, PlaceBuffers, SinkBuffers};
use plica_analysis::dependence::Element;
use plica_dialect::memref::{AtomicRmw, Copy, Dealloc, Dim, is_allocation};
use plica_ir::interfaces::EffectKind;
use plica_ir::{Block, Definition, Ir, Op, Value};
pub use shrink::ShrinkBuffers;
pub use writes::RemoveWrites;

/// How many elements or boxes are tracked at a time.
const MOST_TRACKED: usize = 32;
/// Blocks that are nested more deeply are left as they are.
const MOST_DEPTH: usize = 32;

/// An allocation that never escapes: it and its views are only read, written, measured and freed.
struct Private {
    allocation: Op,
    /// The ops that use it or a view of it, the views among them.
    users: Vec<Op>,
}

impl Private {
    fn of(ir: &Ir, allocation: Op) -> Option<Self> {
        is_allocation(ir, allocation).then_some(())?;
        let (mut users, mut pending) = (Vec::new(), vec![allocation.result(ir, 0)]);
        while let Some(buffer) = pending.pop() {
            for user in buffer.users(ir) {
                users.push(user);
                if let Some(element) = Element::of(ir, user) {
                    (element.stored != Some(buffer)).then_some(())?;
                } else if !(user.is::<Dealloc>(ir)
                    || user.is::<Copy>(ir)
                    || user.is::<Dim>(ir)
                    || user.is::<AtomicRmw>(ir))
                {
                    let is_view = |it: &Value| it.viewed(ir) == Some(buffer);
                    let is_simple = user.results(ir).len() == 1
                        && user.operands(ir).filter(|&it| it == buffer).count() == 1;
                    pending.push(user.results(ir).find(is_view).filter(|_| is_simple)?);
                }
            }
        }
        Some(Self { allocation, users })
    }

    fn all_in(ir: &Ir, function: Op) -> Vec<Self> {
        super::collect(ir, function, |op| Self::of(ir, op))
    }

    /// The users that free it, and the others.
    fn frees_and_others(&self, ir: &Ir) -> (Vec<Op>, Vec<Op>) {
        self.users.iter().partition(|user| user.is::<Dealloc>(ir))
    }
}

/// The first and the last op of `block` that are or hold one of `ops`, if all of those are in it.
fn span(ir: &Ir, block: Block, ops: &[Op]) -> Option<(Op, Op)> {
    let start = block.ancestor_of(ir, *ops.first()?)?;
    ops.iter().try_fold((start, start), |(first, last), &op| {
        let op = block.ancestor_of(ir, op)?;
        Some((
            if op.is_before(ir, first) { op } else { first },
            if last.is_before(ir, op) { op } else { last },
        ))
    })
}

/// The block, directly in an op of `block`, that holds all of `ops`.
fn inner_block(ir: &Ir, block: Block, ops: &[Op]) -> Option<Block> {
    let (owner, _) = span(ir, block, ops).filter(|(first, last)| first == last)?;
    owner
        .regions(ir)
        .filter_map(|region| region.only_block(ir))
        .find(|&inner| span(ir, inner, ops).is_some())
}

/// The blocks in `op` whose ops run in order.
fn ordered_blocks(ir: &Ir, op: Op) -> Vec<Block> {
    op.regions(ir)
        .filter(|it| op.info(ir).is_some() && !it.is_graph(ir))
        .flat_map(|it| it.blocks(ir))
        .collect()
}

/// Which buffers of one function may share memory.
struct Memory {
    function: Op,
    /// For each allocation, whether it is [`Private`].
    allocations: HashMap<Value, bool>,
}

/// Something that an op may do to a buffer, or with none to any that is not private.
struct Touch {
    op: Op,
    buffer: Option<Value>,
    reads: bool,
    writes: bool,
}

impl Memory {
    fn new(ir: &Ir, function: Op) -> Self {
        let entry =
            |op| is_allocation(ir, op).then(|| (op.result(ir, 0), Private::of(ir, op).is_some()));
        Self { function, allocations: super::collect(ir, function, entry).into_iter().collect() }
    }

    fn is_private(&self, root: Value) -> bool {
        self.allocations.get(&root) == Some(&true)
    }

    fn may_alias(&self, ir: &Ir, buffer: Value, other: Option<Value>) -> bool {
        let a = buffer.underlying_buffer(ir);
        let Some(b) = other.map(|it| it.underlying_buffer(ir)) else { return !self.is_private(a) };
        let is_argument = |root: Value| matches!(root.definition(ir), Definition::Argument(block, _) if block.is_entry(ir) && block.parent(ir) == self.function);
        let is_apart = |new: Value, old: Value| {
            self.is_private(new)
                || self.allocations.contains_key(&new)
                    && (self.allocations.contains_key(&old) || is_argument(old))
        };
        a == b || !is_apart(a, b) && !is_apart(b, a)
    }
}

/// What `statement` and the ops in it do to memory.
fn touches(ir: &Ir, statement: Op) -> Vec<Touch> {
    let mut touches = Vec::new();
    if statement.has_trait::<plica_ir::NoEffects>(ir) && !statement.has_regions(ir) {
        return touches;
    }
    for op in statement.walk(ir) {
        let anything = |buffer| Touch { op, buffer, reads: true, writes: true };
        let Some(effects) = op.effects(ir) else {
            touches.push(anything(None));
            touches.extend(
                op.operands(ir)
                    .filter(|it| it.ty(ir).as_memref(ir).is_some())
                    .map(|it| anything(Some(it))),
            );
            continue;
        };
        for effect in effects {
            let reads = effect.kind == EffectKind::Read;
            match effect.kind {
                EffectKind::Allocate => {}
                // An assertion ends the program, and a reallocation reads what it frees.
                _ if effect.on.is_none()
                    || effect.kind == EffectKind::Free && !op.is::<Dealloc>(ir) =>
                {
                    touches.push(anything(effect.on))
                }
                _ => touches.push(Touch { op, buffer: effect.on, reads, writes: !reads }),
            }
        }
        // An atomic update may order this thread's other accesses with those of another.
        if op.is::<AtomicRmw>(ir) || op.is::<plica_dialect::memref::GenericAtomicRmw>(ir) {
            touches.push(anything(None));
        }
    }
    touches
}

/// Whether different subscripts of `buffer` are sure to name different memory.
fn is_injective(ir: &Ir, buffer: Value) -> bool {
    buffer.ty(ir).as_memref(ir).is_some_and(|ty| ty.layout.is_none())
}
