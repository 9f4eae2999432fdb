//! Attributes with elements: `dense`, `sparse`, `dense_resource` and `array`.
//!
//! The type comes after the elements. So a literal is first skipped, and then read straight into
//! bytes once the type is known.

use memchr::memchr3;
use smallvec::SmallVec;

use super::literal::{Scalar, decode_hex};
use super::{Mark, ParseResult, Parser, comment_len};
use crate::text::bytes::closing_quote;
use crate::{AttrKind, Attribute, DYNAMIC, TensorType, Type, TypeKind};

type Shape = SmallVec<[i64; 4]>;

/// A shaped type whose dimensions are all known.
#[derive(Clone, Copy)]
struct Shaped<'a> {
    ty: Type,
    shape: &'a [i64],
    element: Type,
    count: u64,
}

impl<'a> Parser<'a> {
    pub(super) fn dense(&mut self, start: usize, ty: Option<Type>) -> ParseResult<Attribute> {
        self.expect("<")?;
        let literal = self.mark();
        self.dense_from_literal(start, ty).or_else(|error| {
            // A fault of syntax explains more than whatever skipping over it led to.
            self.seek(literal);
            if !self.at(">") {
                self.literal_shape()?;
            }
            self.expect(">").and(Err(error))
        })
    }

    fn dense_from_literal(&mut self, start: usize, ty: Option<Type>) -> ParseResult<Attribute> {
        let literal = self.mark();
        let hex = self.hex_string();
        if hex.is_none() {
            self.skip_literal();
        }
        let close = self.offset();
        self.expect(">")?;
        let (ty, end) = (self.elements_type(ty)?, self.mark());
        if ty.is_opaque(self.cx) {
            // The type may be a shaped one, whose shape and elements only its dialect knows.
            self.seek(literal);
            let body = self.literal_text()?;
            self.expect(">")?;
            self.seek(end);
            return Ok(self.cx.attr(AttrKind::Opaque {
                dialect: "builtin",
                body: &body,
                ty: Some(ty),
            }));
        }
        let shaped = self.shaped_type(start, Some(ty))?;
        if let (Some(digits), Some(_)) = (hex, self.numeric(shaped.element)) {
            return self.dense_from_hex(literal.offset, digits, ty);
        }
        self.seek(literal);
        let attr = self.elements(start, shaped)?;
        if self.offset() != close {
            return Err(self.expected_token(">"));
        }
        self.seek(end);
        Ok(attr)
    }

    pub(super) fn sparse(&mut self, start: usize, ty: Option<Type>) -> ParseResult<Attribute> {
        self.expect("<")?;
        let (mut indices, mut values) = ((self.mark(), None), (self.mark(), None));
        if !self.at(">") {
            indices.1 = Some(self.literal_shape()?);
            self.expect(",")?;
            values = (self.mark(), Some(self.literal_shape()?));
        }
        self.expect(">")?;
        let whole = self.shaped_type(start, ty)?;
        let end = self.mark();

        // A lone number stands for one index with equal coordinates, or for equal values.
        let rank = whole.shape.len() as i64;
        let index_shape = match indices.1 {
            None => Shape::from_slice(&[0, rank]),
            Some(shape) if shape.is_empty() => Shape::from_slice(&[1, rank]),
            Some(shape) => shape,
        };
        let value_shape = values.1.filter(|shape| !shape.is_empty());
        let value_shape = value_shape.as_deref().unwrap_or(&index_shape[..1]);
        if self.text[indices.0.offset] == b'"' {
            return Err(self.error_at_offset(indices.0.offset, "indices must be integers"));
        }
        let indices = self.sparse_part(indices.0, &index_shape, Type::I64)?;
        let values = self.sparse_part(values.0, value_shape, whole.element)?;
        self.seek(end);
        self.checked_attr(start, AttrKind::Sparse { ty: whole.ty, indices, values })
    }

    fn sparse_part(&mut self, at: Mark, shape: &[i64], element: Type) -> ParseResult<Attribute> {
        let tensor = TensorType { shape: Some(shape), element, encoding: None };
        let ty = self.checked_type(at.offset, TypeKind::Tensor(tensor))?;
        let shaped = self.shaped_type(at.offset, Some(ty))?;
        self.seek(at);
        if self.numeric(element).is_some()
            && let Some(digits) = self.hex_string()
        {
            return self.dense_from_hex(at.offset, digits, ty);
        }
        self.elements(at.offset, shaped)
    }

    pub(super) fn dense_resource(&mut self, ty: Option<Type>) -> ParseResult<Attribute> {
        self.expect("<")?;
        let key = self.identifier_or_string("the key of a resource")?;
        self.expect(">")?;
        let offset = self.offset();
        let ty = self.elements_type(ty)?;
        let resource = self.source.names().resource(self.cx, &key);
        self.checked_attr(offset, AttrKind::Resource { ty, resource })
    }

    pub(super) fn dense_array(&mut self) -> ParseResult<Attribute> {
        self.expect("<")?;
        let (offset, element) = (self.offset(), self.ty()?);
        let fits = |scalar: &Scalar| {
            scalar.width().is_multiple_of(8) && scalar.width() > 0 && !element.is_index()
        };
        let is_bool = element.int_width() == Some(1);
        let Some(scalar) = self.scalar(element).filter(|scalar| is_bool || fits(scalar)) else {
            let message = "an array holds `i1`, or integers or floats of whole bytes";
            return Err(self.error_at_offset(offset, message));
        };
        let (mut data, limit) = (Vec::new(), self.expansion_limit());
        if !self.at(">") {
            self.expect(":")?;
            loop {
                if is_bool && !self.at("true") && !self.at("false") {
                    return Err(self.error("expected `true` or `false`"));
                }
                if data.len() > limit {
                    return Err(self.too_large(self.offset(), limit));
                }
                self.scalar_into(scalar, &mut data)?;
                if !self.eat(",") {
                    break;
                }
            }
        }
        self.expect(">")?;
        Ok(self.cx.attr(AttrKind::DenseArray { element, data: &data }))
    }

    fn elements_type(&mut self, known: Option<Type>) -> ParseResult<Type> {
        known.map_or_else(|| self.expect(":").and_then(|()| self.ty()), Ok)
    }

    fn shaped_type(&mut self, start: usize, known: Option<Type>) -> ParseResult<Shaped<'a>> {
        let ty = self.elements_type(known)?;
        let Some(shape) = ty.shape(self.cx).filter(|shape| !shape.contains(&DYNAMIC)) else {
            let message = "elements need a tensor, vector or memref type with a static shape";
            return Err(self.error_at_offset(start, message));
        };
        let count = shape.iter().fold(1u64, |count, &size| count.saturating_mul(size as u64));
        Ok(Shaped { ty, shape, element: ty.element(self.cx), count })
    }

    /// The scalar type of a numeric element, and how many scalars it has.
    fn numeric(&self, element: Type) -> Option<(Scalar, usize)> {
        match element.kind(self.cx) {
            TypeKind::Complex(part) => Some((self.scalar(part)?, 2)),
            _ => Some((self.scalar(element)?, 1)),
        }
    }

    /// Goes to the first `>` outside strings and comments, or stays if there is none.
    fn skip_literal(&mut self) {
        let (rest, mut index) = (self.rest(), 0);
        while let Some(found) = memchr3(b'>', b'"', b'/', &rest[index..]) {
            index += found;
            match rest[index] {
                b'>' => return self.advance_lines(index),
                b'/' => index += comment_len(&rest[index..]),
                _ => match closing_quote(&rest[index + 1..]) {
                    Some(len) => index += len + 2,
                    None => return,
                },
            }
        }
    }

    /// Reads a literal, which may be absent, as the elements of `shaped`.
    fn elements(&mut self, start: usize, shaped: Shaped) -> ParseResult<Attribute> {
        let Some((scalar, parts)) = self.numeric(shaped.element) else {
            let mut strings = Vec::new();
            self.literal_of(start, shaped, |p| match p.peek() {
                b'"' => p.string().map(|text| strings.push(p.cx.string(text))),
                _ => Err(p.error_at_offset(start, "elements of this type must be strings")),
            })?;
            return Ok(self.cx.attr(AttrKind::DenseStrings { ty: shaped.ty, strings: &strings }));
        };
        let size = parts * scalar.width().div_ceil(8) as usize;
        let mut data = Vec::new();
        if self.peek() == b'[' {
            // The type may promise more than the text holds.
            let promised = size.saturating_mul(shaped.count as usize);
            data.reserve_exact(promised.min(self.rest().len().saturating_mul(4)));
        }
        let limit = self.expansion_limit();
        self.literal_of(start, shaped, |p| {
            if data.len() > limit {
                return Err(p.too_large(p.offset(), limit));
            }
            match (parts, p.eat("(")) {
                (1, false) => p.scalar_into(scalar, &mut data),
                (2, true) => {
                    p.scalar_into(scalar, &mut data)?;
                    p.expect(",")?;
                    p.scalar_into(scalar, &mut data)?;
                    p.expect(")")
                }
                (1, true) => Err(p.error_at_offset(start, "only a complex element is a pair")),
                _ => Err(p.error_at_offset(start, "a complex element is a pair, as in `(1, 2)`")),
            }
        })?;
        Ok(self.cx.dense(shaped.ty, data))
    }

    /// Walks a literal, and checks that it is one element or has the shape of `shaped`.
    fn literal_of(
        &mut self,
        start: usize,
        shaped: Shaped,
        element: impl FnMut(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<()> {
        let message = if self.at(">") {
            if shaped.count == 0 {
                return Ok(());
            }
            format!("the type has {} elements, but none are given", shaped.count)
        } else {
            let shape = self.literal(element)?;
            if shape.is_empty() || *shape == *shaped.shape {
                return Ok(());
            }
            format!("the elements have the shape {shape:?}, but the type has {:?}", shaped.shape)
        };
        Err(self.error_at_offset(start, message))
    }

    /// Walks an element or nested lists of them, and returns the shape.
    #[inline]
    fn literal(
        &mut self,
        mut element: impl FnMut(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<Shape> {
        const UNKNOWN: i64 = -1;
        const RAGGED: &str = "the lists of these elements differ in length or depth";
        // `counts` has the items so far of each open list; `shape` has the length for each depth.
        let (mut counts, mut shape) = (Shape::new(), Shape::new());
        let mut rank = None;
        loop {
            let mut is_empty = false;
            while !is_empty && self.eat("[") {
                counts.push(0);
                is_empty = self.at("]");
            }
            if !is_empty {
                element(self)?;
            }
            if *rank.get_or_insert(counts.len()) != counts.len() {
                return Err(self.error(RAGGED));
            }
            if shape.is_empty() {
                shape.resize(counts.len(), UNKNOWN);
            }
            loop {
                let Some(count) = counts.last_mut() else { return Ok(shape) };
                if !std::mem::take(&mut is_empty) {
                    *count += 1;
                    if self.eat(",") {
                        break;
                    }
                }
                let count = *count;
                self.expect("]")?;
                counts.pop();
                let length = std::mem::replace(&mut shape[counts.len()], count);
                if length != UNKNOWN && length != count {
                    return Err(self.error(RAGGED));
                }
            }
        }
    }

    /// Checks the syntax of a literal, which may be absent, and returns it as `dense<...>`.
    fn literal_text(&mut self) -> ParseResult<Vec<u8>> {
        let start = self.offset();
        if !self.at(">") {
            self.literal_shape()?;
        }
        Ok([b"dense<", &self.text[start..self.offset()], b">"].concat())
    }

    /// Checks the syntax of a literal of any type, and returns its shape.
    fn literal_shape(&mut self) -> ParseResult<Shape> {
        let scalar = |p: &mut Self| match p.peek() {
            b'"' => p.string().map(drop),
            b'0'..=b'9' | b'-' => p.number().map(drop),
            _ if p.eat("true") || p.eat("false") => Ok(()),
            _ => Err(p.error("expected an element: a number, a string, `true` or `false`")),
        };
        self.literal(|p| {
            if !p.eat("(") {
                return scalar(p);
            }
            scalar(p)?;
            p.expect(",")?;
            scalar(p)?;
            p.expect(")")
        })
    }

    /// Parses one number or truth value, and appends its bytes.
    #[inline]
    fn scalar_into(&mut self, scalar: Scalar, data: &mut Vec<u8>) -> ParseResult<()> {
        if !matches!(self.peek(), b'0'..=b'9' | b'-') {
            let (is_bool, value) = (scalar.width() == 1, self.at("true"));
            if !(is_bool && (self.eat("true") || self.eat("false"))) {
                return Err(self.error("expected a number"));
            }
            data.push(value.into());
            return Ok(());
        }
        let number = self.number()?;
        match scalar {
            Scalar::Int { width, signedness } => self.int_value(number, width, signedness)?,
            Scalar::Float(format) => self.float_value(number, format)?.to_int_bits(),
        }
        .write_le_bytes(data);
        Ok(())
    }

    /// Makes elements from the hex form of one or all of them.
    fn dense_from_hex(&self, offset: usize, digits: &[u8], ty: Type) -> ParseResult<Attribute> {
        let data =
            decode_hex(digits).ok_or_else(|| "expected pairs of hex digits after `0x`".into());
        data.and_then(|data| self.cx.unpack_raw(ty, data.into()))
            .map_err(|message| self.error_at_offset(offset, message))
    }
}
