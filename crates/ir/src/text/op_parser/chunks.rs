//! Reading a long block on all cores.
//!
//! Once a block has gone on for a while, the text ahead is cut at lines that look like the start of
//! one of its ops. Each chunk is parsed into a body of its own, with placeholders for the values of
//! earlier chunks, and is then appended to the block. The cuts are only guesses: a chunk counts if
//! the one before it ends just where it starts, and if its names fit. Otherwise it is thrown away
//! and one thread reads on, so the result is always that of reading from start to end.

use std::mem;

use super::names::{Placeholder, ValueName};
use super::recent_ops::RecentOps;
use super::region::Setting;
use super::{LateLocation, Located, OpParser};
use crate::storage::{BlockKey, Body, BodyId, Span};
use crate::text::parser::{Known, WINDOW, Window};
use crate::text::scoped_names::hash;
use crate::text::{Mark, ParseResult, Parser, Source};
use crate::{Ir, Op};

/// How much of a block is read before it is taken to be long. Less is read before another thread
/// would have started.
const PATIENCE: usize = 48 << 10;

/// When a parser shares out its work.
pub(super) struct Sharing<'a> {
    /// How many bytes of a block it reads alone. Each guess that comes to little raises this.
    patience: usize,
    /// If the parser is reading a chunk, its body.
    chunk: Option<BodyId>,
    /// The names of the regions of that body that have ended.
    forgotten: Vec<&'a [u8]>,
}

impl<'a> Sharing<'a> {
    pub fn new(is_allowed: bool) -> Self {
        let patience = if is_allowed { PATIENCE } else { usize::MAX };
        Self { patience, chunk: None, forgotten: Vec::new() }
    }

    /// Notes names that go out of scope, which must not hide those of earlier chunks either.
    #[inline]
    pub fn forget<'n>(&mut self, body: BodyId, names: impl Iterator<Item = &'n ValueName<'a>>)
    where
        'a: 'n,
    {
        if self.chunk == Some(body) {
            self.forgotten.extend(names.map(|&(name, _)| name));
        }
    }
}

/// What one thread's parser of a chunk leaves to the next.
#[derive(Default)]
struct Legacy {
    known: Known,
    recent_ops: RecentOps,
    roomy: Vec<Body>,
    /// How many ops the last chunk had.
    size: usize,
}

/// Some ops of a block, and the names that tie them to the others.
struct Chunk<'a> {
    start: Mark,
    ir: Ir,
    holder: Op,
    names: Ties<'a>,
}

#[derive(Default)]
struct Ties<'a> {
    defined: Vec<(u32, ValueName<'a>)>,
    forgotten: Vec<&'a [u8]>,
    awaited: Vec<((&'a [u8], u32), Placeholder)>,
    late_locations: Vec<LateLocation<'a>>,
}

impl Ties<'_> {
    /// The same with copies of the names, so that their window can go.
    fn kept_in<'s>(self, source: &'s Source<'s>) -> Ties<'s> {
        let Self { defined, forgotten, awaited, late_locations } = self;
        let mut text = Vec::new();
        let names = defined.iter().map(|(_, (name, _))| name).chain(&forgotten);
        let names = names.chain(awaited.iter().map(|((name, _), _)| name));
        let names = names.chain(late_locations.iter().map(|(_, late)| &late.alias));
        names.for_each(|name| text.extend_from_slice(name));

        let mut rest = source.keep(text.into());
        let mut copy = |name: &[u8]| rest.split_off(..name.len()).expect("it was copied");
        Ties {
            defined: defined
                .into_iter()
                .map(|(hash, (name, it))| (hash, (copy(name), it)))
                .collect(),
            forgotten: forgotten.into_iter().map(&mut copy).collect(),
            awaited: awaited.into_iter().map(|((name, at), it)| ((copy(name), at), it)).collect(),
            late_locations: late_locations
                .into_iter()
                .map(|(it, late)| (it, late.named(copy(late.alias))))
                .collect(),
        }
    }
}

impl<'a> Chunk<'a> {
    /// Reads the ops of `window` as a parser like `model` would, as far as their block goes. It
    /// also returns where they end.
    fn read(
        model: &Parser<'a>,
        dialect: &'static str,
        window: &Window,
        legacy: &mut Legacy,
    ) -> Option<(Self, Mark)> {
        // The other threads are busy already, unless a function is far longer than a window.
        let sharing = Sharing { patience: 4 * WINDOW, ..Sharing::new(true) };
        let mut p = OpParser::new(model.in_window(window), sharing);
        let Legacy { known, recent_ops, roomy, size } = mem::take(legacy);
        (p.text.known, p.recent_ops, p.roomy) = (known, recent_ops, roomy);

        let (start, (holder, setting), mut names) = (p.mark(), p.new_module(), Ties::default());
        p.sharing.chunk = Some(setting.region.body);
        let outcome = p.inside(Setting { default_dialect: dialect, ..setting }, |p| {
            p.body().reserve(size + size / 8);
            let block = p.unlabelled_block();
            while p.mark().position() < window.end() && p.at_op() {
                p.operation(block)?;
            }
            (names.defined, names.awaited) =
                (p.names.values.take_all(), p.names.forward.take_all());
            Ok(())
        });
        let end = outcome.ok().and(p.trusted_mark())?;

        let OpParser { text, ir, recent_ops, roomy, sharing, late_locations, .. } = p;
        *legacy = Legacy { known: text.known, recent_ops, roomy, size: holder.body_size(&ir) };
        let names = Ties { forgotten: sharing.forgotten, late_locations, ..names };
        Some((Self { start, ir, holder, names: names.kept_in(model.source()) }, end))
    }
}

impl<'a> OpParser<'a> {
    /// Reads the ops ahead on all cores, if one thread has been reading `block` for long enough
    /// `since` that position. It says whether it tried.
    #[inline]
    pub(super) fn shares_out(&mut self, block: BlockKey, since: &mut usize) -> ParseResult<bool> {
        let is_long = self.mark().position() - *since > self.sharing.patience;
        if is_long {
            self.share_out(block)?;
            *since = self.mark().position();
        }
        Ok(is_long)
    }

    #[cold]
    fn share_out(&mut self, block: BlockKey) -> ParseResult<()> {
        let is_possible = self.sharing.chunk != Some(self.scope.body)
            && self.names.forward.is_empty()
            && !crate::stack::is_extended();
        if !is_possible {
            return Ok(());
        }
        let (model, dialect) = (self.text.fork(), self.scope.default_dialect);
        let here = model.read_ahead(
            model.word().len().max(1),
            |legacy, window| Chunk::read(&model, dialect, window, legacy),
            |chunk| self.adopt(chunk, block),
        );
        if here.position() - self.mark().position() < 4 * WINDOW {
            self.sharing.patience *= 2;
        }
        self.go_to(here)
    }

    /// Whether an op could be next, rather than the end of a block or a definition of the file.
    fn at_op(&self) -> bool {
        !matches!(self.peek(), b'^' | b'}' | b'#' | b'!' | b'{' | 0)
    }

    /// Appends a chunk to `block`, unless it does not fit.
    fn adopt(&mut self, chunk: Chunk<'a>, block: BlockKey) -> Option<()> {
        let Chunk { start, ir, holder, names } = chunk;
        let Ties { defined, forgotten, awaited, late_locations } = names;
        let is_new = |name, hash| self.find_value(name, hash).is_none();
        let fits = defined.iter().all(|&(hash, (name, _))| is_new(name, hash))
            && forgotten.iter().all(|name| is_new(name, hash(name)));
        let (own, theirs) = (self.ir.body(self.scope.body), ir.body(holder.inner_body(&ir)?));
        let meant = awaited.iter().map(|((name, number), placeholder)| {
            let value = self.find_value(name, hash(name))?.get(*number as usize)?;
            (own.values[value].ty == theirs.values[placeholder.value].ty).then_some(value)
        });
        let meant: Vec<_> = fits.then(|| meant.collect::<Option<_>>())??;

        if own.ops.len() + theirs.ops.len() >= own.ops.capacity() {
            self.reserve_rest_of_body(start);
        }
        let shift = self.ir.append(self.scope.body, block, ir, holder);
        for ((_, placeholder), value) in awaited.into_iter().zip(meant) {
            let body = self.body();
            body.splice_uses(shift.value_index(placeholder.value), value);
            body.remove_op(shift.op_key(placeholder.op), |_, _| {});
        }
        for (hash, (name, values)) in defined {
            let start = shift.value_index(values.start);
            self.names.values.push(hash, (name, Span { start, ..values }));
        }
        self.late_locations.extend(late_locations.into_iter().map(
            |(target, alias)| match target {
                Located::Op(op) => (Located::Op(shift.op(op)), alias),
                Located::Argument(value) => (Located::Argument(shift.value(value)), alias),
            },
        ));
        Some(())
    }
}
