//! `--symbol-dce`.

use hashbrown::HashSet;
use plica_analysis::CallGraph;
use plica_ir::{AttrKind, Ir, Op, Symbol, SymbolTable, Walker};
use plica_rewrite::pass::{Pass, PassContext, PassResult};

/// Erases the symbols that are not public and that nothing live refers to.
#[derive(Clone, Copy, Debug, Default)]
pub struct SymbolDce;

impl Pass for SymbolDce {
    const NAME: &str = "symbol-dce";
    const SUMMARY: &str = "Erase symbols that nothing refers to";

    fn run(&self, root: Op, cx: &mut PassContext) -> PassResult {
        require_symbol_table(cx, root, Self::NAME)?;
        let dead = dead_symbols(cx, root);
        cx.count("num-dce'd", dead.len());
        dead.into_iter().for_each(|symbol| symbol.erase(cx));
        Ok(())
    }
}

pub(crate) fn require_symbol_table(ir: &Ir, op: Op, pass: &str) -> PassResult {
    let message = format_args!("is not a symbol table, which '{pass}' needs");
    op.require(ir, op.has_trait::<SymbolTable>(ir), message)
}

/// Whether `op` is a symbol that may go once nothing in `root` refers to it.
pub(crate) fn is_discardable(ir: &Ir, op: Op, root: Op) -> bool {
    op.has_trait::<Symbol>(ir) && !op.is_used(ir) && !CallGraph::is_exposed(ir, op, root)
}

fn dead_symbols(ir: &Ir, root: Op) -> Vec<Op> {
    let (mut live, mut pending, mut candidates) = (HashSet::new(), vec![root], Vec::new());
    while let Some(start) = pending.pop() {
        let mut walker = Walker::pre_order(start);
        while let Some(op) = walker.next(ir) {
            if op != start && is_discardable(ir, op, root) {
                candidates.push(op);
                walker.skip_regions();
                continue;
            }
            for reference in op.symbol_references(ir) {
                let AttrKind::SymbolRef(path) = reference.kind(ir) else { continue };
                let mut scope = Some(op.parent(ir).unwrap_or(op));
                for &name in path {
                    scope = scope.and_then(|scope| scope.lookup_symbol(ir, name));
                    let is_held = |&symbol: &Op| {
                        is_discardable(ir, symbol, root) && root.is_ancestor_of(ir, symbol)
                    };
                    pending.extend(scope.filter(|symbol| is_held(symbol) && live.insert(*symbol)));
                }
            }
        }
    }
    candidates.retain(|symbol| !live.contains(symbol));
    candidates
}
