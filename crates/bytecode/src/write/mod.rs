//! Writes bytecode.
//!
//! The ops are drafted first, on all cores. What they refer to is then numbered and encoded on one,
//! and the drafts become bytes on all cores again.

mod buffer;
mod builtin;
mod draft;
mod encoder;
mod numbers;
mod ops;
mod resources;
mod table;

use std::io;
use std::sync::LazyLock;

use plica_ir::text::{Fragments, Metadata};
use plica_ir::{Diagnostic, Ir, Op, stack};

use crate::encoding;
use crate::format::{MAGIC, PRODUCER, VERSION, section, since};
use buffer::Buffer;
use draft::{Draft, Finished};
pub use encoder::Encoder;
use encoder::Entry;
use resources::Resources;

/// An op that is encoded and ready to be written. It borrows large constants from the IR.
pub struct Bytecode<'a> {
    version: u64,
    strings: Buffer<'a>,
    dialects: Buffer<'a>,
    properties: Buffer<'a>,
    resources: Resources<'a>,
    attrs: Vec<Entry<'a>>,
    types: Vec<Entry<'a>>,
    /// How many places follow `attrs` in their table.
    place_count: usize,
    root: Draft<'a>,
    pieces: Vec<Finished>,
}

impl<'a> Bytecode<'a> {
    /// Encodes `op`, which must use no value from outside itself, in a version from 0 to
    /// [`VERSION`].
    pub fn new(ir: &'a Ir, op: Op, version: u64) -> Result<Self, Diagnostic> {
        static NO_METADATA: LazyLock<Metadata> = LazyLock::new(Metadata::default);
        let fail = |message| {
            Diagnostic::error(ir, op.location(ir), format!("cannot write bytecode: {message}"))
        };
        if version > VERSION {
            return Err(fail(format!("version {version} is newer than {VERSION}, the last known")));
        }
        let metadata = ir.metadata().unwrap_or(&NO_METADATA);
        let mut root = ops::draft(ir, op, version)?;
        let mut encoder = Encoder::new(ir, version, Fragments::new(ir, metadata));
        root.resolve(&mut encoder).map_err(fail)?;
        let [attrs, types] = encoder.entries();
        let place_count = root.number_places(attrs.len());
        Ok(Self {
            version,
            resources: Resources::new(&mut encoder, metadata).map_err(fail)?,
            dialects: dialect_section(&mut encoder).map_err(fail)?,
            properties: property_section(&encoder),
            strings: string_section(encoder),
            pieces: root.finish_pieces(ir.registry().uses_threads() && !stack::is_extended()),
            attrs,
            types,
            place_count,
            root,
        })
    }

    /// Writes the file.
    pub fn write_to(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let (places, place_sizes) = self.root.encode_places();
        let (mut entries, mut sizes) = (Buffer::default(), Buffer::default());
        sizes.count(self.attrs.len() + self.place_count);
        sizes.count(self.types.len());
        add_entries(&self.attrs, &mut entries, &mut sizes);
        if self.place_count > 0 {
            sizes.count(0);
            sizes.count(self.place_count);
            let of_pieces = self.pieces.iter().map(|piece| (&piece.places, &piece.place_sizes));
            for (places, place_sizes) in [(&places, &place_sizes)].into_iter().chain(of_pieces) {
                entries.append(places);
                sizes.append(place_sizes);
            }
        }
        add_entries(&self.types, &mut entries, &mut sizes);
        let ops = self.root.encode_ops(&self.pieces);

        let mut file = Buffer::default();
        file.copy(MAGIC);
        file.number(self.version);
        file.copy(format!("{PRODUCER} {}\0", env!("CARGO_PKG_VERSION")).as_bytes());
        add_section(&mut file, section::DIALECTS, &self.dialects, 0);
        add_section(&mut file, section::ENTRY_SIZES, &sizes, 0);
        add_section(&mut file, section::ENTRIES, &entries, 0);
        add_section(&mut file, section::OPS, &ops, 0);
        add_section(&mut file, section::RESOURCE_SIZES, &self.resources.sizes, 0);
        add_section(&mut file, section::RESOURCES, &self.resources.data, self.resources.alignment);
        add_section(&mut file, section::STRINGS, &self.strings, 0);
        if self.version >= since::PROPERTIES {
            add_section(&mut file, section::PROPERTIES, &self.properties, 0);
        }
        file.write_to(out)
    }
}

fn add_section<'b>(file: &mut Buffer<'b>, id: u8, contents: &'b Buffer, alignment: usize) {
    file.byte(if alignment > 1 { id | section::ALIGNED } else { id });
    file.count(contents.len());
    if alignment > 1 {
        file.count(alignment);
        file.align(alignment);
    }
    file.append(contents);
}

fn add_entries<'b>(table: &'b [Entry], entries: &mut Buffer<'b>, sizes: &mut Buffer) {
    for group in table.chunk_by(|one, next| one.dialect == next.dialect) {
        sizes.count(group[0].dialect);
        sizes.count(group.len());
        for entry in group {
            sizes.flagged(entry.data.len(), !entry.is_text);
            entries.append(&entry.data);
        }
    }
}

/// The dialects with their versions, and then the names of ops.
fn dialect_section<'a>(encoder: &mut Encoder<'a>) -> Result<Buffer<'a>, String> {
    let Encoder { cx, version, ref mut strings, ref mut dialects, ref names, .. } = *encoder;
    let mut name = |out: &mut Buffer, name: &'a str, flag: Option<bool>| {
        let number = strings.number(name.as_bytes().into());
        match flag {
            Some(flag) => out.flagged(number, flag),
            None => out.count(number),
        }
    };
    let split = |&kind: &plica_ir::OpName| {
        let whole = kind.as_str(cx);
        let (dialect, rest) =
            whole.split_once('.').filter(|(_, rest)| !rest.is_empty()).unwrap_or((whole, ""));
        (dialects.number(dialect), rest, kind.index().is_some())
    };
    let names: Vec<_> = names.iter().map(split).collect();

    let mut out = Buffer::default();
    out.count(dialects.len());
    for &dialect in dialects.iter() {
        let numbers = encoding::of(cx, dialect).map_or(&[][..], |encoding| encoding.version());
        name(
            &mut out,
            dialect,
            (version >= since::DIALECT_VERSIONS).then_some(!numbers.is_empty()),
        );
        if !numbers.is_empty() {
            if version < since::DIALECT_VERSIONS {
                return Err(format!(
                    "version {version} has no place for the version of the dialect '{dialect}'"
                ));
            }
            out.byte(section::DIALECT_VERSION);
            let length = out.blank();
            numbers.iter().for_each(|&number| out.number(number));
            out.fill(length);
        }
    }
    if version >= since::OP_NAME_COUNT {
        out.count(names.len());
    }
    for group in names.chunk_by(|one, next| one.0 == next.0) {
        out.count(group[0].0);
        out.count(group.len());
        for &(_, rest, is_registered) in group {
            name(&mut out, rest, (version >= since::PROPERTIES).then_some(is_registered));
        }
    }
    Ok(out)
}

fn property_section<'a>(encoder: &Encoder) -> Buffer<'a> {
    let mut out = Buffer::default();
    out.count(encoder.properties.len());
    for properties in encoder.properties.iter() {
        out.count(properties.len());
        out.copy(properties);
    }
    out
}

fn string_section(encoder: Encoder<'_>) -> Buffer<'_> {
    let (strings, mut out) = (encoder.strings.into_vec(), Buffer::default());
    out.count(strings.len());
    strings.iter().rev().for_each(|string| out.count(string.len() + 1));
    for string in strings {
        out.add(string);
        out.byte(0);
    }
    out
}
