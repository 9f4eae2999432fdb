//! The `builtin` dialect's ops. Its types and attributes are [`TypeKind`](crate::TypeKind) and
//! [`AttrKind`](crate::AttrKind).

use crate::declare::traits::*;
use crate::{
    Block, Builder, Diagnostic, Dialect, Fold, FoldContext, Folded, InsertPoint, Ir, Location,
    SymbolName, Verify, dialect, op,
};

/// The `builtin` dialect, which every registry has.
pub(crate) fn dialect() -> Dialect {
    dialect!("builtin": Module, UnrealizedConversionCast)
}

/// The container at the top of a file: one block of ops, in which symbols are looked up.
#[op(
    "builtin.module",
    default_dialect = "builtin",
    format = "($sym_name^)? attr-dict-with-keyword $body"
)]
#[traits(IsolatedFromAbove, GraphRegions, SingleBlock, NoTerminator, NoRegionArguments)]
#[traits(Symbol, SymbolTable, AffineScope)]
pub struct Module {
    /// The name by which an enclosing module knows this one.
    sym_name: OptionalAttr<SymbolName>,
    /// `public`, `private` or `nested`.
    sym_visibility: OptionalAttr<&str>,
    /// The contents.
    body: Region,
}

impl Module {
    /// Creates an empty module that has no parent.
    pub fn new(ir: &mut Ir, location: Location) -> Self {
        let mut builder = Builder::new(ir, InsertPoint::TopLevel);
        builder.set_location(location);
        let module = Self::create(&mut builder);
        module.body(ir).add_block(ir, []);
        module
    }

    /// The block that holds the contents.
    pub fn block(self, ir: &Ir) -> Block {
        self.body(ir).entry(ir).expect("a module has a block")
    }
}

impl Verify for Module {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.require(ir, !self.body(ir).is_empty(ir), "must have a block")?;
        let is_plain = self.dialect_attrs(ir).count() < self.discardable_attrs(ir).len();
        self.require(
            ir,
            !is_plain,
            "may only have attributes whose names begin with a dialect and a dot",
        )
    }
}

/// Stands for a conversion between two lists of types that has not been decided yet. It has no
/// meaning of its own, and cancels against the opposite cast.
#[op(
    "builtin.unrealized_conversion_cast",
    format = "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict"
)]
#[traits(Pure)]
pub struct UnrealizedConversionCast {
    /// The values to convert.
    inputs: Operands,
    /// The converted values.
    outputs: Results,
}

impl Verify for UnrealizedConversionCast {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.require(ir, !self.outputs(ir).is_empty(), "must have at least one result")
    }
}

impl Fold for UnrealizedConversionCast {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let has_output_types = |cast: &Self| cast.inputs(cx).types().eq(self.outputs(cx).types());
        if has_output_types(&self) {
            return Folded::results(self.inputs(cx));
        }
        let earlier = self.inputs(cx).next()?.defined_by::<Self>(cx).filter(has_output_types)?;
        earlier.outputs(cx).eq(self.inputs(cx)).then(|| Folded::results(earlier.inputs(cx)))?
    }
}
