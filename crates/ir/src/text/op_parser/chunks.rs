//! Reading a long block on all cores.
//!
//! Once a block has gone on for a while, the text ahead is cut at lines that look like the start of
//! one of its ops. Each chunk is parsed into a body of its own, with placeholders for the values of
//! earlier chunks, and is then appended to the block. The cuts are only guesses: a chunk counts if
//! the one before it ends just where it starts, and if its names fit. Otherwise it is thrown away
//! and one thread reads on, so the result is always that of reading from start to end.

use std::mem;
use std::ops::ControlFlow;

use super::names::{Placeholder, ValueName};
use super::region::Setting;
use super::{LateLocation, Located, OpParser};
use crate::relay::relay;
use crate::storage::{BlockKey, BodyId, Span};
use crate::text::scoped_names::hash;
use crate::text::{Mark, Parser};
use crate::{Ir, Op};

/// About how many bytes a chunk has.
const CHUNK: usize = 128 << 10;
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
    /// How many ops the last chunk had.
    last_size: usize,
}

impl<'a> Sharing<'a> {
    pub fn new(is_allowed: bool) -> Self {
        let patience = if is_allowed { PATIENCE } else { usize::MAX };
        Self { patience, chunk: None, forgotten: Vec::new(), last_size: 0 }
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

/// Some ops of a block, and what ties them to the others.
struct Chunk<'a> {
    start: Mark,
    end: Mark,
    ir: Ir,
    holder: Op,
    defined: Vec<(u32, ValueName<'a>)>,
    forgotten: Vec<&'a [u8]>,
    awaited: Vec<((&'a [u8], u32), Placeholder)>,
    late_locations: Vec<LateLocation<'a>>,
}

impl<'a> OpParser<'a> {
    /// Reads the ops ahead on all cores, if one thread has been reading `block` for long enough
    /// `since` that offset. It says whether it tried.
    #[inline]
    pub(super) fn shares_out(&mut self, block: BlockKey, since: &mut usize) -> bool {
        let is_long = self.offset() - *since > self.sharing.patience;
        if is_long {
            self.share_out(block);
            *since = self.offset();
        }
        is_long
    }

    #[cold]
    fn share_out(&mut self, block: BlockKey) {
        let is_possible = self.sharing.chunk != Some(self.scope.body)
            && self.names.forward.is_empty()
            && !crate::stack::is_extended();
        if !is_possible {
            return;
        }
        let (start, fresh) = (self.offset(), self.text.fork());
        let dialect = self.scope.default_dialect;
        let read = |parser: &mut Option<Self>, (start, end)| {
            let mut own = parser.take().unwrap_or_else(|| Self::for_chunks(fresh.fork()));
            own.chunk(start, end, dialect).inspect(|_| *parser = Some(own))
        };
        relay(self.text.like_lines(CHUNK), read, |chunk| {
            match chunk.and_then(|chunk| self.adopt(chunk, block)) {
                Some(()) => ControlFlow::Continue(()),
                None => ControlFlow::Break(()),
            }
        });
        if self.offset() - start < 4 * CHUNK {
            self.sharing.patience *= 2;
        }
    }

    fn for_chunks(text: Parser<'a>) -> Self {
        // The other threads are busy already, unless a function is far longer than a chunk.
        Self::new(text, Sharing { patience: 4 * CHUNK, ..Sharing::new(true) })
    }

    /// Reads ops from `start` until it is at the offset `end` or past it, or their block ends.
    /// After a failure the parser is of no further use.
    fn chunk(&mut self, start: Mark, end: usize, dialect: &'static str) -> Option<Chunk<'a>> {
        self.seek(start);
        let (holder, setting) = self.new_module();
        let (mut defined, mut awaited) = (Vec::new(), Vec::new());
        self.sharing.chunk = Some(setting.region.body);
        let read = |p: &mut Self| {
            let expected = p.sharing.last_size;
            p.body().reserve(expected + expected / 8);
            let block = p.unlabelled_block();
            while p.offset() < end && p.at_op() {
                p.operation(block)?;
            }
            p.sharing.last_size = p.body().ops.len();
            defined = p.names.values.take_all();
            awaited = p.names.forward.take_all();
            Ok(())
        };
        self.inside(Setting { default_dialect: dialect, ..setting }, read).ok()?;
        Some(Chunk {
            start,
            end: self.mark(),
            ir: mem::replace(&mut self.ir, Ir::new(self.text.context())),
            holder,
            defined,
            forgotten: mem::take(&mut self.sharing.forgotten),
            awaited,
            late_locations: mem::take(&mut self.late_locations),
        })
    }

    /// Whether an op could be next, rather than the end of a block or a definition of the file.
    fn at_op(&self) -> bool {
        !matches!(self.peek(), b'^' | b'}' | b'#' | b'!' | b'{' | 0)
    }

    /// Appends a chunk to `block` and moves past it, unless it does not fit.
    fn adopt(&mut self, chunk: Chunk<'a>, block: BlockKey) -> Option<()> {
        let Chunk { start, end, ir, holder, defined, forgotten, awaited, late_locations } = chunk;
        let is_new = |name, hash| self.find_value(name, hash).is_none();
        let fits = start == self.mark()
            && end != start
            && defined.iter().all(|&(hash, (name, _))| is_new(name, hash))
            && forgotten.iter().all(|name| is_new(name, hash(name)));
        let (own, theirs) = (self.ir.body(self.scope.body), ir.body(holder.inner_body(&ir)?));
        let meant = awaited.iter().map(|((name, number), placeholder)| {
            let value = self.find_value(name, hash(name))?.get(*number as usize)?;
            (own.values[value].ty == theirs.values[placeholder.value].ty).then_some(value)
        });
        let meant: Vec<_> = fits.then(|| meant.collect::<Option<_>>())??;

        if own.ops.len() + theirs.ops.len() >= own.ops.capacity() {
            self.reserve_rest_of_body();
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
        self.seek(end);
        Some(())
    }
}
