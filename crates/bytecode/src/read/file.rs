//! The sections of a file, and the tables that its ops refer to.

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
    pub attrs: Vec<Entry<Attribute>>,
    pub types: Vec<Entry<Type>>,
    /// The data of both `attrs` and `types`.
    pub entries: Cursor<'a>,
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
    pub start: usize,
    pub len: usize,
    /// The dialect that encoded it, or [`Entry::TEXT`].
    pub dialect: u32,
    pub value: OnceLock<T>,
}

impl<T> Entry<T> {
    pub const TEXT: u32 = u32::MAX;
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
            attrs: Vec::new(),
            types: Vec::new(),
            entries: required(section::ENTRIES)?,
            properties: Vec::new(),
            resources: Vec::new(),
            metadata: Metadata::default(),
            ops: required(section::OPS)?,
            source: Mutex::new(Source::new(cx, name, b"", 1)),
        };
        file.read_dialects(required(section::DIALECTS)?)?;
        file.read_entry_sizes(required(section::ENTRY_SIZES)?)?;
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

    fn read_entry_sizes(&mut self, mut input: Cursor) -> Result<()> {
        let (attrs, types, mut end) = (input.count()?, input.count()?, 0);
        self.attrs = self.entry_table(&mut input, attrs, &mut end)?;
        self.types = self.entry_table(&mut input, types, &mut end)?;
        input.finish("the attribute offsets")
    }

    fn entry_table<T>(
        &self,
        input: &mut Cursor,
        count: usize,
        end: &mut usize,
    ) -> Result<Vec<Entry<T>>> {
        let mut table = Vec::with_capacity(count);
        while table.len() < count {
            let owner = input.number()?;
            input.at(&self.dialects, owner, "dialect")?;
            for _ in 0..input.count()? {
                let (len, is_encoded) = input.flagged()?;
                if len > (self.entries.rest().len() - *end) as u64 || table.len() == count {
                    return Err(input.error("this entry lies outside its table"));
                }
                let dialect = if is_encoded { owner as u32 } else { Entry::<T>::TEXT };
                table.push(Entry {
                    start: *end,
                    len: len as usize,
                    dialect,
                    value: OnceLock::new(),
                });
                *end += len as usize;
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
