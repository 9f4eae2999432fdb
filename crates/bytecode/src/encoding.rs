//! What a dialect may say about its own bytecode.

use plica_ir::{Attribute, Context, Diagnostic, Ir, Op, Type};

use crate::{DecodeError, Decoder, Encoder};

/// A dialect's own encoding of its types and attributes, and its version.
///
/// No dialect needs one: without it, types and attributes are stored as text. To give one, use
/// `dialect.implements::<dyn Encoding>(Box::new(...))`.
#[allow(unused_variables)]
pub trait Encoding: Send + Sync {
    /// The dialect's version, such as `[1, 2]`, which is stored in each file unless it is empty.
    fn version(&self) -> &[u64] {
        &[]
    }

    /// Brings IR up to date that was written by another `version` of the dialect.
    ///
    /// It is called once, on the root, when the whole file is read and before it is verified.
    fn upgrade(&self, ir: &mut Ir, root: Op, version: &[u64]) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// Encodes one of the dialect's types, or returns false to have it stored as text.
    fn write_type(&self, ty: Type, out: &mut Encoder) -> bool {
        false
    }

    /// Encodes one of the dialect's attributes, or returns false to have it stored as text.
    fn write_attr(&self, attr: Attribute, out: &mut Encoder) -> bool {
        false
    }

    /// Decodes what [`write_type`](Self::write_type) wrote.
    fn read_type(&self, input: &mut Decoder) -> Result<Type, DecodeError> {
        Err(input.error("this dialect has no encoding for types"))
    }

    /// Decodes what [`write_attr`](Self::write_attr) wrote.
    fn read_attr(&self, input: &mut Decoder) -> Result<Attribute, DecodeError> {
        Err(input.error("this dialect has no encoding for attributes"))
    }
}

/// The encoding of the dialect called `name`, if that is registered and has one.
pub(crate) fn of<'c>(cx: &'c Context, name: &str) -> Option<&'c dyn Encoding> {
    cx.registry().dialect(name)?.interface()
}
