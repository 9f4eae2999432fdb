//! Rewriting a region round after round, to a fixpoint.

use plica_ir::{ConstantLike, Diagnostic, Handle, Ir, Op, Region, Walker, stack};

use super::constants::ConstantPool;
use super::driver::Driver;
use crate::RegionSimplify;
use crate::simplify::{Regions, erase_unreachable_in, simplify_regions};

/// Few regions need more rounds. Those that do have branches that decide one another in turn.
const USUAL_ROUNDS: usize = 4;

impl Driver<'_> {
    pub fn rewrite_in_rounds(mut self, ir: &mut Ir, region: Region) -> Result<bool, Diagnostic> {
        let options = &self.greedy.options;
        let mut constants = ConstantPool::new(region);
        let mut nested_converged = true;
        self.body = Some(region.body());
        self.worklist.reserve(region.parent(ir).body_size(ir));
        for round in 0..options.max_iterations.unwrap_or(usize::MAX) {
            let (size, isolated) = self.seed(ir, region, &mut constants);
            if round == 0 {
                self.watchdog.guard(Some(region), size);
            }
            if !self.watchdog.allows_round(ir, round, size)? {
                break;
            }
            if self.nested_are_stale && !isolated.is_empty() {
                nested_converged = self.rewrite_nested(ir, &isolated)?;
            }
            self.nested_are_stale = false;
            self.erases_orphans = round >= USUAL_ROUNDS;

            let revision = ir.revision();
            // Patterns need not expect the cycles of uses that unreachable code may have.
            if round == 0 || options.region_simplify == RegionSimplify::Disabled {
                erase_unreachable_in(ir, &self.regions(ir, region));
                self.follow_changes(ir);
            }
            let before_work = ir.revision();
            let is_worked_off = self.work_off(ir)?;
            // The last round left the control flow as simple as it gets, unless blocks were merged.
            let is_settled = round > 0 && ir.revision() == before_work;
            if !is_settled || options.region_simplify == RegionSimplify::Aggressive {
                let regions = self.regions(ir, region);
                simplify_regions(ir, &regions, options.region_simplify, is_worked_off);
                ir.forget_changes();
            }
            if ir.revision() == revision {
                return Ok(is_worked_off && nested_converged);
            }
        }
        Ok(false)
    }

    fn regions(&self, ir: &Ir, region: Region) -> Regions {
        match self.worklist.has_nesting {
            true => Regions::within(ir, region),
            false => Regions::flat(region),
        }
    }

    /// Fills the worklist and gathers the constants. Returns how many ops it met, and those that
    /// are isolated.
    fn seed(
        &mut self,
        ir: &mut Ir,
        region: Region,
        constants: &mut ConstantPool,
    ) -> (usize, Vec<Op>) {
        let options = &self.greedy.options;
        let walk = if options.top_down { Walker::pre_order_in } else { Walker::post_order_in };
        let mut walker = walk(ir, region).outside_isolated();
        let (mut size, mut isolated) = (0, Vec::new());
        constants.clear();
        self.worklist.clear();
        self.worklist.has_nesting = !options.top_down;
        while let Some(op) = walker.next(ir) {
            size += 1;
            if options.gather_constants && op.has_trait::<ConstantLike>(ir) {
                if !constants.gather(ir, op) {
                    self.follow_changes(ir);
                    continue;
                }
                ir.forget_changes();
                if !self.greedy.needs_visit(ir, op) {
                    continue;
                }
            } else if op.has_regions(ir) {
                match op.inner_body(ir) {
                    Some(_) => isolated.push(op),
                    None => self.worklist.has_nesting = true,
                }
                self.worklist.renew(op);
            }
            match options.top_down {
                true => self.worklist.seed(op),
                false => self.worklist.push(ir, op),
            }
        }
        self.worklist.start(options.top_down);
        self.has_isolated = !isolated.is_empty();
        (size, isolated)
    }

    fn rewrite_nested(&mut self, ir: &mut Ir, ops: &[Op]) -> Result<bool, Diagnostic> {
        let greedy = self.greedy;
        let work = |ir: &mut Ir, op| {
            let mut log = Vec::new();
            (stack::ensure(|| greedy.rewrite_regions(ir, op, &mut log)), log)
        };
        let results = match greedy.options.parallel && ops.len() > 1 {
            true => ir.for_each_isolated(ops, work),
            false => {
                let in_turn = |&op: &Op| op.is_live(ir).then(|| work(ir, op));
                ops.iter().filter_map(in_turn).collect()
            }
        };
        ir.forget_changes();
        let mut converged = true;
        for (result, log) in results {
            self.log.extend(log);
            converged &= result?;
        }
        Ok(converged)
    }
}
