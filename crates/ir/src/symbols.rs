//! Symbols: ops that have a name, and are referred to by it in attributes such as `@lib::@f`.

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use crate::{
    AttrKind, Attribute, Block, Child, Context, InsertPoint, Ir, NamedAttr, Op, SymbolTable, stack,
};

/// Who may refer to a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Visibility {
    /// Anyone, including code that is not in the IR.
    #[default]
    Public,
    /// Only the ops in its symbol table.
    Private,
    /// Any op in the IR, and nothing outside it.
    Nested,
}

impl Visibility {
    pub(crate) const ATTR: &str = "sym_visibility";
    pub(crate) const ALL: [Self; 3] = [Self::Public, Self::Private, Self::Nested];

    /// The word for it in text.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Public => "public",
            Self::Private => "private",
            Self::Nested => "nested",
        }
    }

    pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|visibility| visibility.keyword().as_bytes() == word)
    }
}

/// A reference to a symbol, somewhere in the attributes of an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolUse {
    /// The op that has the reference.
    pub op: Op,
    /// The reference.
    pub reference: Attribute,
}

impl Op {
    /// Who may refer to the symbol that this op defines.
    pub fn visibility(self, ir: &Ir) -> Visibility {
        let word = self.attr(ir, Visibility::ATTR).and_then(|word| word.as_bytes(ir));
        word.and_then(Visibility::from_keyword).unwrap_or_default()
    }

    /// Changes who may refer to the symbol that this op defines.
    pub fn set_visibility(self, ir: &mut Ir, visibility: Visibility) {
        match visibility {
            Visibility::Public => _ = self.remove_attr(ir, Visibility::ATTR),
            _ => self.set_attr(ir, Visibility::ATTR, ir.string(visibility.keyword())),
        }
    }

    /// This op or the nearest one around it that is a [`SymbolTable`].
    pub fn nearest_symbol_table(self, ir: &Ir) -> Option<Op> {
        std::iter::once(self).chain(self.ancestors(ir)).find(|op| op.has_trait::<SymbolTable>(ir))
    }

    /// The op that `reference`, a symbol reference or a plain string, names when seen from here.
    ///
    /// The search starts in the [nearest symbol table](Self::nearest_symbol_table). An unregistered
    /// op on the way there might be one, so it is tried first.
    pub fn lookup_symbol(self, ir: &Ir, reference: Attribute) -> Option<Op> {
        match reference.kind(ir) {
            AttrKind::SymbolRef(path) => {
                self.symbols_along(ir, path).nth(path.len().checked_sub(1)?)
            }
            _ => self.symbols_along(ir, &[reference]).next(),
        }
    }

    /// The op that each name of `path` leads to, as far as there is one.
    fn symbols_along(self, ir: &Ir, path: &[Attribute]) -> impl Iterator<Item = Op> {
        let child = |table: Op, name| table.symbol_block(ir)?.symbol(ir, name);
        let mut names = path.iter().copied();
        let root = names.next().and_then(|name| {
            let mut scope = self;
            loop {
                let found = child(scope, name);
                if found.is_some() || scope.has_trait::<SymbolTable>(ir) {
                    return found;
                }
                scope = scope.parent(ir)?;
            }
        });
        std::iter::successors(root, move |&table| child(table, names.next()?))
    }

    /// The block that holds the symbols, if this op might be a symbol table.
    fn symbol_block(self, ir: &Ir) -> Option<Block> {
        let is_table = self.might_have_trait::<SymbolTable>(ir) && self.regions(ir).len() == 1;
        is_table.then(|| self.region(ir, 0).only_block(ir))?
    }

    /// The different symbol references in this op's own attributes, however deeply they are nested.
    #[inline]
    pub fn symbol_references(self, ir: &Ir) -> SmallVec<[Attribute; 2]> {
        let (properties, discardable) = ir.attributes(self);
        // An attribute that is spelled out in its id holds no other.
        let is_plain = |attr: &Attribute| attr.uniqued_index().is_none();
        match discardable.is_none() && properties.iter().flatten().all(is_plain) {
            true => SmallVec::new(),
            false => self.search_references(ir),
        }
    }

    fn search_references(self, ir: &Ir) -> SmallVec<[Attribute; 2]> {
        let (properties, discardable) = ir.attributes(self);
        let roots = properties.iter().copied().chain([discardable]).flatten();
        let mut pending: SmallVec<[Attribute; 8]> = roots.rev().collect();
        let (mut found, mut seen) = (SmallVec::new(), HashSet::new());
        while let Some(attr) = pending.pop() {
            let is_only = pending.is_empty() && found.is_empty();
            match attr.kind(ir) {
                AttrKind::SymbolRef(_) if is_only || seen.insert(attr) => found.push(attr),
                AttrKind::Array(_) | AttrKind::Dictionary(_) | AttrKind::Dialect { .. }
                    if seen.insert(attr) =>
                {
                    let first = pending.len();
                    attr.for_each_child(ir, |child| {
                        if let Child::Attr(child) = child {
                            pending.push(child);
                        }
                    });
                    pending[first..].reverse();
                }
                _ => {}
            }
        }
        found
    }

    /// The references, in `scope` and the ops in it, to the symbol that this op defines or to one
    /// inside it. Those in the text of an unregistered attribute cannot be seen.
    pub fn symbol_uses(self, ir: &Ir, scope: Op) -> impl Iterator<Item = SymbolUse> {
        let all = scope.walk(ir).flat_map(|op| {
            op.symbol_references(ir).into_iter().map(move |reference| SymbolUse { op, reference })
        });
        all.filter(move |&usage| self.position_in(ir, usage).is_some())
    }

    /// Which name of the reference stands for this op.
    fn position_in(self, ir: &Ir, SymbolUse { op, reference }: SymbolUse) -> Option<usize> {
        let AttrKind::SymbolRef(path) = reference.kind(ir) else { return None };
        path.contains(&self.symbol_name(ir)?).then_some(())?;
        // The attributes of a symbol table are outside it.
        op.parent(ir).unwrap_or(op).symbols_along(ir, path).position(|symbol| symbol == self)
    }

    /// Makes the [uses](Self::symbol_uses) of this symbol in `scope` say `name` instead.
    pub fn replace_symbol_uses(self, ir: &mut Ir, scope: Op, name: Attribute) {
        let renamed = |usage: SymbolUse| {
            let AttrKind::SymbolRef(path) = usage.reference.kind(ir) else { return None };
            let mut path = path.to_vec();
            path[self.position_in(ir, usage)?] = name;
            Some((usage, ir.attr(AttrKind::SymbolRef(&path))))
        };
        let edits: Vec<_> = self.symbol_uses(ir, scope).filter_map(renamed).collect();
        let cx = ir.context().clone();
        for edits in edits.chunk_by(|(a, _), (b, _)| a.op == b.op) {
            let mut known = edits.iter().map(|&(usage, new)| (usage.reference, new)).collect();
            ir.edit_attributes(edits[0].0.op, |properties, discardable| {
                for attr in properties.iter_mut().chain([discardable]).flatten() {
                    *attr = substitute(&cx, *attr, &mut known);
                }
            });
        }
    }

    /// Renames the symbol that this op defines, along with every reference to it.
    ///
    /// Returns false, with nothing changed, if another op in the block has that name.
    #[must_use]
    pub fn rename_symbol(self, ir: &mut Ir, name: Attribute) -> bool {
        if self.block(ir).and_then(|block| block.symbol(ir, name)).is_some_and(|op| op != self) {
            return false;
        }
        // A table without a name cannot be referred into from further out.
        let is_closed = |op: &Op| op.has_trait::<SymbolTable>(ir) && op.symbol_name(ir).is_none();
        let closed = self.ancestors(ir).find(is_closed);
        let scope = closed.or_else(|| self.ancestors(ir).last()).unwrap_or(self);
        self.replace_symbol_uses(ir, scope, name);
        self.set_attr(ir, "sym_name", name);
        true
    }

    /// A name that nothing in this symbol table has: `name` if it is free, or else such as `name_0`.
    #[track_caller]
    pub fn unused_symbol_name(self, ir: &Ir, name: &[u8]) -> Attribute {
        let block = self.expect_symbol_block(ir);
        let candidate = |attempt: u64| match attempt.checked_sub(1) {
            Some(suffix) => ir.string([name, format!("_{suffix}").as_bytes()].concat()),
            None => ir.string(name),
        };
        let is_taken = |attempt| block.symbol(ir, candidate(attempt)).is_some();
        // Doubling and then halving keeps many insertions of one name from being quadratic.
        let (mut taken, mut free) = (0, 0);
        while is_taken(free) {
            (taken, free) = (free, 2 * free + 1);
        }
        while free - taken > 1 {
            let middle = taken.midpoint(free);
            *(if is_taken(middle) { &mut taken } else { &mut free }) = middle;
        }
        candidate(free)
    }

    /// Moves `symbol` to the end of this symbol table, under an [unused
    /// name](Self::unused_symbol_name) if its own is taken, and returns its handle from now on.
    /// References to it are left alone.
    #[track_caller]
    pub fn insert_symbol(self, ir: &mut Ir, symbol: Op) -> Op {
        let block = self.expect_symbol_block(ir);
        let Some(name) = symbol.symbol_name(ir).and_then(|name| name.as_bytes(ir)) else {
            panic!("'{}' defines no symbol", symbol.name(ir));
        };
        assert!(symbol.block(ir) != Some(block), "the symbol is in this table already");
        let name = self.unused_symbol_name(ir, name);
        let terminator = block.last_op(ir).filter(|op| op.has_trait::<crate::Terminator>(ir));
        symbol.set_attr(ir, "sym_name", name);
        symbol.move_to(ir, terminator.map_or(InsertPoint::End(block), InsertPoint::Before))
    }

    #[track_caller]
    fn expect_symbol_block(self, ir: &Ir) -> Block {
        match self.symbol_block(ir) {
            Some(block) => block,
            None => panic!("'{}' is not a symbol table", self.name(ir)),
        }
    }
}

/// Rebuilds `attr` with the replacements in `known`, which also remembers what was rebuilt.
fn substitute(
    cx: &Context,
    attr: Attribute,
    known: &mut HashMap<Attribute, Attribute>,
) -> Attribute {
    if let Some(&new) = known.get(&attr) {
        return new;
    }
    let mut inner = |attr| stack::ensure(|| substitute(cx, attr, known));
    let new = match attr.kind(cx) {
        AttrKind::Array(items) => cx.array(&items.iter().copied().map(inner).collect::<Vec<_>>()),
        AttrKind::Dictionary(entries) => {
            let entries =
                entries.iter().map(|&entry| NamedAttr { value: inner(entry.value), ..entry });
            cx.dictionary(&entries.collect::<Vec<_>>())
        }
        AttrKind::Dialect { def, params } => {
            let params: Vec<_> = params.iter().map(|param| param.map(&mut inner)).collect();
            cx.attr(AttrKind::Dialect { def, params: &params })
        }
        _ => return attr,
    };
    known.insert(attr, new);
    new
}
