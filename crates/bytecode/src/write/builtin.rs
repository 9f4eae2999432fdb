//! The builtin types, attributes and locations.

use plica_ir::affine::AffineMap;
use plica_ir::{AttrKind, Attribute, Child, Location, LocationKind, Signedness, Type, TypeKind};

use super::Encoder;
use super::buffer::Buffer;
use crate::format::{PLAIN_TYPES, attr, ty};

/// Encodes a place in the file whose name is the attribute numbered `file`.
#[inline]
pub fn place(out: &mut Buffer, file: usize, line: u32, column: u32) {
    out.number(attr::PLACE);
    out.count(file);
    out.number(line.into());
    out.number(column.into());
}

impl Encoder<'_> {
    /// Returns false for what the format has only as text.
    pub(super) fn builtin(&mut self, value: Child) -> bool {
        match value {
            Child::Type(ty) => self.builtin_type(ty),
            Child::Attr(attr) => self.builtin_attr(attr),
            Child::Location(location) => {
                self.builtin_location(location);
                true
            }
        }
    }

    fn builtin_type(&mut self, whole: Type) -> bool {
        match whole.kind(self.cx) {
            TypeKind::Integer { width, signedness } => {
                let signedness = match signedness {
                    Signedness::Signless => 0,
                    Signedness::Signed => 1,
                    Signedness::Unsigned => 2,
                };
                self.number(ty::INTEGER);
                self.number(u64::from(width) << 2 | signedness);
            }
            TypeKind::Function(function) => {
                self.number(ty::FUNCTION);
                self.types(function.inputs);
                self.types(function.results);
            }
            TypeKind::Complex(part) => {
                self.number(ty::COMPLEX);
                self.ty(part);
            }
            TypeKind::Tuple(members) => {
                self.number(ty::TUPLE);
                self.types(members);
            }
            TypeKind::Vector(vector) => {
                self.number(if vector.is_scalable() { ty::SCALABLE_VECTOR } else { ty::VECTOR });
                if vector.is_scalable() {
                    self.list(vector.scalable, |out, &is_scalable| out.bool(is_scalable));
                }
                self.shaped(None, Some(vector.shape), vector.element);
            }
            TypeKind::Tensor(tensor) => {
                self.number(match (tensor.shape, tensor.encoding) {
                    (None, _) => ty::UNRANKED_TENSOR,
                    (Some(_), None) => ty::TENSOR,
                    (Some(_), Some(_)) => ty::ENCODED_TENSOR,
                });
                self.shaped(tensor.encoding, tensor.shape, tensor.element);
            }
            TypeKind::MemRef(memref) => {
                self.number(match (memref.shape, memref.memory_space) {
                    (None, None) => ty::UNRANKED_MEMREF,
                    (None, Some(_)) => ty::UNRANKED_MEMREF_IN_SPACE,
                    (Some(_), None) => ty::MEMREF,
                    (Some(_), Some(_)) => ty::MEMREF_IN_SPACE,
                });
                self.shaped(memref.memory_space, memref.shape, memref.element);
                if let Some(shape) = memref.shape {
                    let identity = || {
                        self.cx.attr(AttrKind::AffineMap(&AffineMap::identity(shape.len() as u32)))
                    };
                    self.attr(memref.layout.unwrap_or_else(identity));
                }
            }
            _ => {
                return PLAIN_TYPES
                    .iter()
                    .find(|plain| plain.1 == whole)
                    .map(|plain| self.number(plain.0))
                    .is_some();
            }
        }
        true
    }

    fn types(&mut self, types: &[Type]) {
        self.list(types, |out, &ty| out.ty(ty));
    }

    fn shaped(&mut self, attr: Option<Attribute>, shape: Option<&[i64]>, element: Type) {
        if let Some(attr) = attr {
            self.attr(attr);
        }
        if let Some(shape) = shape {
            self.list(shape, |out, &size| out.signed(size));
        }
        self.ty(element);
    }

    fn typed(&mut self, code: u64, ty: Type) {
        self.number(code);
        self.ty(ty);
    }

    fn builtin_attr(&mut self, whole: Attribute) -> bool {
        let cx = self.cx;
        match whole.kind(cx) {
            AttrKind::Unit => self.number(attr::UNIT),
            AttrKind::Integer(value, ty) => {
                self.typed(attr::INTEGER, ty);
                self.int(&value);
            }
            AttrKind::Float(value) => {
                self.typed(attr::FLOAT, Type::float(value.format()));
                self.float(value);
            }
            AttrKind::String(bytes, ty) => {
                self.number(if ty.is_some() { attr::TYPED_STRING } else { attr::STRING });
                self.string(bytes);
                ty.into_iter().for_each(|ty| self.ty(ty));
            }
            AttrKind::Type(ty) => self.typed(attr::TYPE, ty),
            AttrKind::Array(items) => {
                self.number(attr::ARRAY);
                self.list(items, |out, &item| out.attr(item));
            }
            AttrKind::Dictionary(entries) => {
                self.number(attr::DICTIONARY);
                self.list(entries, |out, entry| {
                    [entry.name, entry.value].into_iter().for_each(|part| out.attr(part))
                });
            }
            AttrKind::SymbolRef([root, nested @ ..]) => {
                self.number(if nested.is_empty() { attr::SYMBOL } else { attr::NESTED_SYMBOL });
                self.attr(*root);
                if !nested.is_empty() {
                    self.list(nested, |out, &name| out.attr(cx.attr(AttrKind::SymbolRef(&[name]))));
                }
            }
            AttrKind::DenseArray { element, data } => {
                self.typed(attr::DENSE_ARRAY, element);
                self.out.count(data.len() / element.dense_size(cx).unwrap_or(1).max(1));
                self.blob(data);
            }
            AttrKind::Dense { ty, .. } => {
                self.typed(attr::DENSE, ty);
                self.blob(whole.as_dense(cx).map(|dense| dense.raw()).unwrap_or_default());
            }
            AttrKind::DenseStrings { ty, strings } => {
                self.typed(attr::DENSE_STRINGS, ty);
                self.number((strings.len() == 1).into());
                strings
                    .iter()
                    .for_each(|string| self.string(string.as_bytes(cx).unwrap_or_default()));
            }
            AttrKind::Sparse { ty, indices, values } => {
                self.typed(attr::SPARSE, ty);
                self.attr(indices);
                self.attr(values);
            }
            AttrKind::Resource { ty, resource } => {
                self.typed(attr::RESOURCE, ty);
                self.out.count(self.fragments.resource_number(resource));
            }
            AttrKind::Distinct { value, .. } => {
                self.number(attr::DISTINCT);
                self.attr(value);
            }
            _ => return false,
        }
        true
    }

    fn builtin_location(&mut self, location: Location) {
        match location.kind(self.cx) {
            LocationKind::Unknown => self.number(attr::UNKNOWN),
            LocationKind::File { file, line, column } => {
                let file = self.attr_number(file);
                place(&mut self.out, file, line, column);
            }
            LocationKind::Range { file, start, end } => {
                self.number(attr::RANGE);
                self.attr(file);
                self.list(&[start.0, start.1, end.0, end.1], |out, &number| {
                    out.number(number.into())
                });
            }
            LocationKind::Name { name, child } => {
                self.number(attr::NAME);
                self.attr(name);
                self.location(child);
            }
            LocationKind::CallSite { callee, caller } => {
                self.number(attr::CALL_SITE);
                self.location(callee);
                self.location(caller);
            }
            LocationKind::Fused { metadata, locations } => {
                self.number(if metadata.is_some() {
                    attr::FUSED_WITH_METADATA
                } else {
                    attr::FUSED
                });
                self.list(locations, |out, &member| out.location(member));
                metadata.into_iter().for_each(|metadata| self.attr(metadata));
            }
        }
    }
}
