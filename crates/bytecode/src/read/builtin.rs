//! The builtin types, attributes and locations.

use std::iter;

use plica_ir::{
    AttrKind, Attribute, FunctionType, Location, LocationKind, MemRefType, NamedAttr, Signedness,
    TensorType, Type, TypeKind, VectorType,
};
use smallvec::SmallVec;

use super::Decoder;
use super::cursor::Result;
use crate::format::{PLAIN_TYPES, attr, ty};

impl<'a> Decoder<'_, 'a> {
    /// Makes a type, or says why it is not valid.
    pub fn checked_type(&self, kind: TypeKind) -> Result<Type> {
        kind.verify(self.context()).map_err(|message| self.error(message))?;
        Ok(self.context().ty(kind))
    }

    /// Makes an attribute, or says why it is not valid.
    pub fn checked_attr(&self, kind: AttrKind) -> Result<Attribute> {
        kind.verify(self.context()).map_err(|message| self.error(message))?;
        Ok(self.context().attr(kind))
    }

    pub(super) fn builtin_type(&mut self) -> Result<Type> {
        let code = self.number()?;
        let has_attr =
            matches!(code, ty::MEMREF_IN_SPACE | ty::UNRANKED_MEMREF_IN_SPACE | ty::ENCODED_TENSOR);
        let attr = has_attr.then(|| self.attr()).transpose()?;
        let scalable = (code == ty::SCALABLE_VECTOR).then(|| self.list(Self::bool)).transpose()?;
        let is_ranked = matches!(
            code,
            ty::MEMREF
                | ty::MEMREF_IN_SPACE
                | ty::TENSOR
                | ty::ENCODED_TENSOR
                | ty::VECTOR
                | ty::SCALABLE_VECTOR
        );
        let shape = is_ranked.then(|| self.list(Self::signed)).transpose()?;
        let shape = shape.as_deref();
        let kind = match code {
            ty::INTEGER => self.integer_type()?,
            ty::FUNCTION => TypeKind::Function(FunctionType {
                inputs: &self.list(Self::ty)?,
                results: &self.list(Self::ty)?,
            }),
            ty::COMPLEX => TypeKind::Complex(self.ty()?),
            ty::TUPLE => TypeKind::Tuple(&self.list(Self::ty)?),
            ty::MEMREF
            | ty::MEMREF_IN_SPACE
            | ty::UNRANKED_MEMREF
            | ty::UNRANKED_MEMREF_IN_SPACE => {
                let (element, layout) = (self.ty()?, is_ranked.then(|| self.attr()).transpose()?);
                TypeKind::MemRef(MemRefType { shape, element, layout, memory_space: attr })
            }
            ty::TENSOR | ty::ENCODED_TENSOR | ty::UNRANKED_TENSOR => {
                TypeKind::Tensor(TensorType { shape, element: self.ty()?, encoding: attr })
            }
            ty::VECTOR | ty::SCALABLE_VECTOR => TypeKind::Vector(VectorType {
                shape: shape.unwrap_or_default(),
                scalable: scalable.as_deref().unwrap_or_default(),
                element: self.ty()?,
            }),
            _ => {
                let plain = PLAIN_TYPES.iter().find(|plain| plain.0 == code).map(|plain| plain.1);
                return plain.ok_or_else(|| {
                    self.error(format_args!("no builtin type has the code {code}"))
                });
            }
        };
        self.checked_type(kind)
    }

    fn integer_type(&mut self) -> Result<TypeKind<'static>> {
        let both = self.number()?;
        let kinds = [Signedness::Signless, Signedness::Signed, Signedness::Unsigned];
        let signedness = *self.input.at(&kinds, both & 3, "signedness")?;
        Ok(TypeKind::Integer { width: (both >> 2).try_into().unwrap_or(u32::MAX), signedness })
    }

    pub(super) fn builtin_attr(&mut self) -> Result<Attribute> {
        let cx = self.context();
        let kind = match self.number()? {
            attr::ARRAY => AttrKind::Array(&self.list(Self::attr)?),
            attr::DICTIONARY => AttrKind::Dictionary(&self.list(Self::named_attr)?),
            attr::STRING => AttrKind::String(self.string()?, None),
            attr::TYPED_STRING => AttrKind::String(self.string()?, Some(self.ty()?)),
            attr::SYMBOL => AttrKind::SymbolRef(&[self.name()?]),
            attr::NESTED_SYMBOL => AttrKind::SymbolRef(&self.symbol_path()?),
            attr::TYPE => AttrKind::Type(self.ty()?),
            attr::UNIT => AttrKind::Unit,
            attr::INTEGER => {
                let ty = self.ty()?;
                let width = ty
                    .int_or_index_width()
                    .ok_or_else(|| self.error("expected an integer type"))?;
                AttrKind::Integer(self.int(width)?, ty)
            }
            attr::FLOAT => {
                let format =
                    self.ty()?.float_format().ok_or_else(|| self.error("expected a float type"))?;
                AttrKind::Float(self.float(format)?)
            }
            attr::RESOURCE => {
                let (ty, resource) =
                    (self.ty()?, *self.input.pick(&self.file.resources, "resource")?);
                let resource = resource.ok_or_else(|| self.error("expected a builtin resource"))?;
                AttrKind::Resource { ty, resource }
            }
            attr::DENSE_ARRAY => self.dense_array()?,
            attr::DENSE => {
                let (ty, data) = (self.ty()?, self.blob()?);
                return cx.dense_from_raw(ty, data).map_err(|message| self.error(message));
            }
            attr::DENSE_STRINGS => {
                let (ty, is_splat) = (self.ty()?, self.number()? != 0);
                let count = if is_splat { 1 } else { ty.element_count(cx).unwrap_or(0) };
                let strings = (0..count)
                    .map(|_| Ok(cx.string(self.string()?)))
                    .collect::<Result<Vec<_>>>()?;
                return self.checked_attr(AttrKind::DenseStrings { ty, strings: &strings });
            }
            attr::SPARSE => {
                AttrKind::Sparse { ty: self.ty()?, indices: self.attr()?, values: self.attr()? }
            }
            attr::DISTINCT => return Ok(cx.distinct(self.attr()?)),
            code => AttrKind::Location(self.builtin_location(code)?),
        };
        self.checked_attr(kind)
    }

    fn builtin_location(&mut self, code: u64) -> Result<Location> {
        let kind = match code {
            attr::UNKNOWN => LocationKind::Unknown,
            attr::PLACE => return self.place(),
            attr::RANGE => {
                let file = self.name()?;
                let (start, end) = match self.list(Self::coordinate)?[..] {
                    [] => ((0, 0), (0, 0)),
                    [line] => ((line, 0), (line, 0)),
                    [line, column] => ((line, column), (line, column)),
                    [line, column, end_column] => ((line, column), (line, end_column)),
                    [line, column, end_line, end_column] => {
                        ((line, column), (end_line, end_column))
                    }
                    _ => return Err(self.error("a range has at most four numbers")),
                };
                LocationKind::Range { file, start, end }
            }
            attr::NAME => LocationKind::Name { name: self.name()?, child: self.location()? },
            attr::CALL_SITE => {
                LocationKind::CallSite { callee: self.location()?, caller: self.location()? }
            }
            attr::FUSED | attr::FUSED_WITH_METADATA => LocationKind::Fused {
                locations: &self.list(Self::location)?,
                metadata: (code == attr::FUSED_WITH_METADATA).then(|| self.attr()).transpose()?,
            },
            _ => return Err(self.error(format_args!("no builtin attribute has the code {code}"))),
        };
        Ok(self.context().location(kind))
    }

    #[inline]
    pub(super) fn place(&mut self) -> Result<Location> {
        let (start, index) = (self.input, self.number()?);
        let file = match self.last_file {
            Some((last, file)) if last == index => file,
            _ => {
                self.input = start;
                let file = self.name()?;
                self.last_file.insert((index, file)).1
            }
        };
        Ok(Location::file(file, self.coordinate()?, self.coordinate()?))
    }

    #[inline]
    fn coordinate(&mut self) -> Result<u32> {
        self.number()?.try_into().map_err(|_| self.error("this line or column is too large"))
    }

    /// A string attribute with no type.
    #[inline]
    fn name(&mut self) -> Result<Attribute> {
        let attr = self.attr()?;
        match attr.kind(self.context()) {
            AttrKind::String(_, None) => Ok(attr),
            AttrKind::String(bytes, Some(_)) => Ok(self.context().string(bytes)),
            _ => Err(self.error("expected a string, but this is another attribute")),
        }
    }

    fn named_attr(&mut self) -> Result<NamedAttr> {
        Ok(NamedAttr { name: self.name()?, value: self.attr()? })
    }

    fn symbol_path(&mut self) -> Result<SmallVec<[Attribute; 8]>> {
        let root = self.name()?;
        let nested = self.list(|input| match input.attr()?.kind(input.context()) {
            AttrKind::SymbolRef(&[name]) => Ok(name),
            _ => Err(input.error("expected a symbol, but this is another attribute")),
        })?;
        Ok(iter::once(root).chain(nested).collect())
    }

    fn dense_array(&mut self) -> Result<AttrKind<'a>> {
        let (element, count, data) = (self.ty()?, self.number()?, self.blob()?);
        let size = element.bit_width().unwrap_or(0).div_ceil(8);
        if size == 0 || count.checked_mul(size.into()) != Some(data.len() as u64) {
            return Err(self.error("the data of this array does not match its type and length"));
        }
        if element.int_width() == Some(1) && data.iter().any(|&byte| byte > 1) {
            return Err(self.error("a truth value must be 0 or 1"));
        }
        Ok(AttrKind::DenseArray { element, data })
    }
}
