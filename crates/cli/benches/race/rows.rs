//! What is raced: programs, the flags for each, and how to tell that the work was done.

use Work::*;

use crate::programs::*;

/// What shows that a run did its work.
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// The two tools write the same text.
    Same,
    /// They write the same format of bytecode.
    Bytecode,
    /// Ours has at most 1% more lines than theirs.
    NoLonger,
    /// The tools make their own choices, and each changes the program.
    Changed,
    /// The pass writes a report, and leaves the program alone.
    Reported,
    /// Only plica has the pass, and it changes the program.
    Alone,
}

pub struct Program {
    pub name: &'static str,
    pub text: fn(usize) -> String,
    pub rows: &'static [(&'static str, Work)],
}

const fn program(
    name: &'static str,
    text: fn(usize) -> String,
    rows: &'static [(&'static str, Work)],
) -> Program {
    Program { name, text, rows }
}

const CANONICALIZE: (&str, Work) = ("--canonicalize", NoLonger);
const CSE: (&str, Work) = ("--cse", NoLonger);
const SCCP: (&str, Work) = ("--sccp", NoLonger);
const LICM: (&str, Work) = ("--loop-invariant-code-motion", Same);
const TO_CF: (&str, Work) = ("--convert-scf-to-cf", Same);
const LOWER_AFFINE: (&str, Work) = ("--lower-affine", NoLonger);
const DEAD_VALUES: (&str, Work) = ("--remove-dead-values", NoLonger);
const RANGES: (&str, Work) = ("--int-range-optimizations", NoLonger);
const OPTIMIZE: (&str, Work) = ("--optimize", Alone);

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    program("a small file", |_| constants(18), &[CANONICALIZE, ("--view-op-graph", Reported)]),
    program("functions", functions, &[
        ("", Same), ("--canonicalize --cse", NoLonger), ("--inline", NoLonger), SCCP, LICM, TO_CF,
        RANGES, ("--emit-bytecode", Bytecode),
        ("--simplify", Alone), OPTIMIZE,
    ]),
    program("constants", constants, &[CANONICALIZE]),
    program("tiny functions", tiny_functions, &[CANONICALIZE]),
    program("one function", one_function, &[CSE, ("--control-flow-sink", Same), OPTIMIZE]),
    program("loop nests", loop_nests, &[CANONICALIZE, LOWER_AFFINE]),
    program("chained bounds", |ops| chained_bounds(ops / 10), &[CANONICALIZE]),
    program("deep nests", deep_nests, &[CANONICALIZE, LICM]),
    program("one nest", one_nest, &[CANONICALIZE, CSE, OPTIMIZE]),
    program("wide ops", |ops| wide_ops(ops / 10), &[CANONICALIZE, SCCP]),
    program("branches", |ops| branches(ops / 10), &[CANONICALIZE, SCCP, ("--mem2reg", NoLonger)]),
    program("switch", |ops| switch(ops / 10), &[CANONICALIZE]),
    program("calls", calls, &[("--symbol-dce", Same), SCCP]),
    program("fewer calls", |ops| calls(ops / 30), &[DEAD_VALUES]),
    program("casts", casts, &[("--reconcile-unrealized-casts", Same)]),
    program("kernels", |ops| kernels(ops / 10), &[
        CANONICALIZE, LOWER_AFFINE, ("--affine-scalrep", NoLonger),
        ("--affine-loop-invariant-code-motion", Changed), ("--affine-loop-tile=tile-size=8", Changed),
        ("--pass-pipeline=builtin.module(func.func(affine-loop-unroll))", Changed),
        ("--affine-loop-fusion", Changed),
        ("--affine-loop-coalescing", Changed),
    ]),
    program("symbols and types", symbols_and_types, &[("", Same)]),
    program("locations", locations, &[
        ("--mlir-print-debuginfo", Same), ("--strip-debuginfo --mlir-print-debuginfo", Same),
    ]),
    program("weights", weights, &[("", Same)]),
    program("resources", resources, &[("", Same), ("--emit-bytecode", Bytecode)]),
    program("guards", guards, &[
        ("--shrink-loops", Alone), ("--hoist-ifs", Alone), ("--peel-loops", Alone),
        ("--normalize-loops", Alone), ("--forward-stores", Alone), ("--remove-writes", Alone),
        ("--shrink-buffers", Alone), ("--sink-buffers", Alone), ("--hoist-buffers", Alone),
        ("--place-buffers", Alone), ("--make-reductions", Alone), ("--lower-stmt", Alone), OPTIMIZE,
    ]),
    program("floats", floats, &[
        ("--grad=func=f", Alone), ("--schedule=steps={split l0 4; unroll l1 4}", Alone),
    ]),
];
