//! Splitting and joining dimensions.

use plica_ir::constraint::Index;
use plica_ir::*;

use super::Cast;
use super::cast::{replace_by_cast, replace_refined};
use super::groups::{Groups, is_settled_by_count};
use super::layout::*;
use super::slice::number;
use crate::arith::MulI;
use crate::mixed::{IndexList, Mixed, MixedList};

/// Joins runs of neighbouring dimensions. The elements of each run must be evenly spaced.
#[op(
    "memref.collapse_shape",
    format = "$source $reassociation attr-dict `:` type($source) `into` type($view)"
)]
#[traits(Pure)]
#[patterns(merge_collapses, merge_collapse_of_expand, collapse_before_cast)]
pub struct CollapseShape {
    source: Operand<Strided>,
    /// For each dimension of the result, the dimensions of the source that it joins.
    reassociation: Attr<Vec<Vec<i64>>>,
    #[name("collapse_shape")]
    view: Result<Strided>,
}

/// Splits each dimension into a run of dimensions.
#[op(
    "memref.expand_shape",
    format = "$source $reassociation `output_shape` custom<IndexList>($output_shape, $static_output_shape)
        attr-dict `:` type($source) `into` type($view)"
)]
#[traits(Pure)]
#[patterns(merge_expands, merge_expand_of_collapse, expand_before_cast)]
pub struct ExpandShape {
    source: Operand<Strided>,
    /// For each dimension of the source, the dimensions of the result that it splits into.
    reassociation: Attr<Vec<Vec<i64>>>,
    output_shape: Operands<Index>,
    static_output_shape: Attr<DenseArray<i64>>,
    #[name("expand_shape")]
    view: Result<Strided>,
}

/// Either op, as the relation between a shape and one with fewer dimensions.
struct Regrouping<'a> {
    wide: &'a [i64],
    narrow: &'a [i64],
    groups: Groups,
}

impl CollapseShape {
    pub(super) fn groups(self, ir: &Ir) -> Groups {
        Groups::from_lists(&self.reassociation(ir)).expect("a valid op has its groups in order")
    }

    fn regrouping(self, ir: &Ir) -> Regrouping<'_> {
        Regrouping {
            wide: sizes(ir, self.source(ir)),
            narrow: sizes(ir, self.view(ir)),
            groups: self.groups(ir),
        }
    }
}

impl ExpandShape {
    const SIZES: IndexList = IndexList(Self::OUTPUT_SHAPE, Self::STATIC_OUTPUT_SHAPE);

    /// The size of each dimension of the result.
    pub fn sizes(self, ir: &Ir) -> MixedList {
        Self::SIZES.get(ir, *self)
    }

    pub(super) fn groups(self, ir: &Ir) -> Groups {
        Groups::from_lists(&self.reassociation(ir)).expect("a valid op has its groups in order")
    }

    fn regrouping(self, ir: &Ir) -> Regrouping<'_> {
        Regrouping {
            wide: sizes(ir, self.view(ir)),
            narrow: sizes(ir, self.source(ir)),
            groups: self.groups(ir),
        }
    }
}

fn collapsed_type(ir: &Ir, source: Value, groups: &Groups) -> Option<Type> {
    let ty = source.ty(ir);
    Some(match is_plain(ir, source) {
        true => plain_type(ir, ty, &groups.collapse_sizes(sizes(ir, source))),
        false => groups.collapse(&Layout::of(ir, ty)?)?.to_type(ir, ty),
    })
}

fn expanded_type(ir: &Ir, source: Value, groups: &Groups, sizes: &[i64]) -> Option<Type> {
    let ty = source.ty(ir);
    Some(match is_plain(ir, source) {
        true => plain_type(ir, ty, sizes),
        false => groups.expand(&Layout::of(ir, ty)?, sizes).to_type(ir, ty),
    })
}

fn expansion(ir: &Ir, source: Value, groups: &Groups, sizes: &[Mixed], ty: Type) -> OpState {
    let (values, numbers) = Mixed::split(sizes);
    ExpandShape::state(ir, source, groups.to_lists(), values, numbers, ty)
}

fn verify_groups(
    ir: &Ir,
    op: Op,
    lists: &[Vec<i64>],
    wide: Value,
    narrow: Value,
) -> Result<Groups, Diagnostic> {
    let groups = Groups::from_lists(lists).ok_or_else(|| {
        op.error(ir, "needs groups that list the dimensions in order, with none empty")
    })?;
    groups.check(sizes(ir, wide), sizes(ir, narrow)).map_err(|reason| op.error(ir, reason))?;
    Ok(groups)
}

fn verify_result(ir: &Ir, op: Op, wanted: Option<Type>) -> Result<(), Diagnostic> {
    let wanted = wanted.ok_or_else(|| {
        op.error(ir, "cannot join dimensions whose elements are not evenly spaced")
    })?;
    if wanted == op.result(ir, 0).ty(ir) { Ok(()) } else { Err(wrong_result(ir, op, wanted)) }
}

impl Verify for CollapseShape {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let groups =
            verify_groups(ir, *self, &self.reassociation(ir), self.source(ir), self.view(ir))?;
        verify_result(ir, *self, collapsed_type(ir, self.source(ir), &groups))
    }
}

impl Verify for ExpandShape {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let (source, view) = (self.source(ir), self.view(ir));
        let groups = verify_groups(ir, *self, &self.reassociation(ir), view, source)?;
        let declared = sizes(ir, view);
        verify_result(ir, *self, expanded_type(ir, source, &groups, declared))?;
        Self::SIZES.verify(ir, *self, declared.len())?;
        let given = self.static_output_shape(ir);
        let agree = declared
            .iter()
            .zip(&*given)
            .all(|(&declared, &given)| declared == DYNAMIC || declared == given);
        self.require(ir, agree, "has an output shape that differs from the shape of its result")
    }
}

impl Fold for CollapseShape {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let (source, ty) = (self.source(cx), self.view(cx).ty(cx));
        if source.ty(cx) == ty {
            return Folded::value(source);
        }
        let earlier = source
            .defined_by::<ExpandShape>(cx)
            .filter(|earlier| earlier.source(cx).ty(cx) == ty)?;
        let undoes =
            is_settled_by_count(sizes(cx, self.view(cx))) || earlier.groups(cx) == self.groups(cx);
        undoes.then(|| Folded::value(earlier.source(cx)))?
    }
}

impl Fold for ExpandShape {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let (source, ty) = (self.source(cx), self.view(cx).ty(cx));
        if source.ty(cx) == ty {
            return Folded::value(source);
        }
        let earlier = source
            .defined_by::<CollapseShape>(cx)
            .filter(|earlier| earlier.source(cx).ty(cx) == ty)?;
        let Regrouping { wide, groups, .. } = self.regrouping(cx);
        let is_each_settled =
            groups.0.iter().all(|group| is_settled_by_count(&wide[group.clone()]));
        let undoes = is_settled_by_count(wide) || is_each_settled && earlier.groups(cx) == groups;
        undoes.then(|| Folded::value(earlier.source(cx)))?
    }
}

/// The `T` that makes the source of `op`, and its own source, if that has the default layout.
fn earlier_step<T: OpType>(ir: &Ir, op: Op) -> Option<(T, Value)> {
    let middle = op.operand(ir, 0);
    let earlier = middle.defined_by::<T>(ir)?;
    let start = middle.defining_op(ir)?.operand(ir, 0);
    (start != middle && is_plain(ir, start)).then_some((earlier, start))
}

fn replace_by_collapse(b: &mut Builder, op: Op, source: Value, groups: &Groups) -> Option<()> {
    let state =
        CollapseShape::state(b, source, groups.to_lists(), collapsed_type(b, source, groups)?);
    replace_refined(b, op, state)
}

/// Replaces `op` by an expansion of `source` to the same type, if `groups` allow it.
fn replace_by_expand(
    op: ExpandShape,
    b: &mut Builder,
    source: Value,
    groups: &Groups,
) -> Option<()> {
    groups.check(sizes(b, op.view(b)), sizes(b, source)).ok()?;
    let state = expansion(b, source, groups, &op.sizes(b), op.view(b).ty(b));
    b.replace_with(op, state);
    Some(())
}

fn merge_collapses(op: CollapseShape, b: &mut Builder) -> Option<()> {
    let (earlier, start) = earlier_step::<CollapseShape>(b, *op)?;
    let groups = earlier.groups(b).then(&op.groups(b));
    replace_by_collapse(b, *op, start, &groups)
}

fn merge_expands(op: ExpandShape, b: &mut Builder) -> Option<()> {
    let (earlier, start) = earlier_step::<ExpandShape>(b, *op)?;
    let groups = op.groups(b).then(&earlier.groups(b));
    replace_by_expand(op, b, start, &groups)
}

fn merge_collapse_of_expand(op: CollapseShape, b: &mut Builder) -> Option<()> {
    let (earlier, start) = earlier_step::<ExpandShape>(b, *op)?;
    let (split, join, ty) = (earlier.regrouping(b), op.regrouping(b), op.view(b).ty(b));
    if split.narrow.len() >= join.narrow.len() {
        let groups = join.groups.after(&split.groups)?;
        if split.narrow.len() == join.narrow.len() {
            return replace_by_cast(b, *op, start);
        }
        return replace_by_collapse(b, *op, start, &groups);
    }
    let groups = split.groups.after(&join.groups)?;
    groups.check(join.narrow, split.narrow).ok()?;
    let (joins, parts) = (join.groups, earlier.sizes(b));
    let factors =
        joins.0.iter().map(|group| factor(b, &parts[group.clone()])).collect::<Option<Vec<_>>>()?;
    let sizes: MixedList =
        factors.into_iter().map(|(number, values)| multiply(b, number, values)).collect();
    let state = expansion(b, start, &groups, &sizes, ty);
    b.replace_with(op, state);
    Some(())
}

/// The product of the constants among `sizes`, if it fits, and the others.
fn factor(ir: &Ir, sizes: &[Mixed]) -> Option<(i64, Vec<Value>)> {
    let (mut product, mut values) = (1, Vec::new());
    for size in sizes {
        match size.folded(ir, |size| size >= 0) {
            Mixed::Static(number) => product = known(joined(product, number))?,
            Mixed::Dynamic(value) => values.push(value),
        }
    }
    Some((product, values))
}

fn multiply(b: &mut Builder, number: i64, mut values: Vec<Value>) -> Mixed {
    if number != 1 && !values.is_empty() {
        values.push(Mixed::Static(number).to_value(b));
    }
    let product = values.into_iter().reduce(|lhs, rhs| MulI::create(b, lhs, rhs).result(b));
    product.map_or(Mixed::Static(number), Mixed::Dynamic)
}

fn merge_expand_of_collapse(op: ExpandShape, b: &mut Builder) -> Option<()> {
    let (earlier, start) = earlier_step::<CollapseShape>(b, *op)?;
    let (join, split) = (earlier.regrouping(b), op.regrouping(b));
    let shrinks = join.wide.len() > split.wide.len();
    let (more, fewer) = if shrinks { (&join, &split) } else { (&split, &join) };
    let mut groups = Groups::default();
    if join.narrow.is_empty() {
        groups.push_between(more.wide, fewer.wide)?;
    }
    for (many, few) in more.groups.0.iter().zip(&fewer.groups.0) {
        groups.push_between(&more.wide[many.clone()], &fewer.wide[few.clone()])?;
    }
    if shrinks {
        replace_by_collapse(b, *op, start, &groups)
    } else {
        replace_by_expand(op, b, start, &groups)
    }
}

fn collapse_before_cast(op: CollapseShape, b: &mut Builder) -> Option<()> {
    let (source, groups) = (Cast::more_static_source(b, op.source(b))?, op.groups(b));
    match collapsed_type(b, source, &groups)? == op.view(b).ty(b) {
        true => op.set_source(b, source),
        false => replace_by_collapse(b, *op, source, &groups)?,
    }
    Some(())
}

fn expand_before_cast(op: ExpandShape, b: &mut Builder) -> Option<()> {
    let (source, groups) = (Cast::more_static_source(b, op.source(b))?, op.groups(b));
    let folded: MixedList =
        op.sizes(b).iter().map(|size| size.folded(b, |size| size >= 0)).collect();
    let numbers: Numbers = folded.iter().map(number).collect();
    let is_valid = numbers.iter().all(|&size| size >= 0 || size == DYNAMIC);
    groups.check(&numbers, sizes(b, source)).ok().filter(|()| is_valid)?;
    let state =
        expansion(b, source, &groups, &folded, expanded_type(b, source, &groups, &numbers)?);
    replace_refined(b, *op, state)
}
