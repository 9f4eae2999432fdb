//! Recognizing a nest as a product of matrices.

use plica_analysis::dependence::{Access, Element, has_distinct_elements, is_defined_in};
use plica_dialect::arith::{self, AtomicRMWKind, constant_int};
use plica_dialect::memref::{self, Layout};
use plica_dialect::stmt;
use plica_ir::affine::AffineMap;
use plica_ir::number::Float;
use plica_ir::{Builder, Ir, Op, Value};

use super::band::{Band, inner_loop};
use super::space::retire;
use super::{Schedule, Step};

/// A whole buffer of two dimensions, and the depth of the loop that runs along each.
#[derive(Clone, Copy)]
struct Matrix {
    buffer: Value,
    levels: [usize; 2],
}

impl Schedule<'_> {
    /// Replaces three nested loops that do `c[i, j] += a[i, k] * b[k, j]` over whole buffers by a
    /// `stmt.matmul`. The loops may be in any order, and `a` and `b` may be transposed.
    pub fn as_matmul(&mut self, op: Op) -> Step<Op> {
        let ir = &*self.ir;
        let innermost = inner_loop(ir, self.as_loop(op)?).and_then(|it| inner_loop(ir, it));
        let innermost =
            innermost.ok_or_else(|| self.refusal(op, "this is no perfect nest of three loops"))?;
        let mut band = self.band(op, innermost.op())?;
        let reason =
            "the nest is not just `c[i, j] += a[i, k] * b[k, j]` over whole buffers of fixed size";
        let (combine, [lhs, rhs, out]) =
            recognize(ir, &mut band).ok_or_else(|| self.refusal(op, reason))?;
        self.require(
            combine,
            self.liberties.may_regroup(ir, combine),
            "this float sum lacks 'reassoc'",
        )?;
        let overlaps =
            |it: &Matrix| self.query(&[op]).may_overlap(Some(it.buffer), Some(out.buffer));
        let is_apart = ![lhs, rhs].iter().any(overlaps) && has_distinct_elements(ir, out.buffer);
        self.require(op, is_apart, "the result may overlap an operand, or itself")?;

        let b = &mut Builder::before(self.ir, op);
        let ty = out.buffer.ty(b).element(b);
        let one = match ty.float_format() {
            Some(format) => b.constant(Float::one(format), ty),
            None => constant_int(b, ty, 1),
        };
        let lhs = view(b, lhs.buffer, lhs.levels[0] != out.levels[0]);
        let rhs = view(b, rhs.buffer, rhs.levels[1] != out.levels[1]);
        let new = *stmt::MatMul::create(b, one, lhs, rhs, one, out.buffer);
        self.set_label(new, self.derived_label(op, ""));
        retire(self.ir, op, &[]);
        Ok(new)
    }
}

/// The op that sums, and the left operand, the right operand and the result.
fn recognize(ir: &Ir, band: &mut Band) -> Option<(Op, [Matrix; 3])> {
    let (outer, innermost) = (band.loops[0].op(), band.loops[2].op());
    let accesses = Access::all_in(ir, &[outer]);
    let [_, _, _, store] = &accesses[..] else { return None };
    let is_direct = accesses.iter().all(|it| it.op.parent(ir) == Some(innermost));
    let sum = store.reduction.filter(|_| is_direct && outer.results(ir).is_empty())?;
    let product =
        sum.combine.operands(ir).filter_map(|it| it.defining_op(ir)).find(|&it| it != sum.load)?;
    match sum.kind {
        AtomicRMWKind::Addi => product.is::<arith::MulI>(ir).then_some(())?,
        AtomicRMWKind::Addf => product.is::<arith::MulF>(ir).then_some(())?,
        _ => return None,
    }
    let mut matrix = |access: Op| {
        let Element { buffer, subscripts, .. } = Element::of(ir, access)?;
        let (ty, subscripts) = (buffer.ty(ir), band.space.results(ir, &subscripts, &|_| false)?);
        let is_number = ty.element(ir).is_signless_int() || ty.element(ir).is_float();
        Layout::of(ir, ty).filter(|_| is_number && !is_defined_in(ir, outer, buffer))?;
        let level = |(subscript, &size)| {
            let level = band.counters.iter().position(|it| it == subscript)?;
            (band.ranges[level].length() == Some(size)).then_some(level)
        };
        let levels: Vec<usize> =
            subscripts.iter().zip(ty.shape(ir)?).map(level).collect::<Option<_>>()?;
        Some(Matrix { buffer, levels: levels.try_into().ok()? })
    };
    let out = matrix(sum.store).filter(|it| it.levels[0] != it.levels[1])?;
    let [x, y] = [0, 1].map(|index| matrix(product.operand(ir, index).defining_op(ir)?));
    let ([i, j], (x, y)) = (out.levels, x.zip(y)?);
    let k = 3 - i - j;
    let spans = |it: &Matrix, level| it.levels == [level, k] || it.levels == [k, level];
    let (lhs, rhs) =
        [(x, y), (y, x)].into_iter().find(|(lhs, rhs)| spans(lhs, i) && spans(rhs, j))?;
    Some((sum.combine, [lhs, rhs, out]))
}

fn view(b: &mut Builder, buffer: Value, is_transposed: bool) -> Value {
    if !is_transposed {
        return buffer;
    }
    let ty = Layout::of(b, buffer.ty(b))
        .expect("a strided buffer")
        .select(&[1, 0])
        .to_type(b, buffer.ty(b));
    let swap = AffineMap::permutation(&[1, 0]).expect("a permutation");
    let state = memref::Transpose::state(b, buffer, swap, ty);
    b.create(state).result(b, 0)
}
