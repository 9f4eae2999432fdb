//! The sections of a file, and the tables that its ops refer to.

use std::sync::atomic::AtomicU32;
use std::sync::{Mutex, OnceLock};

use plica_ir::text::{Metadata, Source};
use plica_ir::{Attribute, Context, OpName, Resource, Type};

use super::cursor::{Cursor, Result};
use crate::encoding::{self, Encoding};
use crate::format::{MAGIC, VERSION, section, since};
use crate::properties::{self, Form};

pub struct File<'a> {
    pub cx: &'a Context,
    pub version: u64,
    pub producer: &'a [u8],
    pub strings: Vec<&'a [u8]>,
    pub dialects: Vec<Dialect<'a>>,
    pub kinds: Vec<Kind>,
    pub attrs: Entries<'a, Attribute>,
    pub types: Entries<'a, Type>,
    pub properties: Vec<Cursor<'a>>,
    /// The resources of dialects. Only the builtin dialect's can be referred to.
    pub resources: Vec<Option<Resource>>,
    /// The resources that are passed through, until they are handed to the IR.
    pub metadata: Metadata,
    pub ops: Cursor<'a>,
    /// The names that entries in text share.
    pub source: Mutex<Source<'a>>,
}

pub struct Dialect<'a> {
    pub name: &'a str,
    pub is_builtin: bool,
    pub encoding: Option<&'a dyn Encoding>,
    pub version: Vec<u64>,
}

/// A kind of op.
pub struct Kind {
    pub name: OpName,
    /// Whether the writer knew the op, and so stored its properties by their layout.
    pub was_registered: bool,
    pub layout: Vec<(usize, Form)>,
}

/// An attribute or a type, which is decoded when it is first needed.
pub struct Entry<T> {
    /// Where its data ends, above the bits of the dialect that encoded it or of [`TEXT`]. There is
    /// an entry for nearly every op, so they are kept small.
    packed: u64,
    pub value: OnceLock<T>,
}

const DIALECT_BITS: u32 = 20;
const TEXT: u64 = (1 << DIALECT_BITS) - 1;

impl<T> Entry<T> {
    #[inline]
    fn end(&self) -> usize {
        (self.packed >> DIALECT_BITS) as usize
    }
}

/// The attributes or the types, with the data from their start on.
pub struct Entries<'a, T> {
    pub list: Vec<Entry<T>>,
    /// For each that has been decoded, about how large it is with its parts written out.
    pub sizes: Vec<AtomicU32>,
    data: Cursor<'a>,
}

impl<T> Default for Entries<'_, T> {
    fn default() -> Self {
        Self { list: Vec::new(), sizes: Vec::new(), data: Cursor::default() }
    }
}

impl<'a, T> Entries<'a, T> {
    /// The data of an entry, and the number of the dialect that encoded it unless it is text.
    #[inline]
    pub fn stored(&self, index: usize) -> (Cursor<'a>, Option<usize>) {
        let (entry, start) = (&self.list[index], self.list[..index].last().map_or(0, Entry::end));
        let dialect = Some(entry.packed & TEXT).filter(|&dialect| dialect != TEXT);
        (self.data.slice(start, entry.end()), dialect.map(|dialect| dialect as usize))
    }
}

impl<'a> File<'a> {
    pub fn open(cx: &'a Context, name: &str, bytes: &'a [u8]) -> Result<Self> {
        let mut input = Cursor::new(bytes);
        if !bytes.starts_with(MAGIC) {
            return Err(input.error("this is not MLIR bytecode"));
        }
        input.bytes(MAGIC.len() as u64)?;
        let version = input.number()?;
        if version > VERSION {
            return Err(input
                .error(format_args!("version {version} is newer than {VERSION}, the last known")));
        }
        let producer = input.terminated()?;

        let mut sections = [None; section::NAMES.len()];
        while !input.rest().is_empty() {
            let (start, (id, contents)) = (input, input.section()?);
            let name = start.at(&section::NAMES, id.into(), "section")?;
            if sections[id as usize].replace(contents).is_some() {
                return Err(start.error(format_args!("there is a second {name} section")));
            }
        }
        let required = |id: u8| {
            let name = section::NAMES[id as usize];
            sections[id as usize]
                .ok_or_else(|| input.error(format_args!("the {name} section is missing")))
        };

        let mut file = Self {
            cx,
            version,
            producer,
            strings: strings(required(section::STRINGS)?)?,
            dialects: Vec::new(),
            kinds: Vec::new(),
            attrs: Entries::default(),
            types: Entries::default(),
            properties: Vec::new(),
            resources: Vec::new(),
            metadata: Metadata::default(),
            ops: required(section::OPS)?,
            source: Mutex::new(Source::new(cx, name, b"", 1)),
        };
        file.read_dialects(required(section::DIALECTS)?)?;
        file.read_entries(required(section::ENTRY_SIZES)?, required(section::ENTRIES)?)?;
        if version >= since::PROPERTIES {
            file.read_properties(required(section::PROPERTIES)?)?;
        }
        if sections[section::RESOURCES as usize]
            .or(sections[section::RESOURCE_SIZES as usize])
            .is_some()
        {
            file.read_resources(required(section::RESOURCE_SIZES)?, required(section::RESOURCES)?)?;
        }
        Ok(file)
    }

    #[inline]
    pub fn string(&self, input: &mut Cursor) -> Result<&'a [u8]> {
        input.pick(&self.strings, "string").copied()
    }

    /// Reads a name, and a flag if the file's version is at least `flagged_since`.
    fn name(&self, input: &mut Cursor, flagged_since: u64) -> Result<(&'a str, bool)> {
        let (index, flag) = input.flagged_if(self.version >= flagged_since, false)?;
        match str::from_utf8(input.at(&self.strings, index, "string")?) {
            Ok(name) if !name.contains('\0') => Ok((name, flag)),
            _ => Err(input.error("a name must be UTF-8 text without NUL")),
        }
    }

    fn read_dialects(&mut self, mut input: Cursor) -> Result<()> {
        for _ in 0..input.count()? {
            let (name, has_version) = self.name(&mut input, since::DIALECT_VERSIONS)?;
            let (encoding, mut version) = (encoding::of(self.cx, name), Vec::new());
            if has_version {
                let mut numbers = input.section_of(section::DIALECT_VERSION)?;
                if encoding.is_none() {
                    return Err(numbers.error(self.needs(name, "its version")));
                }
                while !numbers.rest().is_empty() {
                    version.push(numbers.number()?);
                }
            }
            self.dialects.push(Dialect { name, is_builtin: name == "builtin", encoding, version });
        }
        if self.version >= since::OP_NAME_COUNT {
            self.kinds.reserve(input.count()?);
        }
        while !input.rest().is_empty() {
            let dialect = input.pick(&self.dialects, "dialect")?.name;
            for _ in 0..input.count()? {
                let (name, was_registered) = self.name(&mut input, since::PROPERTIES)?;
                let name = self.op_name(dialect, name).map_err(|message| input.error(message))?;
                let layout =
                    name.info(self.cx).map(|info| properties::layout(info.def(), self.version));
                self.kinds.push(Kind { name, was_registered, layout: layout.unwrap_or_default() });
            }
        }
        Ok(())
    }

    fn op_name(&self, dialect: &str, rest: &str) -> Result<OpName, String> {
        /// Strings are shared, so without a bound a small file could ask for huge names.
        const LONGEST: usize = 4096;
        if dialect.len() + rest.len() > LONGEST {
            return Err(format!("the name of an op is limited to {LONGEST} bytes"));
        }
        let dot = if rest.is_empty() { "" } else { "." };
        self.cx.admitted_op([dialect, dot, rest].concat().as_bytes())
    }

    /// Says that only the dialect `name` could decode `what`.
    pub fn needs(&self, name: &str, what: &str) -> String {
        let state = match self.cx.registry().dialect(name) {
            Some(_) => "is registered without an encoding",
            None => "is not registered",
        };
        format!("only the dialect '{}' can decode {what}, and it {state}", name.escape_debug())
    }

    fn read_entries(&mut self, mut sizes: Cursor, mut data: Cursor<'a>) -> Result<()> {
        let (attrs, types) = (sizes.count()?, sizes.count()?);
        self.attrs = self.entries(attrs, &mut sizes, &mut data)?;
        self.types = self.entries(types, &mut sizes, &mut data)?;
        sizes.finish("the attribute offsets")
    }

    fn entries<T>(
        &self,
        count: usize,
        sizes: &mut Cursor,
        data: &mut Cursor<'a>,
    ) -> Result<Entries<'a, T>> {
        let expanded = (0..count).map(|_| AtomicU32::new(0)).collect();
        let (mut table, mut end) =
            (Entries { list: Vec::with_capacity(count), sizes: expanded, data: *data }, 0);
        while table.list.len() < count {
            let owner = sizes.number()?;
            sizes.at(&self.dialects[..self.dialects.len().min(TEXT as usize)], owner, "dialect")?;
            for _ in 0..sizes.count()? {
                let (len, is_encoded) = sizes.flagged()?;
                if data.take(len).is_err() || table.list.len() == count {
                    return Err(sizes.error("this entry lies outside its table"));
                }
                end += len;
                let packed = end << DIALECT_BITS | if is_encoded { owner } else { TEXT };
                table.list.push(Entry { packed, value: OnceLock::new() });
            }
        }
        Ok(table)
    }

    fn read_properties(&mut self, mut input: Cursor<'a>) -> Result<()> {
        if !input.rest().is_empty() {
            self.properties = (0..input.count()?).map(|_| input.sized()).collect::<Result<_>>()?;
        }
        input.finish("the properties")
    }
}

/// The lengths come last to first, and each string ends with a zero.
fn strings(mut input: Cursor<'_>) -> Result<Vec<&[u8]>> {
    let lengths = (0..input.count()?).map(|_| input.number()).collect::<Result<Vec<_>>>()?;
    let string = |&len: &u64| match input.bytes(len)? {
        [string @ .., _] => Ok(string),
        [] => Err(input.error("a string lacks its final zero")),
    };
    let strings = lengths.iter().rev().map(string).collect::<Result<_>>()?;
    input.finish("the strings").map(|()| strings)
}
