//! Everything that ops like `func.func` have in common, so that a dialect's own takes a few lines.
//!
//! ```
//! # extern crate plica_ir as plica;
//! use plica::function::{self, FunctionLike};
//! use plica::text::{OpParser, OpPrinter, ParseResult, Syntax};
//! use plica::*;
//!
//! /// A function that runs on a device.
//! #[op("device.kernel")]
//! #[traits(FunctionLike, Symbol, IsolatedFromAbove, NoTerminator)]
//! pub struct Kernel {
//!     sym_name: Attr<SymbolName>,
//!     function_type: Attr<FunctionType>,
//!     sym_visibility: OptionalAttr<&str>,
//!     arg_attrs: OptionalAttr<Vec<Dictionary>>,
//!     res_attrs: OptionalAttr<Vec<Dictionary>>,
//!     body: Region,
//! }
//!
//! impl Syntax for Kernel {
//!     fn parse(p: &mut OpParser) -> ParseResult<()> {
//!         function::parse(p)
//!     }
//!
//!     fn print(self, p: &mut OpPrinter) {
//!         function::print(*self, p)
//!     }
//! }
//!
//! let mut ir = Ir::new(&Context::new(Registry::new().with(dialect!("device": Kernel))));
//! let text = "device.kernel private @fill(f32 {device.uniform}) -> i1";
//! let module = ir.parse(text)?;
//! assert!(module.display(&ir).to_string().contains(text));
//! # Ok::<(), Diagnostic>(())
//! ```

mod syntax;

pub use syntax::{parse, print};

use crate::graph::attrs::dictionary;
use crate::{
    Attribute, Block, Context, Diagnostic, FunctionType, Ir, Location, NamedAttr, Op, OpTrait,
    TraitCheck, Type, Value, Values, Visibility,
};

const TYPE: &str = "function_type";
const ARGUMENT_ATTRS: &str = "arg_attrs";
const RESULT_ATTRS: &str = "res_attrs";

/// The op is a function. It declares the attributes `sym_name`, `function_type`, `sym_visibility`,
/// `arg_attrs` and `res_attrs`, and its first region is its body, or is empty in a declaration.
#[derive(Clone, Copy, Debug)]
pub struct FunctionLike;

impl OpTrait for FunctionLike {
    const VERIFY: Option<TraitCheck> = Some(|op, ir| Function(op).verify_signature(ir));
}

/// Any op that is [`FunctionLike`]. It dereferences to the [`Op`].
///
/// Its edits keep the type, the attributes and the entry block in step. Calls and returns are left
/// to the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function(Op);

impl Op {
    /// The op as a [`Function`], if it is one.
    pub fn as_function(self, ir: &Ir) -> Option<Function> {
        self.has_trait::<FunctionLike>(ir).then_some(Function(self))
    }
}

impl std::ops::Deref for Function {
    type Target = Op;

    fn deref(&self) -> &Op {
        &self.0
    }
}

/// The arguments or the results.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Arguments,
    Results,
}

impl Side {
    fn attr_name(self) -> &'static str {
        if self == Self::Arguments { ARGUMENT_ATTRS } else { RESULT_ATTRS }
    }

    fn of<'a>(self, signature: FunctionType<'a>) -> &'a [Type] {
        if self == Self::Arguments { signature.inputs } else { signature.results }
    }
}

/// An argument or a result: its type, and its dictionary unless that is empty.
type Slot = (Type, Option<Attribute>);

impl Function {
    /// The types of the arguments and results.
    #[track_caller]
    pub fn signature(self, ir: &Ir) -> FunctionType<'_> {
        match self.attr(ir, TYPE).and_then(|attr| attr.as_type(ir)?.as_function(ir)) {
            Some(signature) => signature,
            None => panic!("'{}' has no '{TYPE}'", self.name(ir)),
        }
    }

    /// The first block of the body. A declaration has none.
    pub fn entry(self, ir: &Ir) -> Option<Block> {
        self.region(ir, 0).entry(ir)
    }

    /// The arguments of the entry block, if there is one.
    pub fn arguments(self, ir: &Ir) -> Option<Values<'_>> {
        Some(self.entry(ir)?.arguments(ir))
    }

    /// Turns a declaration into a definition, with a block that takes the arguments.
    #[track_caller]
    pub fn add_entry(self, ir: &mut Ir) -> Block {
        assert!(self.entry(ir).is_none(), "'{}' has a body already", self.name(ir));
        let inputs = self.signature(ir).inputs.to_vec();
        self.region(ir, 0).add_block(ir, inputs)
    }

    /// The attributes of the argument at `index`.
    pub fn argument_attrs(self, ir: &Ir, index: usize) -> &[NamedAttr] {
        self.attrs_at(ir, Side::Arguments, index)
    }

    /// The attributes of the result at `index`.
    pub fn result_attrs(self, ir: &Ir, index: usize) -> &[NamedAttr] {
        self.attrs_at(ir, Side::Results, index)
    }

    /// Replaces the attributes of the argument at `index`.
    pub fn set_argument_attrs(self, ir: &mut Ir, index: usize, attrs: &[NamedAttr]) {
        let attrs = dictionary(ir, attrs);
        self.edit(ir, Side::Arguments, |slots| slots[index].1 = attrs);
    }

    /// Replaces the attributes of the result at `index`.
    pub fn set_result_attrs(self, ir: &mut Ir, index: usize, attrs: &[NamedAttr]) {
        let attrs = dictionary(ir, attrs);
        self.edit(ir, Side::Results, |slots| slots[index].1 = attrs);
    }

    /// Adds an argument at position `index`, and returns its value if there is a body.
    pub fn insert_argument(
        self,
        ir: &mut Ir,
        index: usize,
        ty: Type,
        at: Location,
    ) -> Option<Value> {
        self.edit(ir, Side::Arguments, |slots| slots.insert(index, (ty, None)));
        Some(self.entry(ir)?.insert_argument(ir, index, ty, at))
    }

    /// Adds a result at position `index`.
    pub fn insert_result(self, ir: &mut Ir, index: usize, ty: Type) {
        self.edit(ir, Side::Results, |slots| slots.insert(index, (ty, None)));
    }

    /// Changes the type of the result at `index`.
    pub fn set_result_type(self, ir: &mut Ir, index: usize, ty: Type) {
        self.edit(ir, Side::Results, |slots| slots[index].0 = ty);
    }

    /// Erases the arguments whose positions `keep` rejects. They must be unused.
    #[track_caller]
    pub fn retain_arguments(self, ir: &mut Ir, keep: impl Fn(usize) -> bool) {
        if let Some(entry) = self.entry(ir) {
            entry.retain_arguments(ir, &keep);
        }
        self.retain(ir, Side::Arguments, keep);
    }

    /// Erases the results whose positions `keep` rejects.
    pub fn retain_results(self, ir: &mut Ir, keep: impl Fn(usize) -> bool) {
        self.retain(ir, Side::Results, keep);
    }

    fn retain(self, ir: &mut Ir, side: Side, keep: impl Fn(usize) -> bool) {
        let mut positions = 0..;
        self.edit(ir, side, |slots| slots.retain(|_| positions.next().is_some_and(&keep)));
    }

    fn dictionaries(self, ir: &Ir, side: Side) -> Option<&[Attribute]> {
        self.attr(ir, side.attr_name())?.as_array(ir)
    }

    fn attrs_at(self, ir: &Ir, side: Side, index: usize) -> &[NamedAttr] {
        self.dictionaries(ir, side).and_then(|all| all[index].as_dictionary(ir)).unwrap_or_default()
    }

    fn slots(self, ir: &Ir, side: Side) -> impl ExactSizeIterator<Item = Slot> + Clone {
        let dictionaries = self.dictionaries(ir, side).unwrap_or_default();
        let is_filled =
            |attr: &Attribute| attr.as_dictionary(ir).is_some_and(|all| !all.is_empty());
        let types = side.of(self.signature(ir)).iter().enumerate();
        types.map(move |(index, &ty)| (ty, dictionaries.get(index).copied().filter(is_filled)))
    }

    fn edit(self, ir: &mut Ir, side: Side, edit: impl FnOnce(&mut Vec<Slot>)) {
        let mut slots = self.slots(ir, side).collect();
        edit(&mut slots);
        let types: Vec<Type> = slots.iter().map(|&(ty, _)| ty).collect();
        let ty = match side {
            Side::Arguments => ir.function_type(&types, self.signature(ir).results),
            Side::Results => ir.function_type(self.signature(ir).inputs, &types),
        };
        self.set_attr(ir, TYPE, ir.type_attr(ty));
        match dictionaries(ir, &slots) {
            Some(attrs) => self.set_attr(ir, side.attr_name(), attrs),
            None => _ = self.remove_attr(ir, side.attr_name()),
        }
    }

    fn verify_signature(self, ir: &Ir) -> Result<(), Diagnostic> {
        let signature = self.signature(ir);
        for side in [Side::Arguments, Side::Results] {
            let Some(dictionaries) = self.dictionaries(ir, side) else { continue };
            let (name, found, wanted) =
                (side.attr_name(), dictionaries.len(), side.of(signature).len());
            let message = format_args!("needs '{name}' to have length {wanted}, not {found}");
            self.require(ir, found == wanted, message)?;
            let mut entries = dictionaries.iter().flat_map(|it| it.as_dictionary(ir)).flatten();
            if let Some(plain) = entries.find(|entry| !entry.name_bytes(ir).contains(&b'.')) {
                let plain = plain.name.display(ir);
                let message = format_args!("has {plain} in '{name}', which lacks a dialect prefix");
                return Err(self.error(ir, message));
            }
        }
        let Some(arguments) = self.arguments(ir) else {
            let is_public = self.visibility(ir) == Visibility::Public;
            return self.require(ir, !is_public, "has no body, so it cannot be public");
        };
        self.require_types(ir, "entry block's arguments", arguments, signature.inputs)
    }
}

/// The array of the slots' dictionaries, unless all are empty.
fn dictionaries(cx: &Context, slots: &[Slot]) -> Option<Attribute> {
    slots.iter().any(|(_, attrs)| attrs.is_some()).then(|| {
        let empty = cx.dictionary(&[]);
        cx.array(&slots.iter().map(|(_, attrs)| attrs.unwrap_or(empty)).collect::<Vec<_>>())
    })
}
