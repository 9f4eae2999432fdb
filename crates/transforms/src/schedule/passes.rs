//! mlir-opt's affine loop passes, as drivers over the steps. A refused step is skipped.

use plica_analysis::dependence::{Access, Element, ForLoop, is_defined_in};
use plica_ir::{InsertPoint, Ir, Op, Walker};
use plica_rewrite::pass::{Anchor, Pass, PassContext, PassOption, PassRegistry, PassResult};

use super::Schedule;
use super::band::inner_loop;
use super::reorder::MOST_LEVELS;
use crate::licm::{any_effect, hoist_from};

fn as_affine(ir: &Ir, op: Op) -> Option<ForLoop> {
    ForLoop::of(ir, op).filter(|it| it.is_affine())
}

/// The affine loops in `root`, each after those in it.
fn affine_loops(ir: &Ir, root: Op) -> Vec<ForLoop> {
    root.walk_post_order(ir).filter_map(|op| as_affine(ir, op)).collect()
}

/// Tiles each outermost affine nest, as deep as that is legal.
#[derive(Clone, Debug, Default)]
pub struct AffineLoopTile {
    /// The size for every loop.
    pub tile_size: Option<u32>,
    /// A size for each depth, where `tile_size` is not given.
    pub tile_sizes: Vec<u32>,
    /// Without sizes, a tile has about as many rounds as this many KiB hold three doubles.
    pub cache_size: Option<u64>,
    /// Whether full tiles get loops of their own, with constant bounds.
    pub separate: bool,
}

impl AffineLoopTile {
    fn size(&self, depth: usize, levels: usize) -> u32 {
        let given = self.tile_size.or_else(|| self.tile_sizes.get(depth).copied());
        given.unwrap_or_else(|| {
            let rounds = self.cache_size.unwrap_or(512).saturating_mul(1024 / 24).max(1);
            1 << (rounds.ilog2() / levels as u32).clamp(1, 20)
        })
    }
}

impl Pass for AffineLoopTile {
    const NAME: &str = "affine-loop-tile";
    const SUMMARY: &str = "Tile affine loop nests";
    const ANCHOR: Anchor = Anchor::Function;

    fn options(&mut self) -> Vec<PassOption<'_>> {
        vec![
            PassOption::new("tile-size", "The size for every loop", &mut self.tile_size),
            PassOption::new("tile-sizes", "A size for each depth", &mut self.tile_sizes),
            PassOption::new(
                "cache-size",
                "The KiB to choose other sizes for (512)",
                &mut self.cache_size,
            ),
            PassOption::new("separate", "Give full tiles loops of their own", &mut self.separate),
        ]
    }

    fn prepare(&mut self, _: &PassRegistry) -> Result<(), String> {
        let has_zero = self.tile_size.iter().chain(&self.tile_sizes).any(|&size| size == 0);
        if has_zero { Err("a tile size must be positive".into()) } else { Ok(()) }
    }

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        /// Each separation doubles the code.
        const MOST_SEPARATIONS: usize = 4;
        let (mut outermost, mut walker) = (Vec::new(), Walker::pre_order(op));
        while let Some(inner) = walker.next(cx) {
            if let Some(looped) = as_affine(cx, inner) {
                outermost.push(looped);
                walker.skip_regions();
            }
        }
        let (mut schedule, mut tiled) = (Schedule::new(cx, op), 0);
        for outer in outermost {
            let next = |it: &ForLoop| inner_loop(schedule.ir(), *it).filter(|it| it.is_affine());
            let nest: Vec<_> =
                std::iter::successors(Some(outer), next).take(MOST_LEVELS / 2).collect();
            let sized =
                nest.iter().enumerate().map(|(depth, it)| (it.op(), self.size(depth, nest.len())));
            let sized: Vec<_> = sized.collect();
            // Tiling only the first loop of a deeper nest would change no order.
            let depths = (nest.len().min(2)..=nest.len()).rev();
            let Some(new) =
                depths.into_iter().find_map(|depth| schedule.tile(&sized[..depth]).ok())
            else {
                continue;
            };
            tiled += 1;
            for &tiles in
                new[..new.len() / 2].iter().take(MOST_SEPARATIONS).rev().filter(|_| self.separate)
            {
                schedule.separate_tail(tiles).ok();
            }
        }
        cx.count("tiled nests", tiled);
        Ok(())
    }
}

/// Unrolls the innermost affine loops.
#[derive(Clone, Debug)]
pub struct AffineLoopUnroll {
    /// How many rounds become one, or -1 for all.
    pub factor: i64,
    /// Whether a loop with fewer rounds than the factor is unrolled fully.
    pub up_to_factor: bool,
    /// Whether to unroll fully, whatever the factor.
    pub full: bool,
    /// When unrolling fully, take every loop with at most this many rounds, innermost or not.
    pub full_threshold: Option<u64>,
    /// How often to repeat, on the loops that are then innermost.
    pub repetitions: u32,
    /// Whether the loop of the leftover rounds is unrolled fully.
    pub cleanup: bool,
}

impl Default for AffineLoopUnroll {
    fn default() -> Self {
        Self {
            factor: 4,
            up_to_factor: false,
            full: false,
            full_threshold: None,
            repetitions: 1,
            cleanup: false,
        }
    }
}

impl AffineLoopUnroll {
    fn unroll(&self, schedule: &mut Schedule, looped: ForLoop) -> bool {
        let trips = looped.trip_count(schedule.ir());
        let Some(factor) = u32::try_from(self.factor).ok().filter(|_| !self.full) else {
            let is_short =
                self.full_threshold.is_none_or(|most| trips.is_some_and(|it| it <= most));
            return is_short && schedule.unroll(looped.op()).is_ok();
        };
        match trips {
            _ if factor == 1 => false,
            Some(trips) if trips < factor.into() && !self.up_to_factor => false,
            Some(trips) if trips <= factor.into() => schedule.unroll(looped.op()).is_ok(),
            _ => {
                let unrolled = schedule.unroll_by(looped.op(), factor);
                if let Ok((_, Some(tail))) = unrolled
                    && self.cleanup
                {
                    schedule.unroll(tail).ok();
                }
                unrolled.is_ok()
            }
        }
    }
}

impl Pass for AffineLoopUnroll {
    const NAME: &str = "affine-loop-unroll";
    const SUMMARY: &str = "Unroll the innermost affine loops";
    const ANCHOR: Anchor = Anchor::Function;

    fn options(&mut self) -> Vec<PassOption<'_>> {
        vec![
            PassOption::new(
                "unroll-factor",
                "How many rounds become one, or -1 for all",
                &mut self.factor,
            ),
            PassOption::new(
                "unroll-up-to-factor",
                "Also unroll shorter loops",
                &mut self.up_to_factor,
            ),
            PassOption::new("unroll-full", "Unroll fully", &mut self.full),
            PassOption::new(
                "unroll-full-threshold",
                "When unrolling fully, take all loops up to this length",
                &mut self.full_threshold,
            ),
            PassOption::new("unroll-num-reps", "How often to repeat", &mut self.repetitions),
            PassOption::new(
                "cleanup-unroll",
                "Fully unroll the leftover rounds",
                &mut self.cleanup,
            ),
        ]
    }

    fn prepare(&mut self, _: &PassRegistry) -> Result<(), String> {
        let fits = self.factor == -1 || (1..1 << 31).contains(&self.factor);
        if fits { Ok(()) } else { Err("the factor must be -1, or positive and below 2^31".into()) }
    }

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        let takes_all = self.full_threshold.is_some() && (self.full || self.factor == -1);
        let (mut schedule, mut unrolled) = (Schedule::new(cx, op), 0);
        for _ in 0..self.repetitions {
            let ir = schedule.ir();
            let loops = affine_loops(ir, op);
            // In this order, a loop with others in it comes right after one of those.
            let is_taken = |&index: &usize| {
                takes_all
                    || index == 0
                    || !loops[index].op().is_ancestor_of(ir, loops[index - 1].op())
            };
            let taken: Vec<ForLoop> =
                (0..loops.len()).filter(is_taken).map(|it| loops[it]).collect();
            match taken.into_iter().filter(|&it| self.unroll(&mut schedule, it)).count() {
                0 => break,
                count => unrolled += count,
            }
        }
        cx.count("unrolled loops", unrolled);
        Ok(())
    }
}

/// Which loops [`AffineLoopFusion`] fuses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FusionMode {
    /// Both kinds.
    #[default]
    Greedy,
    /// Those where the second uses a buffer that the first writes.
    Producer,
    /// Those that read the same buffer.
    Sibling,
}

/// Fuses each affine loop with the next in its block, if they share a buffer.
#[derive(Clone, Debug, Default)]
pub struct AffineLoopFusion {
    /// What they must share.
    pub mode: FusionMode,
    /// Whether to fuse loops that share nothing too.
    pub maximal: bool,
    /// The share of work that may be repeated. Any is met, since fusion repeats none.
    pub compute_tolerance: f64,
}

impl AffineLoopFusion {
    /// A loop with more accesses grows no further, which keeps a long run of loops linear.
    const MOST_ACCESSES: usize = 128;

    fn is_worthwhile(&self, ir: &Ir, first: Op, second: Op) -> bool {
        let [early, late] = [first, second].map(|op| Access::all_in(ir, &[op]));
        let shares = |a: &Access, b: &Access| {
            a.buffer == b.buffer
                && match self.mode {
                    FusionMode::Greedy => true,
                    FusionMode::Producer => a.writes,
                    FusionMode::Sibling => !a.writes && !b.writes,
                }
        };
        early.len().max(late.len()) <= Self::MOST_ACCESSES
            && (self.maximal || early.iter().any(|a| late.iter().any(|b| shares(a, b))))
    }
}

impl Pass for AffineLoopFusion {
    const NAME: &str = "affine-loop-fusion";
    const SUMMARY: &str = "Fuse neighbouring affine loops";
    const ANCHOR: Anchor = Anchor::Function;

    fn options(&mut self) -> Vec<PassOption<'_>> {
        use FusionMode::*;
        let modes = &[("greedy", Greedy), ("producer", Producer), ("sibling", Sibling)];
        vec![
            PassOption::choice("mode", "What the loops must share", &mut self.mode, modes),
            PassOption::new("maximal", "Also fuse loops that share nothing", &mut self.maximal),
            PassOption::new(
                "compute-tolerance",
                "Always met: no work is repeated",
                &mut self.compute_tolerance,
            ),
        ]
    }

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        let (mut schedule, mut fusions, mut owners) = (Schedule::new(cx, op), 0, vec![op]);
        while let Some(owner) = owners.pop() {
            let ir = schedule.ir();
            let blocks: Vec<_> = owner.regions(ir).flat_map(|it| it.blocks(ir)).collect();
            for block in blocks {
                let ir = schedule.ir();
                let loops: Vec<Op> =
                    block.ops(ir).filter(|&it| as_affine(ir, it).is_some()).collect();
                loops.into_iter().reduce(|first, second| {
                    let is_wanted = self.is_worthwhile(schedule.ir(), first, second);
                    let fused = is_wanted.then(|| schedule.fuse(first, second).ok()).flatten();
                    fusions += usize::from(fused.is_some());
                    fused.unwrap_or(second)
                });
                let ir = schedule.ir();
                owners.extend(block.ops(ir).filter(|it| it.has_regions(ir)));
            }
        }
        cx.count("fusions", fusions);
        Ok(())
    }
}

/// Merges each perfect nest of `affine` or `scf` loops into one loop.
#[derive(Clone, Copy, Debug, Default)]
pub struct AffineLoopCoalescing;

impl Pass for AffineLoopCoalescing {
    const NAME: &str = "affine-loop-coalescing";
    const SUMMARY: &str = "Merge perfectly nested loops";
    const ANCHOR: Anchor = Anchor::Function;

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        let loops: Vec<ForLoop> =
            op.walk_post_order(cx).filter_map(|it| ForLoop::of(cx, it)).collect();
        let mut schedule = Schedule::new(cx, op);
        let merge = |&outer: &ForLoop| {
            inner_loop(schedule.ir(), outer)
                .is_some_and(|inner| schedule.merge(outer.op(), inner.op()).is_ok())
        };
        let merges = loops.into_iter().filter(merge).count();
        cx.count("merges", merges);
        Ok(())
    }
}

/// Moves invariant ops out of affine loops. Unlike
/// [`LoopInvariantCodeMotion`](crate::LoopInvariantCodeMotion) it also moves a load, if the loop is
/// known to run and cannot write the buffer.
#[derive(Clone, Copy, Debug, Default)]
pub struct AffineLoopInvariantCodeMotion;

impl Pass for AffineLoopInvariantCodeMotion {
    const NAME: &str = "affine-loop-invariant-code-motion";
    const SUMMARY: &str = "Move invariant ops and loads out of affine loops";
    const ANCHOR: Anchor = Anchor::Function;

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        let (mut moves, mut effects) = (0, any_effect());
        for looped in affine_loops(cx, op) {
            let region = looped.op().region(cx, 0);
            moves += hoist_from(cx, region, &mut effects);
            let loads = Schedule::new(cx, op).invariant_loads(looped);
            for &load in &loads {
                load.move_to(cx, InsertPoint::Before(looped.op()));
            }
            if !loads.is_empty() {
                // What was found out about this loop is out of date.
                effects = any_effect();
                moves += loads.len() + hoist_from(cx, region, &mut effects);
            }
        }
        cx.count("moves", moves);
        Ok(())
    }
}

impl Schedule<'_> {
    fn invariant_loads(&self, looped: ForLoop) -> Vec<Op> {
        let (ir, scope) = (self.ir(), [looped.op()]);
        let mut loads = looped.statements(ir);
        loads.retain(|&op| {
            Element::of(ir, op).is_some_and(|it| it.stored.is_none())
                && !op.operands(ir).any(|it| is_defined_in(ir, scope[0], it))
        });
        if loads.is_empty() || looped.trip_count(ir).is_none_or(|trips| trips == 0) {
            return Vec::new();
        }
        let writes = Access::all_in(ir, &scope).into_iter().filter(|it| it.writes);
        let written: hashbrown::HashSet<_> = writes.map(|it| it.buffer).collect();
        let query = self.query(&scope);
        loads.retain(|load| {
            !written.iter().any(|&it| query.may_overlap(it, Some(load.operand(ir, 0))))
        });
        loads
    }
}
