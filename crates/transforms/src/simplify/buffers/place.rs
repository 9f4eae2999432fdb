//! `--sink-buffers`, `--hoist-buffers` and `--place-buffers`, which move private allocations.

use plica_analysis::dependence::ForLoop;
use plica_dialect::memref::{Alloc, Alloca, Dealloc, Dim};
use plica_ir::{Block, Builder, InsertPoint, Ir, Op, OpName};
use plica_rewrite::pass::{Anchor, Pass, PassContext, PassOption, PassResult};

use super::{MOST_DEPTH, Private, inner_block, span};
use crate::simplify::control::is_branch;

function_pass! {
    /// Moves a static allocation, and its free, into the side of a conditional that alone uses it.
    SinkBuffers, "sink-buffers", "Move allocations into the branch that uses them",
    |ir: &mut Ir, function| Private::all_in(ir, function).iter().for_each(|buffer| _ = sink(ir, buffer))
}

function_pass! {
    /// Moves a static allocation, and its free, out of the sequential loops that repeat it.
    HoistBuffers, "hoist-buffers", "Move allocations out of loops",
    |ir: &mut Ir, function| Private::all_in(ir, function).iter().for_each(|buffer| _ = hoist(ir, buffer))
}

/// Puts small buffers on the stack and large ones on the heap, allocates each just before its first
/// use, and frees it just after its last. A buffer that escapes stays as it is.
#[derive(Clone, Copy, Debug)]
pub struct PlaceBuffers {
    max_stack_bytes: usize,
}

impl Default for PlaceBuffers {
    fn default() -> Self {
        Self { max_stack_bytes: 4096 }
    }
}

impl Pass for PlaceBuffers {
    const NAME: &str = "place-buffers";
    const SUMMARY: &str = "Choose stack or heap, and place allocations and frees";
    const ANCHOR: Anchor = Anchor::Function;

    fn options(&mut self) -> Vec<PassOption<'_>> {
        vec![PassOption::new(
            "max-stack-bytes",
            "The most stack that a function's buffers get",
            &mut self.max_stack_bytes,
        )]
    }

    fn run(&self, function: Op, cx: &mut PassContext) -> PassResult {
        let mut room = self.max_stack_bytes as u64;
        for buffer in Private::all_in(cx, function) {
            place(cx, function, &buffer, &mut room);
        }
        Ok(())
    }
}

/// The life of a buffer that begins and ends in the only block of a region.
struct Life {
    block: Block,
    free: Option<Op>,
    uses: Vec<Op>,
}

impl Life {
    fn of(ir: &Ir, buffer: &Private) -> Option<Self> {
        let block =
            buffer.allocation.parent_region(ir).filter(|it| !it.is_graph(ir))?.only_block(ir)?;
        let (frees, uses) = buffer.frees_and_others(ir);
        let is_plain = |free: &Op| {
            free.block(ir) == Some(block) && free.operand(ir, 0) == buffer.allocation.result(ir, 0)
        };
        (frees.len() <= 1 && frees.iter().all(is_plain)).then(|| Self {
            block,
            free: frees.first().copied(),
            uses,
        })
    }

    fn move_around(&self, ir: &mut Ir, allocation: Op, (first, last): (Op, Op)) {
        allocation.move_to(ir, InsertPoint::Before(first));
        if let Some(free) = self.free {
            free.move_to(ir, InsertPoint::After(last));
        }
    }
}

fn sink(ir: &mut Ir, buffer: &Private) -> Option<()> {
    let life = Life::of(ir, buffer).filter(|_| buffer.allocation.operands(ir).is_empty())?;
    // A size that is an affine symbol would stop being one.
    life.uses.iter().all(|user| !user.is::<Dim>(ir)).then_some(())?;
    let inward = |&block: &Block| {
        inner_block(ir, block, &life.uses).filter(|it| is_branch(ir, it.parent(ir)))
    };
    let block = std::iter::successors(inward(&life.block), inward).take(MOST_DEPTH).last()?;
    life.move_around(ir, buffer.allocation, span(ir, block, &life.uses)?);
    Some(())
}

fn hoist(ir: &mut Ir, buffer: &Private) -> Option<()> {
    let life = Life::of(ir, buffer).filter(|_| buffer.allocation.operands(ir).is_empty())?;
    let is_loop = |op: &Op| ForLoop::of(ir, *op).is_some();
    let outermost = buffer.allocation.ancestors(ir).take(MOST_DEPTH).take_while(is_loop).last()?;
    life.move_around(ir, buffer.allocation, (outermost, outermost));
    Some(())
}

fn place(ir: &mut Ir, function: Op, buffer: &Private, room: &mut u64) -> Option<()> {
    let (mut life, mut allocation) = (Life::of(ir, buffer)?, buffer.allocation);
    let (ty, (first, last)) = (allocation.result(ir, 0).ty(ir), span(ir, life.block, &life.uses)?);
    ty.as_memref(ir).filter(|it| it.layout.is_none() && it.memory_space.is_none())?;
    let element = ty.element(ir);
    let width =
        element.int_or_index_width().or(element.bit_width())?.div_ceil(8).next_power_of_two();
    let bytes = ty.element_count(ir).and_then(|count| count.checked_mul(width.into()));
    // Lowered loops do not give back the stack, so only what runs once per call moves there.
    let may_stack = allocation.is::<Alloca>(ir) || allocation.parent(ir) == Some(function);
    let left = bytes.and_then(|bytes| room.checked_sub(bytes)).filter(|_| may_stack);
    *room = left.unwrap_or(*room);
    if left.is_some() != allocation.is::<Alloca>(ir) {
        let mut state = allocation.to_state(ir);
        state.name =
            if left.is_some() { OpName::of::<Alloca>(ir) } else { OpName::of::<Alloc>(ir) };
        allocation = Builder::before(ir, allocation).replace_with(allocation, state);
    }
    if left.is_some() {
        life.free.take().into_iter().for_each(|free| free.erase(ir));
    } else if life.free.is_none() {
        let value = allocation.result(ir, 0);
        life.free = Some(*Dealloc::create(&mut Builder::before(ir, last), value));
    }
    life.move_around(ir, allocation, (first, last));
    Some(())
}
