//! Running the ops that make views and read their metadata.
//!
//! These may be speculated, so a view that makes no sense is poison. Only using it is undefined.

use plica_ir::execute::{Action, Buffer, Machine, Numbers, Plan, Stop};
use plica_ir::semantics::Datum;
use plica_ir::{DYNAMIC, Ir, Op};

use super::layout::{Layout, may_equal, parts};
use super::run::sizes_of;
use super::*;
use crate::running::{Indices, actions};

/// The action of an op whose result `make` derives from its first operand.
fn view(
    ir: &Ir,
    plan: &mut dyn Plan,
    op: Op,
    make: impl Fn(&dyn Machine, &Buffer) -> Option<Buffer> + Send + Sync + 'static,
) -> Action {
    let (source, result) = (plan.slot(op.operand(ir, 0)), plan.slot(op.result(ir, 0)));
    let ty = op.result(ir, 0).ty(ir);
    let (declared, is_plain) = (Layout::of(ir, ty), parts(ir, ty).layout.is_none());
    Action::new(move |m| {
        let made = match m.get(source) {
            Datum::Poison => None,
            _ => make(m, m.buffer(source)?),
        };
        let made = made.and_then(|view| match &declared {
            Some(declared) => conform(view, declared, is_plain),
            None => Some(view),
        });
        m.set_all(&[result], [made.map_or(Datum::Poison, Datum::from)])
    })
}

/// `view`, if it is what its type says. A stride that is never taken becomes the declared one.
fn conform(mut view: Buffer, declared: &Layout, is_plain: bool) -> Option<Buffer> {
    let fits = |(&size, &wanted): (&i64, &i64)| size >= 0 && may_equal(size, wanted);
    let has_sizes = view.sizes.len() == declared.sizes.len()
        && view.sizes.iter().zip(&declared.sizes).all(fits);
    (has_sizes && may_equal(view.offset, declared.offset)).then_some(())?;
    let wanted = if is_plain { Buffer::row_major(&view.sizes) } else { declared.strides.clone() };
    let is_empty = view.sizes.contains(&0);
    for ((stride, wanted), &size) in view.strides.iter_mut().zip(wanted).zip(&view.sizes) {
        if wanted != DYNAMIC {
            (is_empty || size == 1 || *stride == wanted).then(|| *stride = wanted)?;
        }
    }
    Some(view)
}

/// The action of an op whose results `read` takes from its first operand.
fn query(
    ir: &Ir,
    plan: &mut dyn Plan,
    op: Op,
    read: impl Fn(&dyn Machine, &Buffer) -> Result<Vec<Datum>, Stop> + Send + Sync + 'static,
) -> Action {
    let (source, results) = (plan.slot(op.operand(ir, 0)), plan.slots(op.results(ir)));
    Action::new(move |m| {
        let values = match m.get(source) {
            Datum::Poison => vec![Datum::Poison; results.len()],
            _ => read(m, m.buffer(source)?)?,
        };
        m.set_all(&results, values)
    })
}

fn prepared(plan: &mut dyn Plan, slice: Slice) -> [Indices; 3] {
    [slice.offsets, slice.sizes, slice.strides].map(|list| Indices::new(plan, list))
}

fn pick(numbers: &[i64], dimensions: &[usize]) -> Numbers {
    dimensions.iter().map(|&index| numbers[index]).collect()
}

fn product(sizes: &[i64]) -> Option<i64> {
    sizes.iter().try_fold(1i64, |product, &size| product.checked_mul(size))
}

actions! {
    Cast | MemorySpaceCast | AssumeAlignment(op, ir, plan) {
        view(ir, plan, *op, |_, source| Some(source.clone()))
    }

    DistinctObjects(op, ir, plan) {
        let (inputs, outputs) = (plan.slots(op.inputs(ir)), plan.slots(op.outputs(ir)));
        Action::new(move |m| m.set_all(&outputs, m.get_all(&inputs)))
    }

    SubView(op, ir, plan) {
        let ([offsets, sizes, steps], kept) = (prepared(plan, op.slice(ir)), op.kept_dimensions(ir));
        view(ir, plan, *op, move |m, source| {
            let scaled = |list: Numbers| -> Numbers {
                list.iter().zip(&source.strides).map(|(a, &b)| a.wrapping_mul(b)).collect()
            };
            let offset = scaled(offsets.get(m)?).into_iter().fold(source.offset, i64::wrapping_add);
            let (sizes, strides) = (sizes.get(m)?, scaled(steps.get(m)?));
            Some(source.with_layout(offset, pick(&sizes, &kept), pick(&strides, &kept)))
        })
    }

    ReinterpretCast(op, ir, plan) {
        let [offsets, sizes, strides] = prepared(plan, op.slice(ir));
        view(ir, plan, *op, move |m, source| {
            Some(source.with_layout(*offsets.get(m)?.first()?, sizes.get(m)?, strides.get(m)?))
        })
    }

    Transpose(op, ir, plan) {
        let order = op.order(ir);
        view(ir, plan, *op, move |_, source| {
            let (sizes, strides) = (pick(&source.sizes, &order), pick(&source.strides, &order));
            Some(source.with_layout(source.offset, sizes, strides))
        })
    }

    CollapseShape(op, ir, plan) {
        let groups = op.groups(ir);
        view(ir, plan, *op, move |_, source| {
            let Buffer { offset, sizes, strides, .. } = source.clone();
            let joined = groups.collapse(&Layout { offset, sizes, strides })?;
            Some(source.with_layout(offset, joined.sizes, joined.strides))
        })
    }

    ExpandShape(op, ir, plan) {
        let (groups, wide) = (op.groups(ir), Indices::new(plan, op.sizes(ir)));
        view(ir, plan, *op, move |m, source| {
            let (Buffer { offset, sizes, strides, .. }, wide) = (source.clone(), wide.get(m)?);
            (groups.collapse_sizes(&wide) == sizes).then_some(())?;
            let split = groups.expand(&Layout { offset, sizes, strides }, &wide);
            Some(source.with_layout(offset, split.sizes, split.strides))
        })
    }

    View(op, ir, plan) {
        let (ty, shift) = (op.view(ir).ty(ir), plan.slot(op.byte_shift(ir)));
        let (sizes, element) = (sizes_of(ir, plan, ty, op.sizes(ir)), ty.element(ir));
        view(ir, plan, *op, move |m, source| {
            Some(source.reread(m.index(shift, "the shift").ok()?, element, sizes.get(m)?))
        })
    }

    Reshape(op, ir, plan) {
        let shape = plan.slot(op.shape(ir));
        view(ir, plan, *op, move |m, source| {
            let sizes = m.memory().read(m.buffer(shape).ok()?).ok()?;
            let sizes: Numbers = sizes.iter().map(|it| it.as_int()?.to_i64()).collect::<Option<_>>()?;
            (product(&sizes)? == product(&source.sizes)?).then_some(())?;
            let strides = Buffer::row_major(&sizes);
            Some(source.with_layout(source.offset, sizes, strides))
        })
    }

    Rank(op, ir, plan) {
        query(ir, plan, *op, |_, source| Ok(vec![Datum::index(source.sizes.len() as i64)]))
    }

    Dim(op, ir, plan) {
        let [source, index, result] = [op.source(ir), op.index(ir), op.size(ir)].map(|it| plan.slot(it));
        let rank = op.source(ir).ty(ir).shape(ir).map_or(0, <[_]>::len) as i64;
        Action::new(move |m| {
            let index = m.index(index, "the dimension")?;
            if matches!(m.get(source), Datum::Poison) && (0..rank).contains(&index) {
                return m.set_all(&[result], [Datum::Poison]);
            }
            let sizes = &m.buffer(source)?.sizes;
            let size = usize::try_from(index).ok().and_then(|index| sizes.get(index).copied());
            let size = size.ok_or_else(|| Stop::undefined(format!("there is no dimension {index}")))?;
            m.set_all(&[result], [Datum::index(size)])
        })
    }

    ExtractAlignedPointerAsIndex(op, ir, plan) {
        query(ir, plan, *op, |m, source| {
            Ok(vec![m.memory().address(source).map_or(Datum::Poison, Datum::index)])
        })
    }

    ExtractStridedMetadata(op, ir, plan) {
        query(ir, plan, *op, |_, source| {
            let base = source.with_layout(0, Numbers::new(), Numbers::new());
            let numbers = [&source.offset].into_iter().chain(&source.sizes).chain(&source.strides);
            Ok([base.into()].into_iter().chain(numbers.copied().map(Datum::index)).collect())
        })
    }
}
