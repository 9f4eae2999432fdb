//! The stock analyses, and a user's own on each solver.
#![cfg(feature = "all-dialects")]

use std::collections::BTreeSet;

use plica::analysis::dataflow::{self, Backward, Dense, Direction, Forward, Lattice};
use plica::analysis::{Alias, Aliases, CallGraph, Constants, IntRanges, Liveness};
use plica::dialects::{arith, memref};
use plica::prelude::*;

/// A module whose interesting ops have a `tag`.
struct Program {
    ir: Ir,
    module: Op,
}

impl Program {
    fn new(text: &str) -> Self {
        let mut ir = Ir::new(&Context::new(plica::dialects::registry().allow_unregistered()));
        let module = ir.parse(text).unwrap();
        module.verify(&ir).unwrap();
        Self { ir, module }
    }

    fn op(&self, name: &str) -> Op {
        let is_named =
            |op: &Op| ["tag", "sym_name"].iter().any(|key| op.attr_as(&self.ir, key) == Some(name));
        self.module.walk(&self.ir).find(is_named).unwrap()
    }

    fn value(&self, tag: &str) -> Value {
        self.op(tag).result(&self.ir, 0)
    }

    fn block(&self, tag: &str) -> Block {
        self.op(tag).block(&self.ir).unwrap()
    }
}

/// Whether a value is known to be even.
struct Evenness;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Even(bool);

impl Lattice for Even {
    fn join(&self, other: &Self) -> Self {
        Even(self.0 && other.0)
    }
}

impl Forward for Evenness {
    type Fact = Even;

    fn unknown(&self, _: &Ir, _: Value) -> Even {
        Even(false)
    }

    fn transfer(&self, ir: &Ir, op: Op, operands: &[Even], result: Value) -> Even {
        Even(match operands {
            [a, b] if op.is::<arith::AddI>(ir) => a.0 && b.0,
            [a, b] if op.is::<arith::MulI>(ir) => a.0 || b.0,
            _ => arith::int_value(ir, result).is_some_and(|number| number % 2 == 0),
        })
    }
}

#[test]
fn a_forward_analysis_crosses_loops_branches_and_calls() {
    let p = Program::new(
        r#"
        func.func private @add(%a: i32, %b: i32) -> i32 {
          %sum = arith.addi %a, %b : i32
          return %sum : i32
        }
        func.func @main(%x: i32, %n: index) {
          %two = arith.constant 2 : i32
          %never = arith.constant false
          %even = scf.for %i = %n to %n step %n iter_args(%sum = %two) -> i32 {
            %double = arith.muli %x, %two : i32
            %next = func.call @add(%sum, %double) : (i32, i32) -> i32
            scf.yield %next : i32
          } {tag = "even"}
          %late = scf.for %i = %n to %n step %n iter_args(%last = %two) -> i32 {
            %copy = arith.addi %last, %two {tag = "spoilt"} : i32
            scf.yield %x : i32
          }
          cf.cond_br %never, ^dead, ^join(%even : i32)
        ^dead:
          %any = func.call @add(%x, %x) {tag = "dead"} : (i32, i32) -> i32
          cf.br ^join(%any : i32)
        ^join(%joined: i32):
          %sum = arith.addi %joined, %two {tag = "joined"} : i32
          return
        }"#,
    );
    let facts = dataflow::forward(&p.ir, p.module, &Evenness);
    let found =
        ["even", "spoilt", "dead", "joined"].map(|tag| facts.get(p.value(tag)).map(|it| it.0));
    assert_eq!(found, [Some(true), Some(false), None, Some(true)]);
    assert!(!facts.is_reached(p.block("dead")));
}

#[test]
fn an_analysis_of_one_op_knows_nothing_of_the_values_around_it() {
    let p = Program::new(
        r#"
        func.func @f(%c: i1, %x: i32) {
          scf.if %c {
            %zero = arith.subi %x, %x {tag = "zero"} : i32
            %other = arith.addi %x, %x {tag = "other"} : i32
          } {tag = "root"}
          return
        }"#,
    );
    let facts = dataflow::forward(&p.ir, p.op("root"), &Constants);
    let found = ["zero", "other"].map(|tag| facts.get(p.value(tag)).unwrap().value());
    assert_eq!(found, [Some(p.ir.int(Type::int(32), 0)), None]);
}

#[test]
fn ranges_depend_on_the_width_of_an_index() {
    let p = Program::new(
        r#"
        func.func @f(%x: i32) {
          %i = arith.index_castui %x {tag = "i"} : i32 to index
          return
        }"#,
    );
    let ranges = dataflow::forward(&p.ir, p.module, &IntRanges).get(p.value("i")).unwrap().unwrap();
    assert_eq!(ranges.on_64_bits().signed_bounds(), (0, u32::MAX.into()));
    assert_eq!(ranges.on_32_bits().signed_bounds(), (i32::MIN.into(), i32::MAX.into()));
}

/// The tags of some stores.
#[derive(Clone, Debug, Default, PartialEq)]
struct Tags(BTreeSet<String>);

impl Tags {
    fn one(tag: &str) -> Self {
        Self([tag.into()].into())
    }

    fn of_store(ir: &Ir, op: Op) -> Option<Self> {
        op.attr_as(ir, "tag").filter(|_| op.is::<memref::Store>(ir)).map(Self::one)
    }

    fn list(tags: Option<&Self>) -> String {
        Vec::from_iter(tags.into_iter().flat_map(|tags| tags.0.iter().cloned())).join(" ")
    }
}

impl Lattice for Tags {
    fn join(&self, other: &Self) -> Self {
        Self(&self.0 | &other.0)
    }
}

const STORES: &str = r#"
    func.func private @set(%m: memref<i32>, %v: i32) -> i32 {
      memref.store %v, %m[] {tag = "callee"} : memref<i32>
      return %v : i32
    }
    func.func @main(%m: memref<i32>, %c: i1, %n: index) -> i32 {
      %a = "x.value"() {tag = "a"} : () -> i32
      %b = "x.value"() {tag = "b"} : () -> i32
      %unused = "x.value"() {tag = "unused"} : () -> i32
      scf.if %c {
        memref.store %a, %m[] {tag = "then"} : memref<i32>
      }
      "x.mark"() {tag = "middle"} : () -> ()
      %r:2 = scf.for %i = %n to %n step %n iter_args(%p = %a, %q = %unused) -> (i32, i32) {
        "x.mark"() {tag = "body"} : () -> ()
        memref.store %p, %m[] {tag = "loop"} : memref<i32>
        %sum = arith.addi %b, %b : i32
        scf.yield %sum, %q : i32, i32
      }
      cf.br ^last(%b : i32)
    ^last(%v: i32):
      %same = call @set(%m, %v) : (memref<i32>, i32) -> i32
      return {tag = "end"} %same : i32
    }"#;

/// Which stores a value may end up in.
struct StoredBy;

impl Backward for StoredBy {
    type Fact = Tags;

    fn unknown(&self, _: &Ir, _: Value) -> Tags {
        Tags::one("?")
    }

    fn transfer(&self, ir: &Ir, op: Op, index: usize, results: &[Option<Tags>]) -> Option<Tags> {
        Tags::of_store(ir, op).filter(|_| index == 0).or_else(|| results.first()?.clone())
    }
}

#[test]
fn a_backward_analysis_crosses_loops_branches_and_calls() {
    let p = Program::new(STORES);
    let facts = dataflow::backward(&p.ir, p.module, &CallGraph::new(&p.ir, p.module), &StoredBy);
    let found = ["a", "b", "unused"].map(|tag| Tags::list(facts.get(p.value(tag))));
    assert_eq!(found, ["loop then", "? callee loop", ""]);
}

/// The stores that may be the last before a place, or the first after it.
struct NearestStore<const IS_FORWARD: bool>;

impl<const IS_FORWARD: bool> Dense for NearestStore<IS_FORWARD> {
    type State = Tags;

    const DIRECTION: Direction = if IS_FORWARD { Direction::Forward } else { Direction::Backward };

    fn unknown(&self) -> Tags {
        Tags::one("?")
    }

    fn transfer(&self, ir: &Ir, op: Op, state: &mut Tags) {
        if let Some(store) = Tags::of_store(ir, op) {
            *state = store;
        }
    }
}

#[test]
fn a_dense_analysis_runs_either_way() {
    let p = Program::new(STORES);
    let last = dataflow::dense(&p.ir, p.module, &NearestStore::<true>);
    let found = ["a", "middle", "body", "end"].map(|tag| Tags::list(last.before(p.op(tag))));
    assert_eq!(found, ["?", "? then", "? loop then", "callee"]);

    let next = dataflow::dense(&p.ir, p.module, &NearestStore::<false>);
    let found = ["a", "loop", "body", "callee"].map(|tag| Tags::list(next.after(p.op(tag))));
    assert_eq!(found, ["callee loop then", "callee loop", "loop", "?"]);
}

#[test]
fn the_call_graph_groups_recursion_and_sees_addresses_taken() {
    let p = Program::new(
        r#"
        func.func @main() { call @ping() : () -> ()  return }
        func.func private @ping() { call @pong() : () -> ()  return }
        func.func private @pong() {
          call @ping() : () -> ()
          call @leaf() : () -> ()
          call @declared() {tag = "external"} : () -> ()
          return
        }
        func.func private @leaf() { %f = func.constant @pong : () -> ()  return }
        func.func private @declared()"#,
    );
    let graph = CallGraph::new(&p.ir, p.module);
    let [main, ping, pong, leaf] = ["main", "ping", "pong", "leaf"].map(|name| p.op(name));
    assert_eq!(graph.bottom_up(), [vec![leaf], vec![ping, pong], vec![main]]);
    assert_eq!([main, ping, pong, leaf].map(|it| graph.is_open(it)), [true, false, true, false]);
    assert_eq!(Vec::from_iter(graph.callees(pong)), [ping, leaf]);
    assert_eq!((graph.calls_to(ping).len(), graph.callee(p.op("external"))), (2, None));
}

#[test]
fn a_value_lives_through_the_loops_that_use_it() {
    let p = Program::new(
        r#"
        func.func @f(%c: i1, %n: index) {
          %a = "x.value"() {tag = "a"} : () -> i32
          %b = "x.value"() {tag = "b"} : () -> i32
          cf.br ^loop
        ^loop:
          "x.use"(%a) {tag = "a in loop"} : (i32) -> ()
          cf.cond_br %c, ^loop, ^done
        ^done:
          scf.for %i = %n to %n step %n { "x.use"(%b) {tag = "b in for"} : (i32) -> () }
          scf.if %c { "x.use"(%a) {tag = "a in if"} : (i32) -> () }
          return {tag = "end"}
        }"#,
    );
    let (live, a, b) = (Liveness::new(&p.ir, p.module), p.value("a"), p.value("b"));
    assert!(live.live_out(p.block("a in loop")).contains(&b));
    assert!(!live.live_in(p.block("a")).contains(&a));
    assert_eq!(live.live_in(p.block("b in for")), [b]);
    let uses = [(a, "a in loop"), (b, "b in for"), (a, "a in if"), (b, "a in if")];
    let found = uses.map(|(value, tag)| live.is_dead_after(&p.ir, value, p.op(tag)));
    assert_eq!(found, [false, false, true, true]);
}

#[test]
fn aliases_are_traced_through_views_and_regions() {
    let p = Program::new(
        r#"
        func.func @f(%c: i1, %given: memref<4xf32>, %other: memref<4xf32>) {
          %a = memref.alloc() {tag = "a"} : memref<4xf32>
          %b = memref.alloca() {tag = "b"} : memref<4xf32>
          %apart = memref.alloc() {tag = "apart"} : memref<4xf32>
          %either = scf.if %c -> memref<4xf32> {
            scf.yield %a : memref<4xf32>
          } else {
            scf.yield %b : memref<4xf32>
          }
          %view = memref.cast %either {tag = "view"} : memref<4xf32> to memref<?xf32>
          %0 = memref.cast %given {tag = "given"} : memref<4xf32> to memref<?xf32>
          %1 = memref.cast %other {tag = "other"} : memref<4xf32> to memref<?xf32>
          %2 = "x.buffer"(%a) {tag = "opaque"} : (memref<4xf32>) -> memref<4xf32>
          memref.copy %apart, %view {tag = "copy"} : memref<4xf32> to memref<?xf32>
          return
        }"#,
    );
    let aliases = Aliases::new(&p.ir, p.module);
    for (a, b, expected) in [
        ("a", "a", Alias::Must),
        ("a", "b", Alias::No),
        ("view", "b", Alias::May),
        ("view", "apart", Alias::No),
        ("given", "a", Alias::No),
        ("given", "other", Alias::May),
        ("opaque", "a", Alias::May),
    ] {
        assert_eq!(aliases.alias(&p.ir, p.value(a), p.value(b)), expected, "{a} and {b}");
    }
    let writes = |tag| aliases.may_affect(&p.ir, p.op("copy"), EffectKind::Write, p.value(tag));
    assert_eq!(["a", "apart"].map(writes), [true, false]);
}
