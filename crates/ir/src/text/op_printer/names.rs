//! Chooses the names of one body's values and blocks, as `mlir-opt` does.
//!
//! A region's values are named before those of the regions nested in it. In custom form, sibling
//! regions start from the same counters, which lets each function be named on its own thread.

use std::sync::Arc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::storage::BodyId;
use crate::text::bytes::Class;
use crate::text::scoped_names::{ScopedNames, hash};
use crate::text::{PrintFlags, Printer};
use crate::{Block, Field, Handle, Ir, LocationKind, Op, OpDef, Region, Value};

/// The name of a value, or of the group of results that it is in.
#[derive(Clone, Copy, Default)]
enum Name {
    #[default]
    Unknown,
    Number(u32),
    Argument(u32),
    /// The position of a word in [`Words::text`], and its length unless that is too great.
    Word(u32, u8),
}

#[derive(Clone, Copy, Default)]
struct Label {
    name: Name,
    /// One more than the number after the `#`, or zero for a value that has its name to itself.
    member: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Counters {
    number: u32,
    argument: u32,
    conflict: u32,
}

/// The names that are not numbers.
#[derive(Clone, Default)]
struct Words {
    /// Each word is followed by a space, which no name contains.
    text: Vec<u8>,
    in_scope: ScopedNames<u32>,
    enclosing: Option<Arc<Words>>,
}

/// What the names in an isolated op start from.
#[derive(Clone, Default)]
pub(super) struct Inherited {
    counters: Counters,
    words: Option<Arc<Words>>,
}

pub(super) struct Names {
    pub body: BodyId,
    values: Vec<Label>,
    blocks: Vec<u32>,
    words: Words,
    pub inner: HashMap<BodyId, Inherited>,
}

impl Words {
    #[inline]
    fn at(&self, start: u32) -> &[u8] {
        let rest = &self.text[start as usize..];
        &rest[..rest.iter().position(|&byte| byte == b' ').unwrap_or(rest.len())]
    }

    #[inline]
    fn is_at(&self, start: u32, word: &[u8]) -> bool {
        self.text[start as usize..].strip_prefix(word).is_some_and(|rest| rest.starts_with(b" "))
    }

    fn is_taken(&self, word: &[u8], hash: u32) -> bool {
        let mut scopes = std::iter::successors(Some(self), |words| words.enclosing.as_deref());
        scopes
            .any(|words| words.in_scope.find(0, hash, |&start| words.is_at(start, word)).is_some())
    }

    /// Adds `wish`, made valid and unique.
    fn add(&mut self, wish: &[u8], conflict: &mut u32) -> Name {
        let start = self.text.len();
        if wish[0].is_ascii_digit() {
            self.text.push(b'_');
        }
        let (plain, rest) = wish.split_at(Class::SUFFIX.span(wish));
        self.text.extend_from_slice(plain);
        for &byte in rest {
            match byte {
                b' ' => self.text.push(b'_'),
                _ if Class::SUFFIX.has(byte) => self.text.push(byte),
                _ => self.text.extend(format!("{byte:X}").bytes()),
            }
        }
        let stem = self.text.len();
        loop {
            let (word, hash) = (&self.text[start..], hash(&self.text[start..]));
            let is_like_argument = word
                .strip_prefix(b"arg")
                .is_some_and(|n| n.iter().all(u8::is_ascii_digit) && !n.is_empty());
            if !is_like_argument && !self.is_taken(word, hash) {
                self.text.push(b' ');
                self.in_scope.push(hash, start as u32);
                return Name::Word(
                    start as u32,
                    (self.text.len() - 1 - start).try_into().unwrap_or(u8::MAX),
                );
            }
            self.text.truncate(stem);
            self.text.push(b'_');
            self.text.extend(itoa::Buffer::new().format(next(conflict)).bytes());
        }
    }
}

#[inline]
fn next(counter: &mut u32) -> u32 {
    *counter += 1;
    *counter - 1
}

/// Something still to be named, with the state that its enclosing region ended in.
struct Job {
    op: Op,
    /// `None` stands for all the regions of an isolated op.
    region: Option<Region>,
    counters: Counters,
    words_in_scope: usize,
}

struct Namer<'a> {
    ir: &'a Ir,
    is_generic: bool,
    reads_locations: bool,
    names: Names,
    counters: Counters,
    jobs: Vec<Job>,
    wish: Vec<u8>,
    /// The words in scope, once an isolated op has inherited them.
    snapshot: Option<Arc<Words>>,
}

impl Names {
    /// Names what is in the regions of the isolated op `op`.
    pub fn inside(ir: &Ir, op: Op, body: BodyId, inherited: Inherited, flags: &PrintFlags) -> Self {
        op.warm_body(ir);
        let mut namer = Namer::new(ir, body, inherited, flags);
        op.regions(ir).for_each(|region| namer.schedule(op, Some(region)));
        namer.finish()
    }

    /// Names what is in the body of `op`, which is outside any isolated op.
    pub fn around(ir: &Ir, op: Op, flags: &PrintFlags) -> Self {
        let mut namer = Namer::new(ir, op.body, Inherited::default(), flags);
        namer.op(op.ancestors(ir).last().unwrap_or(op));
        namer.settle(0);
        namer.finish()
    }

    /// Prints the name that a use of `value` has.
    #[inline]
    pub fn print_use(&self, p: &mut Printer, value: Value) {
        let label = self.values.get(value.index() as usize).copied().unwrap_or_default();
        self.print_name(p, label.name);
        if label.member > 0 {
            p.byte(b'#');
            p.number(label.member - 1);
        }
    }

    /// Prints the names before the `=` of an op that has `results`.
    #[inline]
    pub fn print_results(&self, p: &mut Printer, results: std::ops::Range<u32>) {
        let labels = &self.values[results.start as usize..results.end as usize];
        if let [only] = labels {
            return self.print_name(p, only.name);
        }
        for (position, group) in labels.chunk_by(|_, next| next.member > 1).enumerate() {
            if position > 0 {
                p.text(", ");
            }
            self.print_name(p, group[0].name);
            if group.len() > 1 {
                p.byte(b':');
                p.number(group.len());
            }
        }
    }

    #[inline]
    fn print_name(&self, p: &mut Printer, name: Name) {
        match name {
            Name::Number(number) => {
                p.byte(b'%');
                p.number(number);
            }
            Name::Argument(number) => {
                p.text("%arg");
                p.number(number);
            }
            Name::Word(start, len) => {
                p.byte(b'%');
                match self.words.text[start as usize..].first_chunk::<16>() {
                    Some(window) if len <= 16 => p.start_of(window, len.into()),
                    _ => p.bytes(self.words.at(start)),
                }
            }
            Name::Unknown => p.text("<<no value>>"),
        }
    }

    /// The position of `block` in its region.
    #[inline]
    pub fn block_number(&self, block: Block) -> u32 {
        self.blocks.get(block.slot().0).copied().unwrap_or_default()
    }
}

impl<'a> Namer<'a> {
    fn new(ir: &'a Ir, body: BodyId, inherited: Inherited, flags: &PrintFlags) -> Self {
        let names = Names {
            body,
            values: vec![Label::default(); ir.body(body).values.slots().len()],
            blocks: Vec::new(),
            words: Words { enclosing: inherited.words, ..Words::default() },
            inner: HashMap::new(),
        };
        Self {
            ir,
            is_generic: flags.generic,
            reads_locations: flags.location_names,
            names,
            counters: inherited.counters,
            jobs: Vec::new(),
            wish: Vec::new(),
            snapshot: None,
        }
    }

    fn schedule(&mut self, op: Op, region: Option<Region>) {
        self.jobs.push(Job { op, region, counters: self.counters, words_in_scope: 0 });
    }

    /// Lets the jobs from `first` on start where the region that scheduled them ended.
    fn settle(&mut self, first: usize) {
        for job in &mut self.jobs[first..] {
            (job.counters, job.words_in_scope) = (self.counters, self.names.words.in_scope.len());
        }
    }

    fn finish(mut self) -> Names {
        while let Some(job) = self.jobs.pop() {
            if !self.is_generic {
                self.counters = job.counters;
            }
            if job.words_in_scope < self.names.words.in_scope.len() {
                self.names.words.in_scope.truncate(job.words_in_scope);
                self.snapshot = None;
            }
            match job.region {
                Some(region) => self.region(job.op, region),
                None => self.isolated(job.op),
            }
        }
        self.names
    }

    fn region(&mut self, op: Op, region: Region) {
        let (ir, first_job) = (self.ir, self.jobs.len());
        let def = op.def(ir).filter(|_| !self.is_generic);
        for (position, block) in (0..).zip(region.blocks(ir)) {
            let slot = block.slot().0;
            if self.names.blocks.len() <= slot {
                self.names.blocks.resize(slot + 16, 0);
            }
            self.names.blocks[slot] = position;
            for argument in block.arguments(ir) {
                let own = def.filter(|_| position == 0);
                let word = self.location_word(argument);
                self.counters.argument += u32::from(position == 0 && word.is_some());
                let name = match word.or_else(|| self.word(op, own?, argument, None)) {
                    Some(word) => word,
                    None if position == 0 => Name::Argument(next(&mut self.counters.argument)),
                    None => Name::Number(next(&mut self.counters.number)),
                };
                self.names.values[argument.index() as usize] = Label { name, member: 0 };
            }
            block.ops(ir).for_each(|op| self.op(op));
        }
        self.settle(first_job);
    }

    #[inline]
    fn op(&mut self, op: Op) {
        let (ir, (data, body)) = (self.ir, self.ir.op_in_body(op));
        let def = data.name.info(ir).filter(|_| !self.is_generic).map(|info| info.def());
        let def = def.filter(|def| {
            def.hooks.name_value.is_some() || def.results.iter().any(|r| r.printed_name.is_some())
        });
        if data.results.len == 1 && def.is_none() && !self.reads_locations {
            self.names.values[data.results.start as usize].name =
                Name::Number(next(&mut self.counters.number));
        } else {
            self.results(op, def);
        }
        match body.structure(data) {
            Some(structure) if structure.inner.is_some() => self.schedule(op, None),
            Some(_) => op.regions(ir).for_each(|region| self.schedule(op, Some(region))),
            None => {}
        }
    }

    /// The first result, and each that has a word for a name, begins a group.
    fn results(&mut self, op: Op, def: Option<&'static OpDef>) {
        let ir = self.ir;
        let mut declared = SmallVec::<[(usize, &str); 4]>::new();
        for (field, group) in (0..).map(Field::Result).zip(def.map_or(&[][..], |def| def.results)) {
            let named = group.printed_name.map(|name| (op.group_range(ir, field), name));
            declared.extend(
                named
                    .filter(|(range, _)| !range.is_empty())
                    .map(|(range, name)| (range.start, name)),
            );
        }
        let mut previous = Label::default();
        for (position, result) in op.results(ir).enumerate() {
            let declared =
                declared.iter().find(|(start, _)| *start == position).map(|&(_, name)| name);
            let word = if position == 0 { self.location_word(result) } else { None };
            previous = match word.or_else(|| self.word(op, def?, result, declared)) {
                Some(name) => Label { name, member: 0 },
                None if position == 0 => {
                    Label { name: Name::Number(next(&mut self.counters.number)), member: 0 }
                }
                None => {
                    let leader = &mut self.names.values[result.index() as usize - 1];
                    leader.member = leader.member.max(1);
                    Label { member: leader.member + 1, ..previous }
                }
            };
            self.names.values[result.index() as usize] = previous;
        }
    }

    fn location_word(&mut self, value: Value) -> Option<Name> {
        let location = self.reads_locations.then(|| value.location(self.ir))?;
        let LocationKind::Name { name, .. } = location.kind(self.ir) else { return None };
        let wish = name.as_bytes(self.ir).filter(|wish| !wish.is_empty())?;
        self.snapshot = None;
        Some(self.names.words.add(wish, &mut self.counters.conflict))
    }

    fn word(&mut self, op: Op, def: &OpDef, value: Value, declared: Option<&str>) -> Option<Name> {
        self.wish.clear();
        if let Some(name_value) = def.hooks.name_value {
            name_value(op, self.ir, value, &mut self.wish);
        }
        let wish = if self.wish.is_empty() { declared?.as_bytes() } else { &self.wish };
        self.snapshot = None;
        Some(self.names.words.add(wish, &mut self.counters.conflict))
    }

    /// Records what the inside of `op` starts from. It is named when it is printed.
    fn isolated(&mut self, op: Op) {
        let (ir, words) = (self.ir, &self.names.words);
        let words = match words.in_scope.len() {
            0 => words.enclosing.clone(),
            _ => Some(self.snapshot.get_or_insert_with(|| Arc::new(words.clone())).clone()),
        };
        let body = op.inner_body(ir).expect("the op is isolated");
        if self.counters != Counters::default() || words.is_some() {
            self.names.inner.insert(body, Inherited { counters: self.counters, words });
        }
        if self.is_generic {
            // The generic form never reuses a number, so step over those that the op will take.
            for block in
                op.walk(ir).flat_map(|op| op.regions(ir)).flat_map(|region| region.blocks(ir))
            {
                let counter = if block.is_entry(ir) {
                    &mut self.counters.argument
                } else {
                    &mut self.counters.number
                };
                *counter += block.arguments(ir).len() as u32;
                self.counters.number +=
                    block.ops(ir).filter(|op| !op.results(ir).is_empty()).count() as u32;
            }
        }
    }
}
