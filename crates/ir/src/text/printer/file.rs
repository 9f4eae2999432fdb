//! Writes out what was printed: alias definitions, the text with its holes filled, and metadata.

use std::{io, mem};

use super::aliases::Aliases;
use super::attribute::Typed;
use super::{Hole, Names, Piece, Printer};
use crate::text::{Metadata, ResourceGroup, ResourceValue};
use crate::{Blob, Child};

/// About how many bytes are written at once.
const BUFFER: usize = 128 << 10;

impl<'a> Printer<'a> {
    /// Writes all that was printed, between the aliases that it uses and the file's metadata.
    pub fn finish(mut self, metadata: &'a Metadata, out: &mut dyn io::Write) -> io::Result<()> {
        self.seal();
        File::begin(&self, metadata, out)?.end(&self.earlier)
    }
}

/// A file that has been written up to some piece.
pub(super) struct File<'a, W> {
    /// Knows all names, so the only holes that it leaves are for hexadecimal data.
    p: Printer<'a>,
    metadata: &'a Metadata,
    out: W,
}

impl<'a, W: io::Write> File<'a, W> {
    /// Writes what comes before the ops. Only what `visited` has visited gets an alias.
    pub fn begin(visited: &Printer<'a>, metadata: &'a Metadata, out: W) -> io::Result<Self> {
        let &Printer { cx, flags, ref earlier, .. } = visited;
        let aliases = Aliases::new(cx, earlier.iter().map(|piece| &piece.visits[..]));
        let names = Some(Box::new(Names::new(cx, aliases, &metadata.mentioned)));
        let mut file = Self { p: Printer { names, ..Printer::new(cx, flags) }, metadata, out };
        file.p.bytes(&metadata.mentioned.aliases);
        file.definitions(false).map(|()| file)
    }

    /// Writes the last `pieces`, and what comes after the ops.
    pub fn end(mut self, pieces: &[Piece<'a>]) -> io::Result<()> {
        pieces.iter().try_for_each(|piece| self.piece(piece))?;
        self.definitions(true)?;
        if !self.p.flags.local_scope {
            self.metadata(self.metadata);
        }
        self.p.flush(&mut self.out)
    }

    fn definitions(&mut self, is_deferred: bool) -> io::Result<()> {
        for position in 0.. {
            let (name, value) = match self.p.names_mut().aliases.definition(position) {
                Some((name, value, at_end)) if at_end == is_deferred => (name, value),
                Some(_) => continue,
                None => break,
            };
            name.write(&mut self.p.text);
            self.p.text(" = ");
            match value {
                Child::Type(ty) => self.p.spell_type(ty),
                Child::Attr(attr) => self.p.spell_attr(attr, Typed::Always),
                Child::Location(location) => self.p.location(location, false),
            }
            self.copy(b"\n")?;
        }
        Ok(())
    }

    pub fn piece(&mut self, piece: &Piece<'a>) -> io::Result<()> {
        let mut copied = 0;
        for &(offset, hole) in &piece.holes {
            self.copy(&piece.text[mem::replace(&mut copied, offset)..offset])?;
            match hole {
                Hole::Alias(Child::Type(ty)) => self.p.ty(ty),
                Hole::Alias(Child::Attr(attr)) => self.p.attr(attr),
                Hole::Alias(Child::Location(location)) => {
                    self.p.inner_location(location);
                }
                _ => self.p.late(hole),
            }
        }
        self.copy(&piece.text[copied..])
    }

    #[inline]
    fn copy(&mut self, text: &[u8]) -> io::Result<()> {
        if text.len() >= BUFFER / 4 {
            self.p.flush(&mut self.out)?;
            return self.out.write_all(text);
        }
        self.p.bytes(text);
        if self.p.text.len() < BUFFER { Ok(()) } else { self.p.flush(&mut self.out) }
    }

    /// Prints `{-# ... #-}`, unless there is nothing to put in it.
    fn metadata(&mut self, metadata: &'a Metadata) {
        let (cx, resources) = (self.p.cx, mem::take(&mut self.p.names_mut().resources));
        let blobs =
            resources.iter().filter_map(|(resource, name)| Some((name, resource.blob(cx)?)));
        let blobs: Vec<_> = blobs.collect();
        let filled =
            |groups: &'a [ResourceGroup]| groups.iter().filter(|group| !group.entries.is_empty());
        let has_dialects =
            !blobs.is_empty() || filled(&metadata.dialect_resources).next().is_some();
        let has_external = filled(&metadata.external_resources).next().is_some();
        if !has_dialects && !has_external {
            return;
        }
        let p = &mut self.p;
        p.text("\n{-#");
        if has_dialects {
            p.section(1, b"dialect_resources", |p| {
                if !blobs.is_empty() {
                    p.section(2, b"builtin", |p| {
                        for (name, blob) in blobs {
                            p.key(3, name);
                            p.blob(blob);
                        }
                    });
                }
                filled(&metadata.dialect_resources).for_each(|group| p.group(group));
            });
        }
        if has_external {
            p.section(1, b"external_resources", |p| {
                filled(&metadata.external_resources).for_each(|group| p.group(group));
            });
        }
        p.text("\n#-}\n");
    }
}

impl<'a> Printer<'a> {
    /// Writes and forgets the text of a printer that fills holes.
    pub(super) fn flush(&mut self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut written = 0;
        for (offset, hole) in self.holes.drain(..) {
            let Hole::Hex(data) = hole else { unreachable!("all names are known") };
            out.write_all(&self.text[mem::replace(&mut written, offset)..offset])?;
            super::elements::write_hex(data, out)?;
        }
        out.write_all(&self.text[written..])?;
        self.text.clear();
        self.cache.clear();
        Ok(())
    }

    /// Starts an entry of the metadata on a new line.
    fn key(&mut self, level: usize, key: &[u8]) {
        if !matches!(self.text.last(), Some(b'{' | b'#')) {
            self.byte(b',');
        }
        self.indent(level);
        self.name(key);
        self.text(": ");
    }

    fn indent(&mut self, level: usize) {
        self.byte(b'\n');
        self.text.resize(self.text.len() + 2 * level, b' ');
    }

    fn section(&mut self, level: usize, key: &[u8], entries: impl FnOnce(&mut Self)) {
        self.key(level, key);
        self.byte(b'{');
        entries(self);
        self.indent(level);
        self.byte(b'}');
    }

    fn group(&mut self, group: &'a ResourceGroup) {
        self.section(2, &group.owner, |p| {
            for (key, value) in &group.entries {
                p.key(3, key);
                match value {
                    ResourceValue::Bool(value) => p.text(if *value { "true" } else { "false" }),
                    ResourceValue::String(bytes) => p.string(bytes),
                    ResourceValue::Blob(blob) => p.blob(blob),
                }
            }
        });
    }

    fn blob(&mut self, blob: &'a Blob) {
        self.hex_string(&blob.alignment.to_le_bytes(), blob.data[..].into());
    }
}
