//! `scf.forall` and its terminator.

use plica_ir::constraint::{Index, RankedTensor};
use plica_ir::interfaces::Loop;
use plica_ir::text::{OpParser, OpPrinter, ParseResult, RegionStyle, Syntax};
use plica_ir::*;
use smallvec::{SmallVec, smallvec};

use super::parallel::extent;
use crate::mixed::{IndexList, Mixed, MixedList};
use crate::structured::*;

/// Runs its body on one thread for each point of a box of indices. The threads write their parts
/// of the shared tensors in the terminator, and those become the results.
#[op("scf.forall")]
#[traits(RecursiveEffects, AllocationScope, ImplicitTerminator<InParallel>)]
#[patterns(fold_constant_bounds, drop_unwritten_outputs, drop_short_dimensions)]
pub struct Forall {
    dynamic_lowers: Operands<Index>,
    dynamic_uppers: Operands<Index>,
    dynamic_steps: Operands<Index>,
    #[name("staticLowerBound")]
    static_lowers: Attr<DenseArray<i64>>,
    #[name("staticUpperBound")]
    static_uppers: Attr<DenseArray<i64>>,
    #[name("staticStep")]
    static_steps: Attr<DenseArray<i64>>,
    shared: Operands<RankedTensor>,
    /// Which processors each dimension is spread over.
    mapping: OptionalAttr<&[Attribute]>,
    outputs: Results,
    body: Region,
}

/// Ends the body of an `scf.forall`, and holds the ops that write to its shared tensors.
#[op("scf.forall.in_parallel", format = "$body attr-dict")]
#[traits(Pure, Terminator, HasParent<Forall>, GraphRegions, SingleBlock, NoTerminator, NoRegionArguments)]
pub struct InParallel {
    body: Region,
}

impl Forall {
    const LISTS: [IndexList; 3] = [
        IndexList(Self::DYNAMIC_LOWERS, Self::STATIC_LOWERS),
        IndexList(Self::DYNAMIC_UPPERS, Self::STATIC_UPPERS),
        IndexList(Self::DYNAMIC_STEPS, Self::STATIC_STEPS),
    ];

    /// The lower bounds, upper bounds and steps.
    pub fn bounds(self, ir: &Ir) -> [MixedList; 3] {
        Self::LISTS.map(|list| list.get(ir, *self))
    }

    /// How many counters there are.
    pub fn rank(self, ir: &Ir) -> usize {
        self.static_lowers(ir).len()
    }

    /// The block of the body, whose arguments are the counters and then the shared tensors.
    pub fn body_block(self, ir: &Ir) -> Block {
        block_of(ir, self.body(ir))
    }
}

impl Syntax for Forall {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        let (mut arguments, [lowers, uppers, steps]) = (parse_counters(p)?, Self::LISTS);
        if p.eat("in") {
            let rank = uppers.parse_between(p, "(", ")")?;
            p.set_attribute(Self::STATIC_LOWERS, DenseArray(smallvec![0_i64; rank]));
            p.set_attribute(Self::STATIC_STEPS, DenseArray(smallvec![1_i64; rank]));
        } else {
            for (keyword, list) in [("=", lowers), ("to", uppers), ("step", steps)] {
                p.expect(keyword)?;
                list.parse_between(p, "(", ")")?;
            }
        }
        arguments.extend(parse_carried(p, "shared_outs", Self::SHARED, Self::OUTPUTS)?);
        p.region(&arguments)?;
        p.attributes()
    }

    fn print(self, p: &mut OpPrinter) {
        let (ir, [lowers, uppers, steps]) = (p.ir(), Self::LISTS);
        let mut arguments = self.body_block(ir).arguments(ir);
        p.text(" (");
        p.values(arguments.by_ref().take(self.rank(ir)));
        if self.static_lowers(ir).iter().all(|&lower| lower == 0)
            && self.static_steps(ir).iter().all(|&step| step == 1)
        {
            uppers.print_between(p, *self, ") in (", ")");
        } else {
            for (open, list) in [(") = (", lowers), (" to (", uppers), (" step (", steps)] {
                list.print_between(p, *self, open, ")");
            }
        }
        print_bindings(p, " shared_outs", arguments, self.shared(ir));
        print_results_in_parentheses(p, *self);
        p.text(" ");
        let style = RegionStyle::NAMED_ARGUMENTS;
        p.region(
            self.body(ir),
            if self.outputs(ir).is_empty() { style } else { style.with_terminator() },
        );
        p.attributes(*self, &[Self::STATIC_LOWERS, Self::STATIC_UPPERS, Self::STATIC_STEPS]);
    }
}

impl Verify for Forall {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let (rank, shared) = (self.rank(ir), self.shared(ir).types());
        Self::LISTS.into_iter().try_for_each(|list| list.verify(ir, *self, rank))?;
        self.require(
            ir,
            shared.clone().eq(self.outputs(ir).types()),
            "needs a result like each shared tensor",
        )?;
        let arguments = require_block(ir, self.body(ir))?.arguments(ir).types();
        let fits = arguments.eq(std::iter::repeat_n(Type::INDEX, rank).chain(shared));
        self.require(
            ir,
            fits,
            "needs an index argument for each dimension, and then one like each shared tensor",
        )?;
        let mapping = self.mapping(ir).unwrap_or_default();
        let is_mapped = mapping.is_empty()
            || mapping.len() >= rank && mapping.iter().all(|attr| attr.is_from_dialect(ir));
        self.require(ir, is_mapped, "needs a dialect's attribute for each dimension in its mapping")
    }
}

impl Verify for InParallel {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        require_block(ir, self.body(ir)).map(drop)
    }
}

impl Loop for Forall {
    fn repeated_regions(&self, ir: &Ir) -> SmallVec<[Region; 2]> {
        smallvec![self.body(ir)]
    }
}

fn fold_constant_bounds(op: Forall, b: &mut Builder) -> Option<()> {
    let mut changed = None;
    for (list, old) in Forall::LISTS.into_iter().zip(op.bounds(b)) {
        let new: MixedList = old.iter().map(|bound| bound.folded(b, |_| true)).collect();
        if new != old {
            list.set(b, *op, &new);
            changed = Some(());
        }
    }
    changed
}

/// A shared tensor that the terminator does not touch comes out as it went in.
fn drop_unwritten_outputs(op: Forall, b: &mut Builder) -> Option<()> {
    let (block, rank, shared) = (op.body_block(b), op.rank(b), op.shared(b).to_vec());
    let terminator = terminator_of(b, block);
    let is_written =
        |argument: Value| argument.users(b).any(|user| terminator.is_ancestor_of(b, user));
    let stays: Vec<bool> = block.arguments(b).skip(rank).map(is_written).collect();
    stays.contains(&false).then_some(())?;
    for (index, &tensor) in shared.iter().enumerate().filter(|(index, _)| !stays[*index]) {
        block.argument(b, rank + index).replace_uses(b, tensor);
        op.result(b, index).replace_uses(b, tensor);
    }
    block.retain_arguments(b, |at| at < rank || stays[at - rank]);
    op.set_shared(
        b,
        shared.into_iter().zip(&stays).filter(|(_, stays)| **stays).map(|(tensor, _)| tensor),
    );
    op.retain_results(b, |index| stays[index]);
    Some(())
}

/// Removes a loop that never runs, and the counters that take only one value. A loop that is mapped
/// to processors keeps its shape, and one that writes tensors cannot be dissolved without them.
fn drop_short_dimensions(op: Forall, b: &mut Builder) -> Option<()> {
    let (bounds, block, rank) = (op.bounds(b), op.body_block(b), op.rank(b));
    let extents: Vec<_> =
        (0..rank).map(|at| extent(b, bounds.each_ref().map(|list| list[at]))).collect();
    let is_mapped = op.mapping(b).is_some_and(|mapping| !mapping.is_empty());
    if !is_mapped && extents.contains(&Some(0)) {
        b.replace(op, op.shared(b).to_vec());
        return Some(());
    }
    let (revision, is_single) = (b.revision(), |at: usize| extents.get(at) == Some(&Some(1)));
    for at in (0..rank).filter(|&at| is_single(at)) {
        if block.argument(b, at).is_used(b) {
            let lower = bounds[0][at].to_value(b);
            block.argument(b, at).replace_uses(b, lower);
        }
    }
    if !is_mapped && (0..rank).any(is_single) {
        block.retain_arguments(b, |at| !is_single(at));
        for (list, old) in Forall::LISTS.into_iter().zip(bounds) {
            let kept: SmallVec<[Mixed; 4]> =
                (0..rank).filter(|&at| !is_single(at)).map(|at| old[at]).collect();
            list.set(b, *op, &kept);
        }
    }
    if !is_mapped && block.arguments(b).is_empty() && terminator_of(b, block).walk(b).count() == 1 {
        replace_by_block(b, *op, block, []);
    }
    (b.revision() != revision).then_some(())
}
