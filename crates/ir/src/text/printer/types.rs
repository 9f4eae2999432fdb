//! Types.

use super::aliases::LONGEST_PLAIN_TUPLE;
use super::attribute::Typed;
use super::{Key, Printer};
use crate::text::bytes::balanced_len;
use crate::{Child, DYNAMIC, Signedness, Type, TypeKind};

impl Printer<'_> {
    /// Prints a type.
    #[inline]
    pub fn ty(&mut self, ty: Type) {
        match ty {
            Type::I1 => self.text("i1"),
            Type::I8 => self.text("i8"),
            Type::I16 => self.text("i16"),
            Type::I32 => self.text("i32"),
            Type::I64 => self.text("i64"),
            Type::F32 => self.text("f32"),
            Type::F64 => self.text("f64"),
            Type::INDEX => self.text("index"),
            _ => self.rarer_type(ty),
        }
    }

    fn rarer_type(&mut self, ty: Type) {
        let Some(key) = Key::of_type(ty) else { return self.spell_type(ty) };
        let value = Child::Type(ty);
        self.uniqued(key, value, |p| match ty.kind(p.cx) {
            TypeKind::Tuple(members) if members.len() > LONGEST_PLAIN_TUPLE && p.alias(value) => {}
            _ => p.spell_type(ty),
        });
    }

    /// Prints types with commas between.
    #[inline]
    pub fn types(&mut self, types: impl IntoIterator<Item = Type>) {
        self.list(types, Self::ty);
    }

    /// Prints the types after an arrow: in parentheses, unless there is just one and it is not a
    /// function type.
    #[inline]
    pub fn result_types(&mut self, types: impl IntoIterator<Item = Type>) {
        let mut types = types.into_iter();
        match (types.next(), types.next()) {
            (Some(only), None) if only.as_function(self.cx).is_none() => self.ty(only),
            (first, second) => {
                self.byte(b'(');
                self.types(first.into_iter().chain(second).chain(types));
                self.byte(b')');
            }
        }
    }

    /// Prints `(inputs) -> results`.
    #[inline]
    pub fn function_type(
        &mut self,
        inputs: impl IntoIterator<Item = Type>,
        results: impl IntoIterator<Item = Type>,
    ) {
        self.byte(b'(');
        self.types(inputs);
        self.text(") -> ");
        self.result_types(results);
    }

    /// Prints a size, stride or offset, which is `?` if it is [`DYNAMIC`].
    pub fn size(&mut self, size: i64) {
        if size == DYNAMIC { self.byte(b'?') } else { self.number(size) }
    }

    /// Prints a type itself, never its alias.
    pub(super) fn spell_type(&mut self, ty: Type) {
        match ty.kind(self.cx) {
            TypeKind::Integer { width, signedness } => {
                self.text(match signedness {
                    Signedness::Signless => "i",
                    Signedness::Signed => "si",
                    Signedness::Unsigned => "ui",
                });
                self.number(width);
            }
            TypeKind::Index => self.text("index"),
            TypeKind::Float(format) => self.text(format.name()),
            TypeKind::None => self.text("none"),
            TypeKind::Complex(element) => self.angled("complex", |p| p.ty(element)),
            TypeKind::Tuple(members) => self.angled("tuple", |p| p.types(members.iter().copied())),
            TypeKind::Function(function) => {
                self.function_type(
                    function.inputs.iter().copied(),
                    function.results.iter().copied(),
                );
            }
            TypeKind::Vector(vector) => self.angled("vector", |p| {
                for (index, &size) in vector.shape.iter().enumerate() {
                    let is_scalable = vector.scalable.get(index) == Some(&true);
                    p.text(if is_scalable { "[" } else { "" });
                    p.size(size);
                    p.text(if is_scalable { "]x" } else { "x" });
                }
                p.ty(vector.element);
            }),
            TypeKind::Tensor(tensor) => self.angled("tensor", |p| {
                p.shaped(tensor.shape, tensor.element);
                if let Some(encoding) = tensor.encoding {
                    p.text(", ");
                    p.attr(encoding);
                }
            }),
            TypeKind::MemRef(memref) => self.angled("memref", |p| {
                p.shaped(memref.shape, memref.element);
                for attr in memref.layout.into_iter().chain(memref.memory_space) {
                    p.text(", ");
                    p.typed_attr(attr, Typed::UnlessDefault);
                }
            }),
            TypeKind::Dialect { def, .. } => {
                self.declared(b'!', def.name, |p| def.print_type_body(p, ty))
            }
            TypeKind::Opaque { dialect, body } => self.opaque(b'!', dialect, body),
        }
    }

    fn shaped(&mut self, shape: Option<&[i64]>, element: Type) {
        if shape.is_none() {
            self.text("*x");
        }
        for &size in shape.unwrap_or_default() {
            self.size(size);
            self.byte(b'x');
        }
        self.ty(element);
    }

    /// Prints `keyword<body>`.
    pub(super) fn angled(&mut self, keyword: &str, body: impl FnOnce(&mut Self)) {
        self.text(keyword);
        self.byte(b'<');
        body(self);
        self.byte(b'>');
    }

    /// Prints `!dialect.name<body>`, or `!dialect<name body>` if the body has no brackets of its own.
    pub(super) fn declared(&mut self, sigil: u8, name: &str, body: impl FnOnce(&mut Self)) {
        self.byte(sigil);
        let start = self.text.len();
        self.text(name);
        body(self);
        if !matches!(self.text[start + name.len()..], [] | [b'<', .., b'>'])
            && let Some(dot) = name.find('.')
        {
            self.text[start + dot] = b'<';
            self.byte(b'>');
        }
    }

    /// Prints `!dialect.body` if that reads back, and otherwise `!dialect<body>`.
    pub(super) fn opaque(&mut self, sigil: u8, dialect: &str, body: &[u8]) {
        let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_');
        let after_name = &body[body.iter().take_while(in_name).count()..];
        let is_name = body.first().is_some_and(u8::is_ascii_alphabetic)
            && (after_name.is_empty()
                || after_name[0] == b'<' && balanced_len(after_name) == Ok(after_name.len()));
        self.byte(sigil);
        // A last `-` would make an arrow of the closing bracket, so it can only have ended a name.
        if is_name || body.ends_with(b"-") {
            self.text(dialect);
            self.byte(b'.');
            self.bytes(body);
        } else {
            self.angled(dialect, |p| p.bytes(body));
        }
    }
}
