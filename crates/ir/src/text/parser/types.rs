//! Builtin types.

use smallvec::SmallVec;

use super::literal::decimal;
use super::{ParseResult, Parser, remember};
use crate::number::FloatFormat;
use crate::text::bytes::Class;
use crate::{
    AttrKind, Attribute, DYNAMIC, MemRefType, Signedness, TensorType, Type, TypeKind, VectorType,
};

type Types = SmallVec<[Type; 8]>;
type Shape = SmallVec<[i64; 8]>;

/// The signedness and the digits of the width, if `word` names an integer type.
fn integer_name(word: &[u8]) -> Option<(Signedness, &[u8])> {
    let (signedness, digits) = match word {
        [b'i', digits @ ..] => (Signedness::Signless, digits),
        [b's', b'i', digits @ ..] => (Signedness::Signed, digits),
        [b'u', b'i', digits @ ..] => (Signedness::Unsigned, digits),
        _ => return None,
    };
    (!digits.is_empty() && digits.iter().all(u8::is_ascii_digit)).then_some((signedness, digits))
}

impl Parser<'_> {
    /// Parses a type.
    #[inline]
    pub fn ty(&mut self) -> ParseResult<Type> {
        let (ty, len) = match *self.rest() {
            [b'i', b'3', b'2', ..] => (Type::I32, 3),
            [b'i', b'6', b'4', ..] => (Type::I64, 3),
            [b'i', b'1', b'6', ..] => (Type::I16, 3),
            [b'i', b'1', ..] => (Type::I1, 2),
            [b'i', b'8', ..] => (Type::I8, 2),
            [b'f', b'3', b'2', ..] => (Type::F32, 3),
            [b'f', b'6', b'4', ..] => (Type::F64, 3),
            [b'i', b'n', b'd', b'e', b'x', ..] => (Type::INDEX, 5),
            _ => return self.other_type(),
        };
        if Class::NAME.has(self.ahead(len)) {
            return self.other_type();
        }
        self.advance(len);
        Ok(ty)
    }

    /// Whether a type starts here.
    pub fn at_type(&self) -> bool {
        match self.word() {
            b"" => matches!(self.peek(), b'(' | b'!'),
            b"index" | b"none" | b"complex" | b"tuple" | b"vector" | b"tensor" | b"memref" => true,
            word => integer_name(word).is_some() || FloatFormat::from_name(word).is_some(),
        }
    }

    /// Parses one or more types, separated by commas.
    pub fn types(&mut self) -> ParseResult<SmallVec<[Type; 8]>> {
        let mut types = Types::new();
        loop {
            types.push(self.ty()?);
            if !self.eat(",") {
                return Ok(types);
            }
        }
    }

    /// Parses what follows `->`: one type, or any number in parentheses.
    pub fn result_types(&mut self) -> ParseResult<SmallVec<[Type; 8]>> {
        let mut types = Types::new();
        self.each_result_type(|ty| types.push(ty))?;
        Ok(types)
    }

    /// Parses `(inputs) -> results` onto the ends of two lists, without making a function type.
    pub fn function_type(
        &mut self,
        inputs: &mut impl Extend<Type>,
        results: &mut impl Extend<Type>,
    ) -> ParseResult<()> {
        self.list("(", ")", |p| p.ty().map(|ty| inputs.extend([ty])))?;
        self.expect("->")?;
        self.each_result_type(|ty| results.extend([ty]))
    }

    fn each_result_type(&mut self, mut add: impl FnMut(Type)) -> ParseResult<()> {
        if self.peek() == b'(' {
            self.list("(", ")", |p| p.ty().map(&mut add))
        } else {
            self.ty().map(add)
        }
    }

    fn other_type(&mut self) -> ParseResult<Type> {
        let text = match self.peek() {
            b't' | b'm' | b'v' | b'!' => self.short_text(b'>'),
            _ => None,
        };
        if let Some(text) = text
            && let Some(&ty) = self.known.types.get(text)
        {
            self.advance(text.len());
            return Ok(ty);
        }
        let (ty, repeatable) = self.parse_repeatable(text, |p| p.nested(Self::new_type))?;
        if let (Some(text), true) = (text, repeatable) {
            remember(&mut self.known.types, text, ty);
        }
        Ok(ty)
    }

    fn new_type(&mut self) -> ParseResult<Type> {
        let (start, word) = (self.offset(), self.word());
        let compound: fn(&mut Self, usize) -> ParseResult<Type> = match word {
            b"tensor" => Self::tensor,
            b"memref" => Self::memref,
            b"vector" => Self::vector,
            b"complex" => Self::complex,
            b"tuple" => Self::tuple,
            b"" if self.peek() == b'!' => return self.dialect_type(),
            b"" if self.peek() == b'(' => {
                let (mut inputs, mut results) = (Types::new(), Types::new());
                self.function_type(&mut inputs, &mut results)?;
                return Ok(self.cx.function_type(&inputs, &results));
            }
            _ => {
                let ty = self.scalar_type(word)?;
                self.advance(word.len());
                return Ok(ty);
            }
        };
        self.advance(word.len());
        compound(self, start)
    }

    fn scalar_type(&self, word: &[u8]) -> ParseResult<Type> {
        if let Some((signedness, digits)) = integer_name(word) {
            let width = decimal(digits).and_then(|width| width.try_into().ok()).unwrap_or(u32::MAX);
            return self.checked_type(self.offset(), TypeKind::Integer { width, signedness });
        }
        match word {
            b"index" => Ok(Type::INDEX),
            b"none" => Ok(Type::NONE),
            _ => {
                FloatFormat::from_name(word).map(Type::float).ok_or_else(|| self.expected("a type"))
            }
        }
    }

    /// Makes a type, or reports at `offset` why it is not valid.
    pub(super) fn checked_type(&self, offset: usize, kind: TypeKind) -> ParseResult<Type> {
        match kind.verify(self.cx) {
            Ok(()) => Ok(self.cx.ty(kind)),
            Err(message) => Err(self.error_at_offset(offset, message)),
        }
    }

    fn complex(&mut self, _: usize) -> ParseResult<Type> {
        self.expect("<")?;
        let (offset, element) = (self.offset(), self.ty()?);
        self.expect(">")?;
        self.checked_type(offset, TypeKind::Complex(element))
    }

    fn tuple(&mut self, _: usize) -> ParseResult<Type> {
        let mut types = Types::new();
        self.list("<", ">", |p| p.ty().map(|ty| types.push(ty)))?;
        Ok(self.cx.ty(TypeKind::Tuple(&types)))
    }

    fn vector(&mut self, start: usize) -> ParseResult<Type> {
        self.expect("<")?;
        let (mut shape, mut scalable) = (Shape::new(), SmallVec::<[bool; 8]>::new());
        while self.peek().is_ascii_digit() || self.peek() == b'[' {
            let is_scalable = self.eat("[");
            shape.push(self.dimension()?);
            scalable.push(is_scalable);
            if is_scalable {
                self.expect("]")?;
            }
            self.times()?;
        }
        let element = self.ty()?;
        self.expect(">")?;
        let vector = VectorType { shape: &shape, scalable: &scalable, element };
        self.checked_type(start, TypeKind::Vector(vector))
    }

    fn tensor(&mut self, _: usize) -> ParseResult<Type> {
        let shape = self.shape()?;
        let (offset, element) = (self.offset(), self.ty()?);
        let encoding = if self.eat(",") && self.at_attr() { Some(self.attr()?) } else { None };
        self.expect(">")?;
        if shape.is_none() && encoding.is_some() {
            return Err(self.error("an unranked tensor cannot have an encoding"));
        }
        let tensor = TensorType { shape: shape.as_deref(), element, encoding };
        self.checked_type(offset, TypeKind::Tensor(tensor))
    }

    fn memref(&mut self, start: usize) -> ParseResult<Type> {
        let shape = self.shape()?;
        let element = self.ty()?;
        let (mut layout, mut memory_space) = (None, None::<Attribute>);
        let is_opaque =
            |attr: &mut Attribute| matches!(attr.kind(self.cx), AttrKind::Opaque { .. });
        while self.eat(",") {
            let attr = self.attr()?;
            // An attribute of an unknown dialect is a layout if a memory space follows it.
            if layout.is_none() && shape.is_some() {
                layout = memory_space.take_if(is_opaque);
            }
            let is_layout =
                matches!(attr.kind(self.cx), AttrKind::AffineMap(_) | AttrKind::Strided { .. });
            if memory_space.is_some() {
                return Err(self.error("nothing can follow the memory space of a memref"));
            } else if !is_layout {
                memory_space = Some(attr);
            } else if shape.is_none() {
                return Err(self.error("an unranked memref cannot have a layout"));
            } else if layout.replace(attr).is_some() {
                return Err(self.error("a memref can have only one layout"));
            }
        }
        self.expect(">")?;
        let memref = MemRefType { shape: shape.as_deref(), element, layout, memory_space };
        self.checked_type(start, TypeKind::MemRef(memref))
    }

    /// Parses `<4x?x`, or the `<*x` of an unranked type.
    fn shape(&mut self) -> ParseResult<Option<Shape>> {
        self.expect("<")?;
        if self.eat("*") {
            return self.times().map(|()| None);
        }
        let mut shape = Shape::new();
        loop {
            match self.peek() {
                b'0'..=b'9' => shape.push(self.dimension()?),
                b'?' => {
                    self.advance(1);
                    shape.push(DYNAMIC);
                }
                _ => return Ok(Some(shape)),
            }
            self.times()?;
        }
    }

    /// Parses a size in decimal, so that `0x4` is two dimensions and not a hex number.
    fn dimension(&mut self) -> ParseResult<i64> {
        let rest = self.rest();
        let digits = &rest[..Class::DIGIT.span(rest)];
        match decimal(digits).map(i64::try_from) {
            Some(Ok(size)) if !digits.is_empty() => {
                self.advance(digits.len());
                Ok(size)
            }
            _ => Err(self.error("expected a dimension that fits in 63 bits")),
        }
    }

    fn times(&mut self) -> ParseResult<()> {
        if self.peek() != b'x' {
            return Err(self.expected("`x` after a dimension"));
        }
        self.advance(1);
        Ok(())
    }
}
