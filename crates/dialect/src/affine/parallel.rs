//! `affine.parallel`.

use plica_ir::affine::{AffineExpr, AffineMap};
use plica_ir::interfaces::Loop;
use plica_ir::text::{OpParser, OpPrinter, ParseResult, RegionStyle, Syntax};
use plica_ir::{constraint::Index, *};
use smallvec::{SmallVec, smallvec};

use super::roles::{verify_count, verify_operands};
use super::syntax::{Inputs, print_exprs};
use super::{AppliedMap, Yield};
use crate::arith::AtomicRMWKind;
use crate::structured::*;

/// Runs its body for each point of a box, in any order or all at once, and combines what the runs
/// yield into its results.
///
/// The results of each bound's map are divided into a group for each counter. The counter runs from
/// the greatest of its lower group up to, but not including, the least of its upper group.
#[op("affine.parallel")]
#[traits(RecursiveEffects, AllocationScope, ImplicitTerminator<Yield>)]
pub struct Parallel {
    /// How the values for each result are combined.
    reductions: Attr<Vec<AtomicRMWKind>>,
    #[name("lowerBoundsMap")]
    lower_map: Attr<&AffineMap>,
    /// The size of each group of the lower map, as dense `i32` elements.
    #[name("lowerBoundsGroups")]
    lower_groups: Attr<Attribute>,
    #[name("upperBoundsMap")]
    upper_map: Attr<&AffineMap>,
    /// The size of each group of the upper map, likewise.
    #[name("upperBoundsGroups")]
    upper_groups: Attr<Attribute>,
    steps: Attr<Vec<i64>>,
    /// The operands of the lower map, and then those of the upper.
    inputs: Operands<Index>,
    outputs: Results,
    body: Region,
}

type Sizes = SmallVec<[usize; 4]>;

fn groups_attr(cx: &Context, sizes: &[usize]) -> Attribute {
    let shape = [sizes.len() as i64];
    let ty = TensorType { shape: Some(&shape), element: Type::I32, encoding: None };
    let sizes = sizes.iter().map(|&size| cx.int(Type::I32, size as i64));
    cx.dense_from(cx.ty(TypeKind::Tensor(ty)), sizes)
}

/// The sizes in `attr`, if it has `count` of them and all are positive.
fn group_sizes(cx: &Context, attr: Attribute, count: usize) -> Option<Sizes> {
    let sizes = attr.as_dense(cx).filter(|it| it.element() == Type::I32 && it.len() == count)?;
    let size = |index| usize::try_from(sizes.int(index)?.to_i64()?).ok().filter(|&size| size > 0);
    (0..count).map(size).collect()
}

impl Parallel {
    /// Creates a loop with a counter for each of `steps`, and one result of each bound for each
    /// counter. `fill` builds the body from the counters, and returns a value for each reduction.
    pub fn build<Yielded: IntoIterator<Item = Value>>(
        b: &mut Builder,
        [lower, upper]: [AppliedMap; 2],
        steps: &[i64],
        reductions: &[(AtomicRMWKind, Type)],
        fill: impl FnOnce(&mut Builder, &[Value]) -> Yielded,
    ) -> Self {
        let groups = groups_attr(b, &vec![1; steps.len()]);
        let (kinds, types): (Vec<_>, Vec<_>) = reductions.iter().copied().unzip();
        let inputs = lower.operands.into_iter().chain(upper.operands);
        let op = Self::create(
            b,
            kinds,
            &lower.map,
            groups,
            &upper.map,
            groups,
            steps.to_vec(),
            inputs,
            types,
        );
        let block = op.body(b).add_block(b, steps.iter().map(|_| Type::INDEX));
        let (counters, inside) = (block.arguments(b).to_vec(), &mut b.at_end(block));
        let yielded = fill(inside, &counters);
        Yield::create(inside, yielded);
        op
    }

    /// The block of the body.
    pub fn body_block(self, ir: &Ir) -> Block {
        block_of(ir, self.body(ir))
    }

    /// The counters.
    pub fn counters(self, ir: &Ir) -> Values<'_> {
        self.body_block(ir).arguments(ir)
    }

    /// For each counter, the map whose greatest result it starts from, and the map whose least
    /// result it stays below.
    pub fn ranges(self, ir: &Ir) -> impl Iterator<Item = (AppliedMap, AppliedMap)> {
        let [lower, upper] = self.bounds(ir).map(|bound| {
            let whole = bound.applied();
            let groups = bound.groups(ir, self.counters(ir).len());
            groups.map(move |group| whole.clone().with_results(group.iter().cloned()))
        });
        lower.zip(upper)
    }

    fn bounds(self, ir: &Ir) -> [Bound<'_>; 2] {
        let (inputs, split) = (self.inputs(ir), self.lower_map(ir).inputs());
        let (lower, upper) =
            (inputs.clone().slice(0..split), inputs.clone().slice(split..inputs.len()));
        [
            Bound { map: self.lower_map(ir), sizes: self.lower_groups(ir), operands: lower },
            Bound { map: self.upper_map(ir), sizes: self.upper_groups(ir), operands: upper },
        ]
    }
}

/// The lower or the upper bounds of all counters.
struct Bound<'a> {
    map: &'a AffineMap,
    sizes: Attribute,
    operands: Values<'a>,
}

impl<'a> Bound<'a> {
    fn applied(&self) -> AppliedMap {
        AppliedMap::new(self.map, self.operands.clone())
    }

    fn groups(&self, ir: &Ir, count: usize) -> impl Iterator<Item = &'a [AffineExpr]> + use<'a> {
        let mut rest = self.map.results();
        let sizes = group_sizes(ir, self.sizes, count).unwrap_or_default();
        sizes.into_iter().filter_map(move |size| rest.split_off(..size))
    }

    /// Parses `(0, keyword(%a, %b))` into the two fields.
    fn parse(p: &mut OpParser, keyword: &str, map: Field, groups: Field) -> ParseResult<()> {
        let (mut inputs, mut results, mut sizes) = (Inputs::default(), Vec::new(), Sizes::new());
        p.each_between("(", ")", |p| {
            let mut own = Inputs::default();
            let mut group = match p.eat(keyword) {
                true => own.parse_exprs(p, "(", ")")?,
                false => smallvec![own.parse_expr(p)?],
            };
            inputs.adopt(&own, &mut group);
            sizes.push(group.len());
            results.extend(group);
            Ok(())
        })?;
        let applied = inputs.finish(p, Parallel::INPUTS, results);
        p.set_attribute(map, applied);
        let sizes = groups_attr(p.context(), &sizes);
        p.set_attribute(groups, sizes);
        Ok(())
    }

    fn print(&self, p: &mut OpPrinter, keyword: &str, count: usize) {
        p.text("(");
        p.each(self.groups(p.ir(), count), |p, group| {
            let (open, close) = if group.len() == 1 { ("", "") } else { (keyword, ")") };
            p.text(open);
            print_exprs(p, group, self.map.dims(), &self.operands);
            p.text(close);
        });
        p.text(")");
    }
}

fn parse_reduction(p: &mut OpParser) -> ParseResult<AtomicRMWKind> {
    let (place, name) = (p.here(), p.string()?);
    let kind = AtomicRMWKind::ALL.iter().find(|kind| kind.keyword().as_bytes() == &*name);
    kind.copied().ok_or_else(|| p.error_at(place, "this is not the name of a reduction"))
}

impl Syntax for Parallel {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        let counters = parse_counters(p)?;
        p.expect("=")?;
        Bound::parse(p, "max", Self::LOWER_MAP, Self::LOWER_GROUPS)?;
        p.expect("to")?;
        Bound::parse(p, "min", Self::UPPER_MAP, Self::UPPER_GROUPS)?;
        let steps = match p.eat("step") {
            true => Inputs::default().parse_exprs(p, "(", ")")?,
            false => smallvec![1.into(); counters.len()],
        };
        let steps: Option<Vec<_>> = steps.iter().map(AffineExpr::as_constant).collect();
        let steps = steps.ok_or_else(|| p.op_error("needs constant steps"))?;
        p.set_attribute(Self::STEPS, steps);
        let mut reductions = Vec::new();
        if p.eat("reduce") {
            p.each_between("(", ")", |p| parse_reduction(p).map(|kind| reductions.push(kind)))?;
        }
        p.set_attribute(Self::REDUCTIONS, reductions);
        parse_results(p, Self::OUTPUTS)?;
        p.region(&counters)?;
        p.attributes()
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        let ([lower, upper], steps) = (self.bounds(ir), self.steps(ir));
        p.text(" (");
        p.values(self.counters(ir));
        p.text(") = ");
        lower.print(p, "max(", steps.len());
        p.text(" to ");
        upper.print(p, "min(", steps.len());
        if steps.iter().any(|&step| step != 1) {
            p.text(" step (");
            p.each(steps, |p, step| p.number(step));
            p.text(")");
        }
        if !self.outputs(ir).is_empty() {
            p.text(" reduce (");
            p.each(self.reductions(ir), |p, kind| p.string(kind.keyword().as_bytes()));
            p.text(")");
        }
        print_results_in_parentheses(p, *self);
        p.text(" ");
        p.region(self.body(ir), RegionStyle::NAMED_ARGUMENTS);
        let (lower, upper) = (Self::LOWER_GROUPS, Self::UPPER_GROUPS);
        let shown = [Self::REDUCTIONS, Self::LOWER_MAP, lower, Self::UPPER_MAP, upper, Self::STEPS];
        p.attributes(*self, &shown);
    }
}

/// Whether values of type `ty` can be combined in this way.
fn can_reduce(ir: &Ir, kind: AtomicRMWKind, ty: Type) -> bool {
    use AtomicRMWKind::*;
    let is = |wanted| matches!(ty.kind(ir), TypeKind::Integer { signedness, .. } if signedness == wanted);
    match kind {
        Assign => true,
        Addf | Mulf | Maximumf | Minimumf | Maxnumf | Minnumf => ty.is_float(),
        Addi | Muli | Andi | Ori | Xori => ty.is_int(),
        Maxs | Mins => is(Signedness::Signed),
        Maxu | Minu => is(Signedness::Unsigned),
    }
}

impl Verify for Parallel {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let (counters, steps) = (require_block(ir, self.body(ir))?.arguments(ir), self.steps(ir));
        self.require(
            ir,
            counters.clone().types().all(Type::is_index),
            "needs counters of type index",
        )?;
        let are_positive = steps.len() == counters.len() && steps.iter().all(|&step| step > 0);
        self.require(ir, are_positive, "needs a positive step for each counter")?;
        let inputs = self.lower_map(ir).inputs() + self.upper_map(ir).inputs();
        verify_count(ir, *self, inputs, self.inputs(ir).len())?;
        for Bound { map, sizes, operands } in self.bounds(ir) {
            let total = group_sizes(ir, sizes, counters.len()).map(|sizes| sizes.iter().sum());
            let message = "needs a group of lower and of upper bounds for each counter, none empty";
            self.require(ir, total == Some(map.results().len()), message)?;
            verify_operands(ir, *self, map, operands)?;
        }
        let (kinds, types) = (self.reductions(ir), self.outputs(ir).types());
        self.require(ir, kinds.len() == types.len(), "needs a reduction for each result")?;
        kinds.into_iter().zip(types).try_for_each(|(kind, ty)| {
            let message = format_args!("cannot reduce {} by {}", ty.display(ir), kind.keyword());
            self.require(ir, can_reduce(ir, kind, ty), message)
        })
    }
}

impl Fold for Parallel {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let [lower, upper] = self.bounds(cx).map(|bound| bound.applied().composed(cx, *self));
        Edit::new()
            .attr(Self::LOWER_MAP, lower.map.to_attr(cx))
            .attr(Self::UPPER_MAP, upper.map.to_attr(cx))
            .operands(lower.operands.into_iter().chain(upper.operands))
            .done()
    }
}

impl Loop for Parallel {
    fn repeated_regions(&self, ir: &Ir) -> SmallVec<[Region; 2]> {
        smallvec![self.body(ir)]
    }
}
