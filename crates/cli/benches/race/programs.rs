//! Programs of many shapes. Each function writes about `ops` ops, the same ones every time.

use std::fmt::Write;

/// A number below `limit` that looks random, from a counter and a salt.
fn pick(counter: usize, salt: u64, limit: usize) -> usize {
    let mixed = (counter as u64 ^ salt << 40).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 33) as usize % limit
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// Ops from `%v{from}` to `%v{from + 2 * count}`, some with constants that merge or cancel.
fn arithmetic(from: usize, count: usize) -> String {
    const OPS: [&str; 6] = ["addi", "subi", "muli", "xori", "maxsi", "andi"];
    each(count, |step| {
        let (at, name) = (from + 2 * step, |salt| OPS[pick(from + step, salt, OPS.len())]);
        let (constant, older) = (pick(at, 3, 9), at - pick(at, 4, 3).min(2 * step));
        format!(
            "  %c{at} = arith.constant {constant} : i32\n  %v{0} = arith.{2} %v{at}, %c{at} : i32\n  \
             %v{1} = arith.{3} %v{0}, %v{older} : i32\n",
            at + 1,
            at + 2,
            name(1),
            name(2),
        )
    })
}

/// One function whose ops all fold to one constant.
pub fn constants(ops: usize) -> String {
    let (steps, last) = (arithmetic(0, ops / 3), ops / 3 * 2);
    format!(
        "func.func @f() -> i32 {{\n  %v0 = arith.constant 7 : i32\n{steps}  return %v{last} : i32\n}}\n"
    )
}

/// Functions with arithmetic, a loop, a conditional and memory, each calling a small private one.
pub fn functions(ops: usize) -> String {
    each(ops.div_ceil(110), |number| {
        let [before, inside, after, leaf] = [0, 22, 44, 0].map(|from| arithmetic(from, 8));
        format!(
            "func.func private @leaf{number}(%v0: i32) -> i32 {{\n{leaf}  return %v16 : i32\n}}\n\
             func.func @f{number}(%v0: i32, %n: index, %p: i1, %m: memref<?xi32>) -> i32 {{\n{before}  \
             %zero = arith.constant 0 : index\n  %one = arith.constant 1 : index\n  \
             %v44 = scf.for %i = %zero to %n step %one iter_args(%a = %v16) -> i32 {{\n  \
             %x = memref.load %m[%i] : memref<?xi32>\n  %square = arith.muli %v16, %v16 : i32\n  \
             %v22 = scf.if %p -> i32 {{ scf.yield %x : i32 }} else {{ scf.yield %a : i32 }}\n{inside}  \
             memref.store %square, %m[%i] : memref<?xi32>\n  scf.yield %v38 : i32\n  }}\n{after}  \
             %r = call @leaf{number}(%v60) : (i32) -> i32\n  return %r : i32\n}}\n"
        )
    })
}

/// Functions of two ops.
pub fn tiny_functions(ops: usize) -> String {
    each(ops / 3, |number| {
        format!(
            "func.func @f{number}(%x: i64) -> i64 {{\n  %y = arith.addi %x, %x : i64\n  return %y : i64\n}}\n"
        )
    })
}

/// Loops nested eight deep, with affine maps to compose.
pub fn loop_nests(ops: usize) -> String {
    each(ops / 30, |number| {
        let open = each(8, |depth| {
            let (next, scale) = (depth + 1, 1 + pick(number, depth as u64, 16));
            format!(
                "affine.for %i{depth} = 0 to %n {{\n\
                 %k{next} = affine.apply affine_map<(a, b) -> (a + b * {scale})>(%k{depth}, %i{depth})\n"
            )
        });
        format!(
            "func.func @f{number}(%m: memref<?x?xf32>, %n: index, %k0: index) {{\n{open}\
             %x = affine.load %m[%k8 floordiv 4, %k4 mod 8] : memref<?x?xf32>\n\
             affine.store %x, %m[%k7, %i0 + 1] : memref<?x?xf32>\n{}return\n}}\n",
            "}\n".repeat(8)
        )
    })
}

/// Calls of declarations that have long names, and each a type of its own.
pub fn symbols_and_types(ops: usize) -> String {
    each(ops / 4, |number| {
        let name =
            format!("_ZN5plica7example{}{number}", "24instantiation_of_a_templateI".repeat(3));
        let ty = format!("tensor<{}x{}xf32>", number / 100 + 1, number % 100 + 1);
        format!(
            "func.func private @{name}({ty}) -> {ty}\nfunc.func @{name}_caller(%x: {ty}) -> {ty} {{\n  \
             %y = call @{name}(%x) : ({ty}) -> {ty}\n  return %y : {ty}\n}}\n"
        )
    })
}

/// Unregistered ops with attributes, whose locations are call stacks that are defined at the end.
pub fn locations(ops: usize) -> String {
    let uses = each(ops, |at| {
        let (next, size) = (at + 1, pick(at, 1, 5));
        format!(
            "%v{next} = \"net.layer\"(%v{at}) {{kernel = [{size}, {size}]}} : (tensor<?xf16>) -> tensor<?xf16> loc(#at{at})\n"
        )
    });
    let places = each(ops, |at| {
        format!(
            "#at{at} = loc(callsite(\"layer\"(\"net.py\":{}:4) at \"main.py\":{at}:9))\n",
            pick(at, 2, 900)
        )
    });
    format!("%v0 = \"net.input\"() : () -> tensor<?xf16>\n{uses}{places}")
}

/// Large constants in hexadecimal, with about 80 bytes for each of `ops`.
pub fn weights(ops: usize) -> String {
    const ELEMENTS: usize = 250_000;
    each((ops * 20).div_ceil(ELEMENTS), |number| {
        let mut digits = String::new();
        (0..ELEMENTS)
            .for_each(|at| _ = write!(digits, "{:06X}3D", pick(at, number as u64, 1 << 24)));
        format!("%w{number} = arith.constant dense<\"0x{digits}\"> : tensor<{ELEMENTS}xf32>\n")
    })
}
