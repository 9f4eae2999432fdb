//! Which attributes are valid.

use hashbrown::HashSet;

use super::{AttrKind, Attribute, NamedAttr};
use crate::{Context, Invalid, Type};

/// Returns the formatted message as an error unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}
pub(crate) use require;

impl AttrKind<'_> {
    /// Says why this would not be a valid attribute. Its parts are taken to be valid themselves.
    pub fn verify(&self, cx: &Context) -> Result<(), Invalid> {
        self.check(cx).map_err(Invalid)
    }

    fn check(&self, cx: &Context) -> Result<(), String> {
        let is_string = |attr: &Attribute| attr.as_bytes(cx).is_some();
        match *self {
            Self::Integer(ref value, ty) => {
                let width = ty.int_or_index_width();
                let width = width.ok_or("an integer needs an integer or index type")?;
                require!(width == value.width(), "the value must have its type's {width} bits");
            }
            Self::Dictionary(entries) => verify_names(cx, entries)?,
            Self::SymbolRef(path) => require!(
                !path.is_empty() && path.iter().all(is_string),
                "a symbol reference needs one or more names"
            ),
            Self::DenseArray { element, data } => {
                let width = element.bit_width().filter(|_| !element.is_index());
                let width = width.ok_or("the elements of an array must be integers or floats")?;
                require!(
                    width == 1 || width.is_multiple_of(8),
                    "the elements of an array must be i1 or take whole bytes"
                );
                let size = width.div_ceil(8) as usize;
                require!(data.len().is_multiple_of(size), "the array ends inside an element");
            }
            Self::Dense { ty, data } => {
                let size = ty.element(cx).dense_size(cx);
                let size = size.ok_or("these elements must be integers, floats or complex")?;
                verify_length(cx, ty, data.len(), size)?;
            }
            Self::DenseStrings { ty, strings } => {
                let is_numeric = ty.element(cx).dense_size(cx).is_some();
                require!(!is_numeric, "these elements must be numbers");
                require!(strings.iter().all(is_string), "these elements must be strings");
                verify_length(cx, ty, strings.len(), 1)?;
            }
            Self::Sparse { ty, indices, values } => verify_sparse(cx, ty, indices, values)?,
            Self::Resource { ty, .. } => {
                require!(ty.is_shaped(cx), "a resource needs a vector, tensor or memref type");
            }
            Self::Enum { def, value } => def.verify_enum(value)?,
            Self::Dialect { def, params } => def.verify(cx, params)?,
            Self::Opaque { dialect, .. } => verify_dialect_name(dialect)?,
            _ => {}
        }
        Ok(())
    }
}

pub(crate) fn verify_dialect_name(name: &str) -> Result<(), String> {
    require!(
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.bytes().all(|c| c.is_ascii_alphanumeric() || matches!(c, b'_' | b'$')),
        "{name:?} cannot be the name of a dialect"
    );
    Ok(())
}

fn verify_names(cx: &Context, entries: &[NamedAttr]) -> Result<(), String> {
    let mut seen = HashSet::new();
    for entry in entries {
        let name = entry.name.as_bytes(cx).filter(|name| !name.is_empty());
        let name = name.ok_or("a name in a dictionary must be a string that is not empty")?;
        require!(seen.insert(name), "the name \"{}\" is used twice", name.escape_ascii());
    }
    Ok(())
}

fn static_shape(cx: &Context, ty: Type) -> Result<&[i64], &'static str> {
    ty.static_shape(cx).ok_or("elements need a shaped type whose sizes are all known")
}

/// Checks that `length` is room for one element of `size`, or for all that `ty` has.
fn verify_length(cx: &Context, ty: Type, length: usize, size: usize) -> Result<(), String> {
    static_shape(cx, ty)?;
    let full = ty.element_count(cx).and_then(|count| count.checked_mul(size as u64));
    require!(
        length == size || Some(length as u64) == full,
        "the data must hold one element, or as many as its type has"
    );
    Ok(())
}

fn verify_sparse(
    cx: &Context,
    ty: Type,
    indices: Attribute,
    values: Attribute,
) -> Result<(), String> {
    let shape = static_shape(cx, ty)?;
    let is_dense =
        matches!(values.kind(cx), AttrKind::Dense { .. } | AttrKind::DenseStrings { .. });
    let Some(&[count]) = values.ty(cx).filter(|_| is_dense).and_then(|ty| ty.shape(cx)) else {
        return Err("sparse values must be a flat list".into());
    };
    let element = values.ty(cx).map(|ty| ty.element(cx));
    require!(element == Some(ty.element(cx)), "sparse values must have the type of the elements");
    let indices = indices.as_dense(cx).filter(|indices| indices.element() == Type::I64);
    let indices = indices.ok_or("sparse indices must be 64-bit integers")?;
    let rank = shape.len();
    require!(
        match indices.ty().shape(cx) {
            Some(&[rows]) => rows == count && rank == 1,
            Some(&[rows, columns]) => rows == count && columns == rank as i64,
            _ => false,
        },
        "sparse indices must give {rank} coordinates for each of the {count} values"
    );
    // The rows of a splat are all the same, however many there are.
    let coordinates = if indices.is_splat() { indices.len().min(rank) } else { indices.len() };
    for (position, &size) in (0..coordinates).zip(shape.iter().cycle()) {
        let coordinate = indices.int(position).and_then(|index| index.to_i64());
        require!(
            coordinate.is_some_and(|coordinate| (0..size).contains(&coordinate)),
            "sparse index {} lies outside the shape",
            position / rank
        );
    }
    Ok(())
}
