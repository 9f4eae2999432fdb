//! Vectors and tensors at run time.

use std::sync::Arc;

use crate::semantics::{Datum, Erased};
use crate::{Attribute, Context, Type};

/// The value of a vector or tensor, in which each element may be poison by itself.
#[derive(Clone, Debug)]
pub struct Elements {
    /// The type, whose shape is static.
    pub ty: Type,
    /// The elements, row by row, or just one that stands for all.
    pub data: Vec<Datum>,
}

impl Elements {
    /// The element at `position`, counted row by row.
    #[inline]
    pub fn get(&self, position: usize) -> &Datum {
        &self.data[if self.data.len() == 1 { 0 } else { position }]
    }
}

impl From<Elements> for Datum {
    fn from(elements: Elements) -> Self {
        Self::Other(Arc::new(elements))
    }
}

impl Erased for Elements {
    fn attr(&self, cx: &Context) -> Option<Attribute> {
        let element = self.ty.element(cx);
        let attrs = self.data.iter().map(|datum| datum.to_attr(cx, element));
        match &attrs.collect::<Option<Vec<_>>>()?[..] {
            [only] => cx.splat(self.ty, *only),
            all => Some(cx.dense_from(self.ty, all.iter().copied())),
        }
    }
}

impl Datum {
    /// Like [`from_attr`](Self::from_attr), but dense numbers become [`Elements`].
    pub fn of_constant(cx: &Context, attr: Attribute) -> Self {
        let elements = attr.as_dense(cx).and_then(|dense| {
            let count = if dense.is_splat() { dense.len().min(1) } else { dense.len() };
            let number =
                |at| dense.int(at).map(Self::Int).or_else(|| dense.float(at).map(Self::Float));
            Some(Elements { ty: dense.ty(), data: (0..count).map(number).collect::<Option<_>>()? })
        });
        elements.map_or_else(|| Self::from_attr(cx, attr), Self::from)
    }
}
