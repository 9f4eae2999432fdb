//! Prints ops, blocks and regions.

mod fields;
mod format;
mod generic;
mod names;
mod region;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::{fmt, io};

use names::{Inherited, Names};
pub use region::RegionStyle;

use super::printer::Outlet;
use super::{Metadata, PrintFlags, Printer};
use crate::{Field, Ir, Op, OpDef};

/// With this many ops, it pays to write text while more is printed.
const LARGE_FILE: usize = 30_000;

/// Prints one op's custom syntax. It dereferences to a [`Printer`] for text, types and attributes.
pub struct OpPrinter<'a> {
    text: Printer<'a>,
    ir: &'a Ir,
    /// The names in each body that the op at hand can see, innermost last.
    names: Vec<Arc<Names>>,
    indent: usize,
    default_dialect: &'static str,
    /// Whether a long region may be shared out among threads, which happens only once.
    may_share: bool,
}

impl<'a> OpPrinter<'a> {
    /// A printer that names values as it would for the whole isolated op around `op`.
    fn new(ir: &'a Ir, text: Printer<'a>, op: Op) -> Self {
        let flags = text.flags();
        let names = match op.ancestors(ir).find(|parent| parent.body != op.body) {
            Some(_)
                if op.inner_body(ir).is_some()
                    && op.operands(ir).len() + op.results(ir).len() == 0 =>
            {
                None
            }
            Some(parent) => Some(Names::inside(ir, parent, op.body, Inherited::default(), flags)),
            None => Some(Names::around(ir, op, flags)),
        };
        let names = names.into_iter().map(Arc::new).collect();
        let may_share = ir.registry().uses_threads();
        Self { text, ir, names, indent: 0, default_dialect: "builtin", may_share }
    }

    /// The IR that is being printed.
    #[inline]
    pub fn ir(&self) -> &'a Ir {
        self.ir
    }

    /// Starts a new line, indented like the op at hand.
    #[inline]
    pub fn newline(&mut self) {
        const BLANK_LINE: &[u8; 65] =
            b"\n                                                                ";
        self.text.start_of(BLANK_LINE, 1 + self.indent.min(64));
        for done in (64..self.indent).step_by(64) {
            self.text.bytes(&BLANK_LINE[1..=(self.indent - done).min(64)]);
        }
    }

    /// Runs `print` with new lines indented one step further.
    pub fn indented(&mut self, print: impl FnOnce(&mut Self)) {
        self.indent += 2;
        print(self);
        self.indent -= 2;
    }

    fn operation(&mut self, op: Op) {
        let (ir, (data, body)) = (self.ir, self.ir.op_in_body(op));
        let (flags, inner) =
            (self.text.flags(), body.structure(data).and_then(|structure| structure.inner));
        if data.results.len > 0 {
            let names = self.names.last().expect("an op with results has names");
            names.print_results(&mut self.text, data.results.range());
            self.text.text(" = ");
        }
        if let Some(inner) = inner {
            let inherited = self.names.last().and_then(|names| names.inner.get(&inner)).cloned();
            self.names.push(Arc::new(Names::inside(
                ir,
                op,
                inner,
                inherited.unwrap_or_default(),
                flags,
            )));
        }
        if flags.debug_info {
            self.text.visit_location(data.location, true);
        }
        match data.name.info(ir).map(|info| info.def()).filter(|_| !flags.generic) {
            Some(def) if def.hooks.syntax.is_some() || format_serves(ir, op, def) => {
                self.custom_op(op, def)
            }
            _ => self.generic_op(op),
        }
        if flags.debug_info {
            self.text.byte(b' ');
            self.unvisited(|p| p.location(data.location, true));
        }
        if inner.is_some() {
            self.names.pop();
        }
    }

    #[inline]
    fn custom_op(&mut self, op: Op, def: &'static OpDef) {
        let has_dot = def.name.as_bytes().get(self.default_dialect.len()) == Some(&b'.');
        let short =
            has_dot.then(|| def.name.strip_prefix(self.default_dialect)?.get(1..)).flatten();
        self.text.text(short.filter(|short| !short.contains('.')).unwrap_or(def.name));
        match def.hooks.syntax {
            Some((_, print)) => print(op, self),
            None => self.elements(op, def, def.format),
        }
    }

    /// Runs `print` without letting it affect which aliases there are, or their order.
    #[inline]
    fn unvisited(&mut self, print: impl FnOnce(&mut Self)) {
        self.text.set_visiting(false);
        print(self);
        self.text.set_visiting(true);
    }
}

impl<'a> Deref for OpPrinter<'a> {
    type Target = Printer<'a>;

    #[inline]
    fn deref(&self) -> &Printer<'a> {
        &self.text
    }
}

impl DerefMut for OpPrinter<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.text
    }
}

impl Op {
    /// Writes the op as a file: its aliases, the op, a newline, and the file metadata.
    ///
    /// The op must be valid, unless `flags` asks for the generic form.
    pub fn write(self, ir: &Ir, flags: &PrintFlags, out: &mut dyn io::Write) -> io::Result<()> {
        let none = Metadata::default();
        let metadata = ir.metadata().unwrap_or(&none);
        let print = |text| {
            let mut printer = OpPrinter::new(ir, text, self);
            printer.operation(self);
            if !flags.local_scope {
                printer.text.byte(b'\n');
            }
            printer.text
        };
        if !ir.registry().uses_threads() || self.walk(ir).nth(LARGE_FILE).is_none() {
            return print(Printer::new(ir, flags)).finish(metadata, out);
        }
        Outlet::draining_to(out, |outlet| Printer::stream(ir, flags, metadata, outlet, print))
    }

    /// The op as text, for snapshots and messages. An invalid op is shown in generic form, and one
    /// that has a parent is shown without aliases.
    pub fn display(self, ir: &Ir) -> impl fmt::Display {
        let flags = PrintFlags { local_scope: self.parent(ir).is_some(), ..PrintFlags::default() };
        self.display_with(ir, flags)
    }

    /// Like [`display`](Self::display), with a choice of flags.
    pub fn display_with(self, ir: &Ir, mut flags: PrintFlags) -> impl fmt::Display {
        flags.generic = flags.generic || self.verify(ir).is_err();
        fmt::from_fn(move |f| {
            let mut bytes = Vec::new();
            self.write(ir, &flags, &mut bytes).map_err(|_| fmt::Error)?;
            f.write_str(String::from_utf8_lossy(&bytes).trim_end())
        })
    }

    /// Prints the op to standard error.
    pub fn dump(self, ir: &Ir) {
        eprintln!("{}", self.display(ir));
    }
}

/// Whether `def` has a format, and that tells the types of the results of `op`. It does not if it
/// leaves one to an attribute of an unregistered dialect that shows none.
#[inline]
fn format_serves(ir: &Ir, op: Op, def: &OpDef) -> bool {
    let is_untyped = |field: &Field| match *field {
        Field::Attr(index) => {
            op.properties(ir)[index as usize].is_some_and(|it| it.ty(ir).is_none())
        }
        _ => false,
    };
    !def.format.is_empty() && !def.results.iter().any(|it| it.rule.peers.iter().any(is_untyped))
}
