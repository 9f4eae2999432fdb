//! `arith.constant`.

use plica_ir::number::Int;
use plica_ir::{
    AttrKind, Attribute, Builder, ConstantLike, Context, Diagnostic, Ir, NameValues, OpState, Type,
    TypedAttr, Value, Verify, op,
};

/// An integer, a float, or a vector or tensor of constants.
#[op("arith.constant", format = "attr-dict $value")]
#[traits(ConstantLike)]
pub struct Constant {
    /// The constant.
    value: Attr<TypedAttr>,
    #[same_as(value)]
    result: Result,
}

/// Creates a constant of the integer or index type `ty`.
pub fn constant_int(b: &mut Builder, ty: Type, value: i64) -> Value {
    let attr = b.int(ty, value);
    Constant::create(b, TypedAttr(attr)).result(b)
}

/// Creates a constant of a float type, or a vector or tensor full of it.
///
/// # Panics
/// If `ty` is none of these, or has a size that is not known.
#[track_caller]
pub fn constant_float(b: &mut Builder, ty: Type, value: f64) -> Value {
    let format = ty.element(b).float_format().expect("the type holds floats");
    let scalar = b.float(plica_ir::number::Float::from_f64(format, value));
    let attr = if ty.is_float() { Some(scalar) } else { b.splat(ty, scalar) };
    Constant::create(b, TypedAttr(attr.expect("the type has a static shape"))).result(b)
}

/// Creates a constant of type `index`.
pub fn constant_index(b: &mut Builder, value: i64) -> Value {
    constant_int(b, Type::INDEX, value)
}

/// The signed reading of `value`, if it is an integer or index constant that fits.
#[inline]
pub fn int_value(ir: &Ir, value: Value) -> Option<i64> {
    value.constant::<Int>(ir)?.to_i64()
}

/// Says why `value` cannot be a constant of this dialect.
#[inline]
fn check(cx: &Context, value: Attribute) -> Result<(), &'static str> {
    let is_scalable =
        |ty: Type| ty.as_vector(cx).is_some_and(|vector| vector.scalable.contains(&true));
    match value.kind(cx) {
        AttrKind::Integer(_, ty) if ty.is_signless_int() || ty.is_index() => Ok(()),
        AttrKind::Integer(..) => Err("must have a signless type if it is an integer"),
        AttrKind::Float(_)
        | AttrKind::Opaque { .. }
        | AttrKind::DenseStrings { strings: [_], .. } => Ok(()),
        AttrKind::Dense { .. } if value.as_dense(cx).is_some_and(|dense| dense.is_splat()) => {
            Ok(())
        }
        AttrKind::Dense { ty, .. }
        | AttrKind::DenseStrings { ty, .. }
        | AttrKind::Sparse { ty, .. }
        | AttrKind::Resource { ty, .. } => match is_scalable(ty) {
            true => Err("must be a splat if it is a scalable vector"),
            false => Ok(()),
        },
        _ => Err("must be an integer, a float, or elements"),
    }
}

pub(super) fn materialize(cx: &Context, value: Attribute, ty: Type) -> Option<OpState> {
    if value.ty(cx) != Some(ty) || check(cx, value).is_err() {
        return None;
    }
    let mut state = OpState::of::<Constant>(cx).with_results([ty]);
    state.properties[0] = Some(value);
    Some(state)
}

impl Verify for Constant {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        check(ir, self.value(ir).0).map_err(|message| self.error(ir, message))
    }
}

impl NameValues for Constant {
    fn name_value(self, ir: &Ir, _: Value, name: &mut Vec<u8>) {
        match self.properties(ir)[0].and_then(|value| value.as_int(ir)) {
            None => name.extend_from_slice(b"cst"),
            Some((int, Type::I1)) => {
                name.extend_from_slice(if int.is_zero() { b"false" } else { b"true" })
            }
            Some((int, ty)) => {
                name.push(b'c');
                int.write_decimal(true, name);
                if let Some(width) = ty.int_width() {
                    name.extend_from_slice(b"_i");
                    Int::from_u64(32, width.into()).write_decimal(false, name);
                }
            }
        }
    }
}
