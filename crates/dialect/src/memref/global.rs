//! Buffers that last as long as the program.

use plica_ir::constraint::MemRef;
use plica_ir::text::{Directive, OpParser, OpPrinter, ParseResult};
use plica_ir::*;

use super::cast::verify_alignment;

/// Defines a named buffer, or declares one that is defined elsewhere.
#[op(
    "memref.global",
    format = "($sym_visibility^)? (`constant` $constant^)? $sym_name `:` custom<Contents>($ty, $initial_value) attr-dict"
)]
#[traits(Symbol)]
pub struct Global {
    sym_name: Attr<SymbolName>,
    /// `public`, `private` or `nested`.
    sym_visibility: OptionalAttr<&str>,
    /// A memref type whose sizes are all known.
    #[name("type")]
    ty: Attr<Type>,
    /// The elements, or `unit` if they begin undefined. A declaration has none.
    initial_value: OptionalAttr<Attribute>,
    /// Whether writing to the buffer is undefined.
    constant: Flag,
    /// The buffer's address is a multiple of this many bytes.
    alignment: OptionalAttr<i64>,
}

impl Global {
    /// The elements, if they are known and never change.
    pub fn constant_value(self, ir: &Ir) -> Option<Attribute> {
        self.initial_value(ir).filter(|&value| value != Attribute::UNIT && self.constant(ir))
    }
}

/// The sizes of a memref type that a global may have.
fn static_sizes(cx: &Context, ty: Type) -> Option<&[i64]> {
    ty.as_memref(cx).and(ty.static_shape(cx))
}

const NOT_STATIC: &str = "needs a memref type whose sizes are all known";

/// `memref<2xi32> = dense<[1, 2]>`, where the type of the elements goes without saying.
struct Contents;

impl Directive for Contents {
    fn parse(p: &mut OpParser, _: &[Field]) -> ParseResult<()> {
        let (cx, ty) = (p.context(), p.ty()?);
        let sizes = static_sizes(cx, ty).ok_or_else(|| p.op_error(NOT_STATIC))?;
        p.set_attribute(Global::TY, ty);
        if !p.eat("=") {
            return Ok(());
        }
        let value = if p.eat("uninitialized") {
            Attribute::UNIT
        } else {
            let tensor = TypeKind::Tensor(TensorType {
                shape: Some(sizes),
                element: ty.element(cx),
                encoding: None,
            });
            tensor.verify(cx).map_err(|reason| p.error(reason))?;
            p.attr_of_type(cx.ty(tensor))?
        };
        p.set_attribute(Global::INITIAL_VALUE, value);
        Ok(())
    }

    fn print(p: &mut OpPrinter, op: Op, _: &[Field]) {
        let (ir, global) = (p.ir(), Global::wrap(op));
        p.ty(global.ty(ir));
        match global.initial_value(ir) {
            Some(Attribute::UNIT) => p.text(" = uninitialized"),
            Some(elements) => {
                p.text(" = ");
                p.attr_without_type(elements);
            }
            None => {}
        }
    }
}

impl Verify for Global {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        verify_alignment(ir, *self, self.alignment(ir))?;
        let sizes = static_sizes(ir, self.ty(ir)).ok_or_else(|| self.error(ir, NOT_STATIC))?;
        let Some(value) = self.initial_value(ir).filter(|&value| value != Attribute::UNIT) else {
            return Ok(());
        };
        let is_typed_string = matches!(value.kind(ir), AttrKind::String(..));
        let fits =
            |ty: Type| ty.shape(ir) == Some(sizes) && ty.element(ir) == self.ty(ir).element(ir);
        let is_valid = !is_typed_string && value.ty(ir).is_some_and(fits);
        self.require(ir, is_valid, "needs initial elements of its own shape and element type")
    }
}

/// Gives the buffer of a [`Global`].
#[op("memref.get_global", format = "$symbol `:` type($memref) attr-dict")]
#[traits(Pure)]
pub struct GetGlobal {
    #[name("name")]
    symbol: Attr<FlatSymbolRef>,
    memref: Result<MemRef>,
}

impl GetGlobal {
    /// The global that is named.
    pub fn global(self, ir: &Ir) -> Option<Global> {
        self.lookup_symbol(ir, self.symbol(ir).0)?.cast(ir)
    }
}

impl Verify for GetGlobal {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.require(ir, static_sizes(ir, self.memref(ir).ty(ir)).is_some(), NOT_STATIC)
    }

    fn verify_symbols(self, ir: &Ir) -> Result<(), Diagnostic> {
        let name = self.symbol(ir).0.display(ir);
        let global = self
            .global(ir)
            .ok_or_else(|| self.error(ir, format_args!("finds no global named {name}")))?;
        let (ty, wanted) = (global.ty(ir), self.memref(ir).ty(ir));
        self.require(
            ir,
            ty == wanted,
            format_args!("gives a {}, but {name} is a {}", wanted.display(ir), ty.display(ir)),
        )
    }
}
