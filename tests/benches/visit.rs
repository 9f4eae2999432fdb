//! Visiting and substituting in a function of a million ops. `tvm_visit.py` runs this beside TVM.

use divan::Bencher;
use divan::counter::ItemsCount;
use plica::dialects::arith::{AddI, MulI};
use plica::dialects::func::Func;
use plica::dialects::memref::{Load, Store};
use plica::prelude::*;
use plica::rewrite::visit::*;

const OPS: usize = 1_000_000;

/// `m[i] = (m[i] + x) * x`, over and over. Returns the function, `x`, and a like value.
fn program() -> (Ir, Op, [Value; 2]) {
    let mut ir = Ir::new(&Context::new(plica::dialects::registry()));
    let text = "func.func @f(%m: memref<?xi32>, %i: index, %x: i32, %y: i32) { return }";
    let module = ir.parse(text).unwrap();
    let function = *module.walk_of::<Func>(&ir).next().unwrap();
    let entry = function.region(&ir, 0).entry(&ir).unwrap();
    let [m, i, x, y] = std::array::from_fn(|index| entry.argument(&ir, index));
    let b = &mut Builder::new(&mut ir, InsertPoint::Start(entry));
    for _ in 0..OPS / 4 {
        let old = Load::create(b, m, [i]).value(b);
        let sum = AddI::create(b, old, x).result(b);
        let new = MulI::create(b, sum, x).result(b);
        Store::create(b, new, m, [i]);
    }
    (ir, function, [x, y])
}

/// Counts the sums, through a typed handler.
struct Sums<const TREES: bool>(usize);

impl<const TREES: bool> Visitor for Sums<TREES> {
    const ORDER: Order = if TREES { Order::Trees } else { Order::Program };

    fn handlers(on: &mut Handlers<Self, Reading>) {
        on.enter::<AddI>(|sums, _, _| {
            sums.0 += 1;
            Ok(Continue)
        });
    }
}

fn count_sums<const TREES: bool>(bencher: Bencher) {
    let (ir, function, _) = program();
    bencher.counter(ItemsCount::new(OPS)).bench(|| {
        let mut sums = Sums::<TREES>(0);
        sums.visit(&ir, function).unwrap();
        assert_eq!(sums.0, OPS / 4);
    });
}

#[divan::bench(sample_count = 20)]
fn visit(bencher: Bencher) {
    count_sums::<false>(bencher);
}

#[divan::bench(sample_count = 20)]
fn visit_trees(bencher: Bencher) {
    count_sums::<true>(bencher);
}

struct Idle;

impl Mutator for Idle {}

#[divan::bench(sample_count = 20)]
fn mutate_nothing(bencher: Bencher) {
    let (mut ir, function, _) = program();
    bencher.counter(ItemsCount::new(OPS)).bench_local(|| Idle.mutate(&mut ir, function));
}

#[divan::bench(sample_count = 20)]
fn substitution(bencher: Bencher) {
    let (mut ir, function, [x, y]) = program();
    let swap = Mapping::from_iter([(x, y), (y, x)]);
    bencher
        .counter(ItemsCount::new(OPS))
        .bench_local(|| assert_eq!(substitute(&mut ir, function, &swap), OPS / 2));
}

fn main() {
    divan::main();
}
