//! Which types are valid.

use super::{DYNAMIC, MemRefType, TensorType, Type, TypeKind, VectorType};
use crate::attributes::{require, verify_dialect_name};
use crate::{AttrKind, Attribute, Context, Invalid};

impl TypeKind<'_> {
    /// Says why this would not be a valid type. Its parts are taken to be valid themselves, and
    /// what cannot be known about a dialect's type or attribute is assumed in its favour.
    pub fn verify(&self, cx: &Context) -> Result<(), Invalid> {
        self.check(cx).map_err(Invalid)
    }

    fn check(&self, cx: &Context) -> Result<(), String> {
        match *self {
            Self::Integer { width, .. } => {
                let limit = cx.limits().integer_width.min(Type::MAX_INT_WIDTH);
                require!(width <= limit, "an integer type is limited to {limit} bits");
                Ok(())
            }
            Self::Complex(part) => {
                require!(
                    part.is_int() || part.is_float() || part.is_opaque(cx),
                    "the parts of a complex number must be integers or floats"
                );
                Ok(())
            }
            Self::Vector(vector) => vector.verify(cx),
            Self::Tensor(tensor) => tensor.verify(cx),
            Self::MemRef(memref) => memref.verify(cx),
            Self::Dialect { def, params } => def.verify(cx, params),
            Self::Opaque { dialect, .. } => verify_dialect_name(dialect),
            Self::Index | Self::Float(_) | Self::None | Self::Tuple(_) | Self::Function(_) => {
                Ok(())
            }
        }
    }
}

impl VectorType<'_> {
    fn verify(&self, cx: &Context) -> Result<(), String> {
        require!(
            fits_any_container(cx, self.element),
            "the elements of a vector must be integers, indices or floats"
        );
        require!(
            self.shape.iter().all(|&size| size > 0),
            "the sizes of a vector must be positive constants"
        );
        require!(
            self.scalable.is_empty() || self.scalable.len() == self.shape.len(),
            "a vector needs one scalable flag for each dimension"
        );
        Ok(())
    }
}

impl TensorType<'_> {
    fn verify(&self, cx: &Context) -> Result<(), String> {
        require!(
            fits_any_container(cx, self.element)
                || matches!(self.element.kind(cx), TypeKind::Complex(_) | TypeKind::Vector(_)),
            "the elements of a tensor must be numbers, vectors or of a dialect's type"
        );
        require!(
            self.shape.is_some() || self.encoding.is_none(),
            "an unranked tensor cannot have an encoding"
        );
        verify_sizes(self.shape)
    }
}

impl MemRefType<'_> {
    fn verify(&self, cx: &Context) -> Result<(), String> {
        use TypeKind::{Complex, MemRef, Vector};
        require!(
            fits_any_container(cx, self.element)
                || matches!(self.element.kind(cx), Complex(_) | Vector(_) | MemRef(_)),
            "the elements of a memref must be numbers, vectors, memrefs or of a dialect's type"
        );
        verify_sizes(self.shape)?;
        if let Some(layout) = self.layout {
            let shape = self.shape.ok_or("an unranked memref cannot have a layout")?;
            verify_layout(cx, layout, shape.len())?;
        }
        if let Some(space) = self.memory_space {
            use AttrKind::{Dictionary, Integer, String};
            require!(
                matches!(space.kind(cx), Integer(..) | String(..) | Dictionary(_))
                    || space.is_from_dialect(cx),
                "a memory space must be an integer, a string, a dictionary or a dialect's attribute"
            );
        }
        Ok(())
    }
}

fn fits_any_container(cx: &Context, element: Type) -> bool {
    element.is_scalar()
        || matches!(element.kind(cx), TypeKind::Dialect { .. } | TypeKind::Opaque { .. })
}

fn verify_sizes(shape: Option<&[i64]>) -> Result<(), String> {
    let valid = |&size: &i64| size >= 0 || size == DYNAMIC;
    require!(shape.unwrap_or_default().iter().all(valid), "a size cannot be negative");
    Ok(())
}

fn verify_layout(cx: &Context, layout: Attribute, rank: usize) -> Result<(), String> {
    let dimensions = match layout.kind(cx) {
        AttrKind::AffineMap(map) => map.dims() as usize,
        AttrKind::Strided { strides, .. } => strides.len(),
        _ if layout.is_from_dialect(cx) => rank,
        _ => return Err("a layout must be an affine map or a list of strides".into()),
    };
    require!(
        dimensions == rank,
        "the layout is for rank {dimensions}, but the memref has rank {rank}"
    );
    Ok(())
}
