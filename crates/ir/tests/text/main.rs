//! The text of types, attributes and locations, through the public API.

mod cursor;
mod files;
mod values;

use plica_ir::text::PrintFlags;
use plica_ir::{Context, Diagnostic, Ir, Registry};

fn context() -> Context {
    Context::new(Registry::new().allow_unregistered())
}

/// Parses a file and prints it again.
fn reprint(text: &str, flags: &PrintFlags) -> Result<String, Diagnostic> {
    let (mut ir, mut out) = (Ir::new(&context()), Vec::new());
    ir.parse_file("in", text)?.write(&ir, flags, &mut out).unwrap();
    Ok(String::from_utf8(out).unwrap())
}

/// An op whose one attribute is `attr`.
fn holding(attr: &str) -> String {
    format!("\"t.op\"() {{a = {attr}}} : () -> ()\n")
}
