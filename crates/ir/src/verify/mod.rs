//! Checks that IR is valid.
//!
//! One pass looks at each op once. Where there are several faults, the one reported is the one
//! that MLIR reports, on any number of threads:
//!
//! 1. an op itself: its declaration, its traits, then [`Verify::verify`](crate::Verify::verify);
//! 2. the blocks of its regions, leaving out ops that are isolated from above;
//! 3. those isolated ops;
//! 4. if it is a symbol table, the names in it and what refers to them;
//! 5. [`Verify::verify_regions`](crate::Verify::verify_regions);
//! 6. if it is isolated, or is where the check began, the dominance of all that is in it.

mod declaration;
mod parallel;
mod signatures;
mod structure;
mod symbols;
pub(crate) mod traits;
mod uses;

use crate::storage::{Body, END, OpData};
use crate::{Attribute, Block, Diagnostic, Ir, Op, SymbolTable, TraitCheck};
pub(crate) use signatures::SpareTables;
use signatures::{Remaining, Signatures};
use uses::Uses;

type Verdict = Result<(), Diagnostic>;

impl Op {
    /// Checks the op and everything in it, and reports the first fault.
    ///
    /// A reference to a symbol is checked along with the symbol table around it, so verifying a
    /// function alone does not compare its calls with their callees.
    pub fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        Verifier::new(ir, true).run(&[self]).map(drop)
    }

    /// Like [`verify`](Self::verify), for when each isolated op inside has been verified alone.
    /// Of what is in those, only the references to symbols are checked.
    #[doc(hidden)]
    pub fn verify_outside_isolated(self, ir: &Ir) -> Result<(), Diagnostic> {
        Verifier::new(ir, false).run(&[self]).map(drop)
    }
}

/// What is left to do is kept on a stack, so depth costs no recursion.
enum Task {
    /// Check an isolated op, or the outermost one.
    Unit(Op),
    EndUnit(Op),
    /// Check a block and those after it.
    Block(Block),
    EndBlock(Block),
    /// Check an op and those after it. So many of the block are done.
    OpsFrom(Op, usize),
    /// Check the isolated ops that were put aside, from this position on.
    Isolated(usize),
    /// Finish an op. The symbol users from this position on are inside it.
    EndOp(Op, usize),
}

struct Verifier<'a> {
    ir: &'a Ir,
    enters_isolated: bool,
    /// How many more times, one within another, work may be shared out among threads.
    forks: u8,
    tasks: Vec<Task>,
    /// The op at which another thread takes over.
    end: Option<Op>,
    signatures: Signatures<'a>,
    /// The state of dominance checking in the current unit, and in those around it.
    uses: Uses,
    outer_uses: Vec<Uses>,
    isolated: Vec<Op>,
    /// Ops that wait for the symbol table around them to be complete.
    symbol_users: Vec<Op>,
}

impl<'a> Verifier<'a> {
    fn new(ir: &'a Ir, enters_isolated: bool) -> Self {
        Self {
            ir,
            enters_isolated,
            forks: if ir.registry().uses_threads() { parallel::MOST_FORKS } else { 0 },
            tasks: Vec::with_capacity(8),
            end: None,
            signatures: Signatures::new(ir),
            uses: Uses::default(),
            outer_uses: Vec::new(),
            isolated: Vec::new(),
            symbol_users: Vec::new(),
        }
    }

    /// Checks `units` in order, and returns the symbol users whose table is further out.
    fn run(mut self, units: &[Op]) -> Result<Vec<Op>, Diagnostic> {
        self.tasks.extend(units.iter().rev().copied().map(Task::Unit));
        self.perform_all().map_err(|fault| self.misplaced_branch().unwrap_or(fault))?;
        Ok(self.symbol_users)
    }

    fn perform_all(&mut self) -> Verdict {
        while let Some(task) = self.tasks.pop() {
            self.perform(task)?;
        }
        Ok(())
    }

    /// A branch in the middle of a block outranks any fault in that block's ops. Looking for one
    /// only after a fault saves a pass over every block.
    #[cold]
    fn misplaced_branch(&self) -> Option<Diagnostic> {
        self.tasks.iter().find_map(|task| match *task {
            Task::EndBlock(block) => {
                block.ops(self.ir).find_map(|op| structure::branch_is_last(op, self.ir).err())
            }
            _ => None,
        })
    }

    fn perform(&mut self, task: Task) -> Verdict {
        let ir = self.ir;
        match task {
            Task::Unit(op) => {
                op.warm_body(ir);
                self.outer_uses.push(std::mem::take(&mut self.uses));
                self.tasks.push(Task::EndUnit(op));
                declaration::check(op, ir)?;
                self.begin_op(op)?;
            }
            Task::EndUnit(op) => {
                let outer = self.outer_uses.pop().unwrap_or_default();
                std::mem::replace(&mut self.uses, outer).finish(ir, op)?;
            }
            Task::Block(block) => {
                self.tasks.push(Task::EndBlock(block));
                block.first_op(ir).map_or(Ok(()), |first| self.ops_from(first, 0))?;
            }
            Task::EndBlock(block) => {
                structure::block_end(block, ir)?;
                self.tasks.extend(block.next(ir).map(Task::Block));
            }
            Task::OpsFrom(op, done) => self.ops_from(op, done)?,
            Task::Isolated(first) => self.isolated_from(first)?,
            Task::EndOp(op, first_user) => self.end_op(op, first_user)?,
        }
        Ok(())
    }

    fn ops_from(&mut self, first: Op, mut done: usize) -> Verdict {
        let body = self.ir.body(first.body);
        let mut next = Some(first);
        while let Some(op) = next.filter(|_| next != self.end) {
            done += 1;
            if done == parallel::LONG_RUN && self.rest_passes_in_parallel(op, body) {
                break;
            }
            let data = &body.ops[op.key()];
            next = data.next.map(|key| body.op(key));
            if data.structure != END {
                self.tasks.extend(next.map(|next| Task::OpsFrom(next, done)));
                return self.visit(op, data, body);
            }
            self.visit(op, data, body)?;
        }
        Ok(())
    }

    /// Checks an op in a block, or puts it aside if it is isolated.
    #[inline(always)]
    fn visit(&mut self, op: Op, data: &OpData, body: &Body) -> Verdict {
        self.uses.check(self.ir, op, data, body);
        if body.structure(data).is_some_and(|structure| structure.inner.is_some()) {
            self.isolated.push(op);
            return Ok(());
        }
        match self.signatures.settle(self.ir, op, data, body)? {
            Remaining::Nothing => Ok(()),
            Remaining::Hooks(hooks) => {
                hooks[0](op, self.ir)?;
                self.last_hooks(op, hooks, body.properties(data), data.discardable)
            }
            Remaining::Structure => self.begin_op(op),
        }
    }

    /// Goes on with an op whose operands, results and attributes are as declared.
    fn begin_op(&mut self, op: Op) -> Verdict {
        let ir = self.ir;
        structure::check(op, ir)?;
        if !op.has_regions(ir) {
            return self.finish_hooks(op);
        }
        self.uses.enter(ir, op);
        self.tasks.push(Task::EndOp(op, self.symbol_users.len()));
        self.tasks.push(Task::Isolated(self.isolated.len()));
        let entries = op.regions(ir).rev().filter_map(|region| region.entry(ir));
        self.tasks.extend(entries.map(Task::Block));
        Ok(())
    }

    fn end_op(&mut self, op: Op, first_user: usize) -> Verdict {
        self.uses.leave(self.ir, op);
        if op.has_trait::<SymbolTable>(self.ir) {
            symbols::unique_names(op, self.ir)?;
            if !self.symbol_users_pass(first_user) {
                symbols::first_bad_reference(op, self.ir)?;
            }
            self.symbol_users.truncate(first_user);
        }
        self.finish_hooks(op)
    }

    fn finish_hooks(&mut self, op: Op) -> Verdict {
        let Some(hooks) = op.def(self.ir).and_then(|def| def.hooks.verify.as_ref()) else {
            return Ok(());
        };
        let (properties, discardable) = self.ir.attributes(op);
        self.last_hooks(op, hooks, properties, discardable)
    }

    #[inline(always)]
    fn last_hooks(
        &mut self,
        op: Op,
        [_, verify_regions, _]: &[TraitCheck; 3],
        properties: &[Option<Attribute>],
        discardable: Option<Attribute>,
    ) -> Verdict {
        if symbols::may_refer(properties, discardable) {
            self.symbol_users.push(op);
        }
        verify_regions(op, self.ir)
    }

    fn isolated_from(&mut self, first: usize) -> Verdict {
        let ops = self.isolated.split_off(first);
        if !self.enters_isolated {
            for &op in &ops {
                declaration::check(op, self.ir)?;
                structure::check(op, self.ir)?;
            }
            self.gather_symbol_users(&ops);
        } else if self.is_worth_threads(&ops) {
            self.units_in_parallel(&ops)?;
        } else {
            self.tasks.extend(ops.into_iter().rev().map(Task::Unit));
        }
        Ok(())
    }
}
