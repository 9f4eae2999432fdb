//! One file, and the names that it defines.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Mark, Parser};
use crate::text::bytes::same;
use crate::text::scoped_names::{ScopedNames, hash};
use crate::text::{Metadata, ResourceGroup};
use crate::{Attribute, Context, Resource, Type};

/// The text of a file and what its parsers share: aliases, distinct attributes and resources.
pub struct Source<'a> {
    name: Attribute,
    text: &'a [u8],
    /// The file that stands in for `text`, with its length and a lock on its position.
    file: Option<(&'a File, usize, Mutex<()>)>,
    /// The parts of the file that parsers still borrow from.
    kept: boxcar::Vec<Box<[u8]>>,
    pub(super) first_token: Mark,
    /// Each parser takes a share, so that a lookup needs no lock.
    aliases: Mutex<Arc<Aliases>>,
    names: Mutex<Names>,
    /// The text that stands for an alias in an opaque body, by the alias's offset.
    pub(super) spellings: Mutex<HashMap<usize, Box<[u8]>>>,
    /// Set once an opaque body mentions a distinct attribute.
    pub(super) keeps_distinct_numbers: OnceLock<()>,
}

/// By name, with the sigil.
pub(super) type Aliases = ScopedNames<(SmallVec<[u8; 16]>, Alias)>;

#[derive(Clone, Copy)]
pub(super) struct Alias {
    pub value: Aliased,
    /// Where the definition ends. The alias is visible from there on.
    pub offset: usize,
    /// About how long the value is without aliases.
    pub size: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Aliased {
    Type(Type),
    Attr(Attribute),
}

#[derive(Default)]
pub(super) struct Names {
    /// Distinct attributes by their numbers in the text.
    pub distinct: HashMap<u64, Attribute>,
    pub resources: HashMap<Box<[u8]>, Resource>,
    /// The definitions of aliases that opaque bodies still name, each with its offset.
    pub kept_aliases: Vec<(usize, Vec<u8>)>,
    /// The resources that opaque bodies name, each with the offset of a mention.
    pub kept_resources: Vec<(usize, Resource)>,
    pub metadata: Metadata,
}

impl Names {
    /// The resource that `key` names in this file.
    pub fn resource(&mut self, cx: &Context, key: &[u8]) -> Resource {
        *self.resources.entry_ref(key).or_insert_with(|| cx.new_resource(key))
    }
}

impl<'a> Source<'a> {
    /// The file `name`, whose `text` starts on line `first_line`. A UTF-8 byte-order mark is skipped.
    pub fn new(cx: &Context, name: &str, text: &'a [u8], first_line: u32) -> Self {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let mut first_token = Mark { origin: 0, offset: 0, line_start: 0, line: first_line };
        first_token.skip_gap(text);
        Self::starting_at(cx.string(name), text, first_token)
    }

    /// The text in `file`, which is called `name`, to be read a part at a time while ops are parsed.
    /// That is quicker for a large file, and takes less memory.
    pub fn of_file(cx: &Context, name: &str, file: &'a File) -> io::Result<Self> {
        let len = file.metadata()?.len().try_into().map_err(io::Error::other)?;
        Ok(Self { file: Some((file, len, Mutex::new(()))), ..Self::new(cx, name, &[], 1) })
    }

    fn starting_at(name: Attribute, text: &'a [u8], first_token: Mark) -> Self {
        Source {
            name,
            text,
            file: None,
            kept: boxcar::Vec::new(),
            first_token,
            aliases: Mutex::default(),
            names: Mutex::default(),
            spellings: Mutex::default(),
            keeps_distinct_numbers: OnceLock::new(),
        }
    }

    /// Calls `parse` with the same text, all in memory and with none of its names defined yet.
    pub(crate) fn afresh<R>(
        &self,
        cx: &Context,
        parse: impl FnOnce(&Source) -> R,
    ) -> io::Result<R> {
        if self.is_in_memory() {
            return Ok(parse(&Source::starting_at(self.name, self.text, self.first_token)));
        }
        let mut text = Cow::Borrowed(&[][..]);
        self.extend(&mut text, 0, self.end())?;
        Ok(parse(&Source { name: self.name, ..Source::new(cx, "", &text, 1) }))
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        self.file.is_none()
    }

    /// The position at which the text ends.
    pub(crate) fn end(&self) -> usize {
        self.file.as_ref().map_or(self.first_token.origin + self.text.len(), |&(_, len, _)| len)
    }

    /// Lengthens `text`, which starts at the position `origin`, to at least `len` bytes if there are
    /// that many. Returns whether it reaches the end.
    pub(super) fn extend(
        &self,
        text: &mut Cow<'a, [u8]>,
        origin: usize,
        len: usize,
    ) -> io::Result<bool> {
        let Some((mut file, end, lock)) =
            self.file.as_ref().map(|(file, end, lock)| (*file, *end, lock))
        else {
            *text = Cow::Borrowed(&self.text[origin - self.first_token.origin..]);
            return Ok(true);
        };
        let (had, text) = (text.len(), text.to_mut());
        if had < len {
            // Growing by a share keeps a search for the end of a long line linear.
            let wanted = len.max(had + had / 2).min(end - origin) - had;
            text.try_reserve_exact(wanted).map_err(io::Error::other)?;
            let _position = lock.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start((origin + had) as u64))?;
            if file.take(wanted as u64).read_to_end(text)? < wanted {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(origin + text.len() == end)
    }

    /// Holds on to `text` for as long as the source lives.
    pub(crate) fn keep(&'a self, text: Cow<'a, [u8]>) -> &'a [u8] {
        match text {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => &self.kept[self.kept.push(text.into())],
        }
    }

    /// Goes on to another text, in which all names that were defined so far keep their meaning.
    #[doc(hidden)]
    pub fn continue_with(&mut self, text: &'a [u8]) {
        // Positions go on counting, since they say which aliases are in sight.
        self.first_token = Mark { origin: self.end() + 1, offset: 0, line_start: 0, line: 1 };
        (self.text, self.file) = (text, None);
        self.first_token.skip_gap(text);
    }

    /// Lets the numbers of distinct attributes stand for new ones from now on.
    #[doc(hidden)]
    pub fn forget_distinct_numbers(&self) {
        let mut names = self.names();
        names.distinct.clear();
        names.metadata.mentioned.distinct_numbers.clear();
    }

    /// The resource that `key` names in this file.
    pub fn resource(&self, cx: &Context, key: &[u8]) -> Resource {
        self.names().resource(cx, key)
    }

    /// The name of the file, as a string attribute.
    #[inline]
    pub fn name(&self) -> Attribute {
        self.name
    }

    /// The text of the file, or nothing if that is [read in parts](Self::of_file).
    #[inline]
    pub fn text(&self) -> &'a [u8] {
        self.text
    }

    /// Takes what printing needs beside the operations. Call it once the whole file is parsed.
    #[doc(hidden)]
    pub fn take_metadata(&self) -> Metadata {
        let mut names = std::mem::take(&mut *self.names());
        names.kept_aliases.sort_unstable_by_key(|&(offset, _)| offset);
        names.kept_resources.sort_unstable_by_key(|&(offset, _)| offset);
        merge_by_owner(&mut names.metadata.dialect_resources);
        merge_by_owner(&mut names.metadata.external_resources);
        let mentioned = &mut names.metadata.mentioned;
        mentioned.aliases = names.kept_aliases.into_iter().flat_map(|(_, text)| text).collect();
        mentioned.resources = names.kept_resources.iter().map(|&(_, resource)| resource).collect();
        if self.keeps_distinct_numbers.get().is_none() {
            mentioned.distinct_numbers.clear();
            mentioned.next_distinct = 0;
        }
        names.metadata
    }

    pub(super) fn names(&self) -> MutexGuard<'_, Names> {
        self.names.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn aliases(&self) -> MutexGuard<'_, Arc<Aliases>> {
        self.aliases.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Parser<'_> {
    /// The alias `name`, if it is defined before `offset`.
    pub(super) fn alias(&self, name: &[u8], offset: usize) -> Option<Alias> {
        let aliases = self.aliases.get_or_init(|| Arc::clone(&self.source.aliases()));
        let alias = aliases[aliases.find(0, hash(name), |(known, _)| same(known, name))?].1;
        (alias.offset <= offset.saturating_add(self.at.origin)).then_some(alias)
    }

    /// Defines an alias for this parser and for those that are made from now on.
    pub(super) fn define_alias(&mut self, name: &[u8], mut alias: Alias) {
        alias.offset += self.at.origin;
        self.aliases.take();
        Arc::make_mut(&mut self.source.aliases())
            .push(hash(name), (SmallVec::from_slice(name), alias));
    }
}

/// Moves the entries of each owner into the first group that it has.
fn merge_by_owner(groups: &mut Vec<ResourceGroup>) {
    let mut firsts = HashMap::new();
    for group in std::mem::take(groups) {
        let first = *firsts.entry(group.owner.clone()).or_insert(groups.len());
        match groups.get_mut(first) {
            Some(first) => first.entries.extend(group.entries),
            None => groups.push(group),
        }
    }
}
