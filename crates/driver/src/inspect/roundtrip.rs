//! Checks that printing loses nothing, which tests a dialect's parser against its printer.

use plica_ir::text::{PrintFlags, Source};
use plica_ir::{Context, Diagnostic, Ir, Op};

use super::print;

/// Prints `root` in each form, parses that in a `fresh` context, and compares the two.
pub fn check(ir: &Ir, root: Op, fresh: impl Fn() -> Context) -> Result<(), Diagnostic> {
    let flags = |generic| PrintFlags { generic, debug_info: true, ..PrintFlags::default() };
    let original = print(ir, root, &flags(true));
    for (form, text) in [("generic", &original), ("custom", &print(ir, root, &flags(false)))] {
        let fault = |what| root.error(ir, format!("does not survive its {form} form: {what}"));
        let mut copy = Ir::new(&fresh());
        let parsed = copy.parse_single_op(&Source::new(&copy, "<printed>", text, 1));
        let parsed = parsed.and_then(|op| op.verify(&copy).map(|()| op)).map_err(|error| {
            let number = error.position().filter(|at| at.file == "<printed>").map(|at| at.line);
            let line = number.and_then(|number| lines(text).nth(number.checked_sub(1)? as usize));
            fault(format!(
                "{}{}",
                error.message(),
                line.map_or(String::new(), |l| format!("\n  {l}"))
            ))
        })?;
        // Custom syntax has no place for the locations of some arguments, such as a loop's.
        let compared = PrintFlags { debug_info: form == "generic", ..flags(true) };
        let (before, again) = (print(ir, root, &compared), print(&copy, parsed, &compared));
        if again != before {
            let difference = lines(&before).zip(lines(&again)).find(|(old, new)| old != new);
            let (old, new) = difference.unwrap_or_default();
            return Err(fault(format!("the IR differs\n  before: {old}\n  after:  {new}")));
        }
    }
    Ok(())
}

fn lines(text: &[u8]) -> impl Iterator<Item = String> {
    text.split(|&byte| byte == b'\n').map(|line| String::from_utf8_lossy(line).trim().into())
}
