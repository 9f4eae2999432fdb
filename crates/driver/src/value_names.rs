//! Gives values the names that they have in the source, so that they print under those.

use plica_ir::text::Source;
use plica_ir::{Ir, Location, LocationKind, Op, Walker};

/// Wraps the location of each op and block argument in its name. What a rewrite makes of an op
/// takes over its location, and so its name.
pub fn from_source(ir: &mut Ir, root: Op, source: &Source, first_line: u32) {
    let text = source.text();
    let line_starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', text).map(|at| at + 1));
    let line_starts: Vec<_> = line_starts.collect();
    let named = |ir: &Ir, location: Location, find: fn(&[u8], usize) -> Option<&[u8]>| {
        let LocationKind::File { file, line, column } = location.kind(ir) else { return None };
        let line_start = line_starts.get(line.checked_sub(first_line)? as usize)?;
        let offset = line_start + column.checked_sub(1)? as usize;
        let name = (file == source.name() && offset < text.len()).then(|| find(text, offset))??;
        Some(ir.location(LocationKind::Name { name: ir.string(name), child: location }))
    };
    let mut walker = Walker::pre_order(root);
    while let Some(op) = walker.next(ir) {
        if !op.results(ir).is_empty()
            && let Some(location) = named(ir, op.location(ir), result_name)
        {
            op.set_location(ir, location);
        }
        let blocks = op.regions(ir).flat_map(|region| region.blocks(ir));
        for argument in blocks.flat_map(|block| block.arguments(ir)).collect::<Vec<_>>() {
            if let Some(location) = named(ir, argument.location(ir), name_at) {
                argument.set_location(ir, location);
            }
        }
    }
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"$._-".contains(byte)
}

/// The name after the `%` at `offset`, unless it is like those that the printer gives arguments.
fn name_at(text: &[u8], offset: usize) -> Option<&[u8]> {
    let name = text[offset..].strip_prefix(b"%")?.split(|byte| !is_in_name(byte)).next()?;
    let is_default = name.strip_prefix(b"arg").is_some_and(|n| n.iter().all(u8::is_ascii_digit));
    (!is_default).then_some(name)
}

/// The first name before the `=` of the op whose own name is at `offset`.
fn result_name(text: &[u8], offset: usize) -> Option<&[u8]> {
    let mut before = text[..offset].trim_ascii_end().strip_suffix(b"=")?;
    loop {
        let sigil = memchr::memrchr(b'%', before)?;
        match before[..sigil].trim_ascii_end().strip_suffix(b",") {
            Some(earlier) => before = earlier,
            None => return name_at(text, sigil),
        }
    }
}
