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

const WEIGHTS: usize = 250_000;

/// The hexadecimal digits of `WEIGHTS` floats, for enough layers to give 80 bytes for each of `ops`.
fn layers(ops: usize) -> impl Iterator<Item = (usize, String)> {
    (0..(ops * 20).div_ceil(WEIGHTS)).map(|number| {
        let mut digits = String::new();
        (0..WEIGHTS)
            .for_each(|at| _ = write!(digits, "{:06X}3D", pick(at, number as u64, 1 << 24)));
        (number, digits)
    })
}

/// Large constants in hexadecimal.
pub fn weights(ops: usize) -> String {
    let constant = |(number, digits)| {
        format!("%w{number} = arith.constant dense<\"0x{digits}\"> : tensor<{WEIGHTS}xf32>\n")
    };
    layers(ops).map(constant).collect()
}

/// The same as resources at the end of the file.
pub fn resources(ops: usize) -> String {
    let entry = |(number, digits)| format!("\n      w{number}: \"0x04000000{digits}\"");
    let entries: Vec<_> = layers(ops).map(entry).collect();
    let constants = each(entries.len(), |number| {
        format!("%w{number} = arith.constant dense_resource<w{number}> : tensor<{WEIGHTS}xf32>\n")
    });
    let entries = entries.join(",");
    format!(
        "{constants}{{-#\n  dialect_resources: {{\n    builtin: {{{entries}\n    }}\n  }}\n#-}}\n"
    )
}

/// One function with thousands of loops and conditionals in a row.
pub fn one_function(ops: usize) -> String {
    let count = ops.div_ceil(60);
    let sections = each(count, |number| {
        let at = number * 50;
        let [before, inside] = [at, at + 20].map(|from| arithmetic(from, 8));
        let [early, chosen, late, next] = [16, 20, 36, 50].map(|offset| at + offset);
        format!(
            "{before}  %only{at} = arith.muli %v{early}, %v{at} : i32\n  \
             %v{next} = scf.for %i = %zero to %n step %one iter_args(%a = %v{early}) -> i32 {{\n  \
             %x = memref.load %m[%i] : memref<?xi32>\n  %square = arith.muli %v{early}, %v{early} : i32\n  \
             %v{chosen} = scf.if %p -> i32 {{ scf.yield %x : i32 }} else {{ scf.yield %a : i32 }}\n{inside}  \
             memref.store %square, %m[%i] : memref<?xi32>\n  scf.yield %v{late} : i32\n  }}\n  \
             scf.if %p {{ memref.store %only{at}, %m[%n] : memref<?xi32> }}\n"
        )
    });
    format!(
        "func.func @f(%v0: i32, %n: index, %p: i1, %m: memref<?xi32>) -> i32 {{\n  \
         %zero = arith.constant 0 : index\n  %one = arith.constant 1 : index\n{sections}  \
         return %v{} : i32\n}}\n",
        count * 50
    )
}

/// Functions that nest a hundred deep.
pub fn deep_nests(ops: usize) -> String {
    nests(ops, 100)
}

/// One nest, of a level for every hundred of `ops`. Its text is mostly indentation.
pub fn one_nest(ops: usize) -> String {
    nests(1, (ops / 100).clamp(2, 4000))
}

/// Loops and conditionals in turn, nested `depth` deep, with a store at the very inside.
fn nests(ops: usize, depth: usize) -> String {
    let levels = each(depth / 2, |level| {
        let next = level + 1;
        format!(
            "scf.for %i{level} = %zero to %n step %one {{\n%k{next} = arith.addi %k{level}, %i{level} : index\n\
             %fixed{level} = arith.muli %n, %k0 : index\n\
             %p{level} = arith.cmpi slt, %k{next}, %fixed{level} : index\nscf.if %p{level} {{\n"
        )
    });
    each(ops.div_ceil(depth * 7 / 2), |number| {
        format!(
            "func.func @f{number}(%m: memref<?xindex>, %n: index, %k0: index) {{\n\
             %zero = arith.constant 0 : index\n%one = arith.constant 1 : index\n{levels}\
             memref.store %n, %m[%k{}] : memref<?xindex>\n{}return\n}}\n",
            depth / 2,
            "}\n".repeat(depth / 2 * 2)
        )
    })
}

/// A loop, a conditional and a call that each pass on thousands of values, a third of them unused.
pub fn wide_ops(ops: usize) -> String {
    let width = ops / 10;
    let list = |item: &dyn Fn(usize) -> String| (0..width).map(item).collect::<Vec<_>>().join(", ");
    let names = |prefix: &str| list(&|at| format!("%{prefix}{at}"));
    let (types, inits) = (list(&|_| "i32".into()), list(&|at| format!("%a{at} = %x{at}")));
    let (parameters, used) =
        (list(&|at| format!("%x{at}: i32")), |at| at - usize::from(at % 3 == 1));
    let sums = each(width, |at| format!("  %s{at} = arith.addi %a{at}, %x{at} : i32\n"));
    let [xs, sums_out] = ["x", "s"].map(names);
    let [looped, called] = ["l", "c"].map(|name| list(&|at| format!("%{name}#{}", used(at))));
    let chosen = list(&|at| format!("%r#{at}"));
    format!(
        "func.func private @wide({parameters}, %n: index, %p: i1) -> ({types}) {{\n  \
         %zero = arith.constant 0 : index\n  %one = arith.constant 1 : index\n  \
         %l:{width} = scf.for %i = %zero to %n step %one iter_args({inits}) -> ({types}) {{\n{sums}  \
         scf.yield {sums_out} : {types}\n  }}\n  \
         %r:{width} = scf.if %p -> ({types}) {{ scf.yield {looped} : {types} }} else {{ scf.yield {xs} : {types} }}\n  \
         return {chosen} : {types}\n}}\n\
         func.func @f({parameters}, %n: index, %p: i1) -> ({types}) {{\n  \
         %c:{width} = call @wide({xs}, %n, %p) : ({types}, index, i1) -> ({types})\n  \
         return {called} : {types}\n}}\n"
    )
}

/// One function of diamonds and short loops between blocks, with eight variables on the stack.
pub fn branches(ops: usize) -> String {
    let slots = each(8, |slot| {
        format!(
            "  %m{slot} = memref.alloca() : memref<i32>\n  memref.store %x, %m{slot}[] : memref<i32>\n"
        )
    });
    let count = ops / 12;
    let blocks = each(count, |at| {
        let (next, back) = (at + 1, at - at % 4);
        let ([read, written], limit) = ([1, 2].map(|salt| pick(at, salt, 8)), pick(at, 3, 100));
        format!(
            "^head{at}(%v{at}: i32):\n  %c{at} = arith.constant {limit} : i32\n  \
             %p{at} = arith.cmpi slt, %v{at}, %c{at} : i32\n  cf.cond_br %p{at}, ^yes{at}, ^no{at}\n\
             ^yes{at}:\n  %l{at} = memref.load %m{read}[] : memref<i32>\n  \
             %y{at} = arith.addi %l{at}, %v{at} : i32\n  cf.br ^join{at}(%y{at}, %c{at} : i32, i32)\n\
             ^no{at}:\n  %n{at} = arith.muli %v{at}, %c{at} : i32\n  \
             memref.store %n{at}, %m{written}[] : memref<i32>\n  cf.br ^join{at}(%n{at}, %c{at} : i32, i32)\n\
             ^join{at}(%j{at}: i32, %k{at}: i32):\n  %s{at} = arith.xori %j{at}, %k{at} : i32\n  \
             %q{at} = arith.cmpi eq, %s{at}, %x : i32\n  \
             cf.cond_br %q{at}, ^head{back}(%s{at} : i32), ^head{next}(%s{at} : i32)\n"
        )
    });
    format!(
        "func.func @f(%x: i32) -> i32 {{\n{slots}  cf.br ^head0(%x : i32)\n{blocks}\
         ^head{count}(%r: i32):\n  return %r : i32\n}}\n"
    )
}

/// One switch with thousands of cases, each of which passes a used and an unused value.
pub fn switch(ops: usize) -> String {
    let cases = each(ops / 10, |at| format!(",\n    {at}: ^case{at}(%x, %y : i32, i32)"));
    let blocks = each(ops / 10, |at| {
        format!(
            "^case{at}(%a{at}: i32, %b{at}: i32):\n  %c{at} = arith.constant {at} : i32\n  \
             %s{at} = arith.addi %a{at}, %c{at} : i32\n  cf.br ^end(%s{at} : i32)\n"
        )
    });
    format!(
        "func.func @f(%flag: i32, %x: i32, %y: i32) -> i32 {{\n  cf.switch %flag : i32, [\n    \
         default: ^end(%x : i32){cases}\n  ]\n{blocks}^end(%r: i32):\n  return %r : i32\n}}\n"
    )
}

/// Trees of calls between private functions, with a constant and an unused argument. Nothing calls
/// one tree in four.
pub fn calls(ops: usize) -> String {
    const TREE: usize = 15;
    each(ops.div_ceil(12 * TREE), |tree| {
        let call = |node, result: &str, argument: &str| {
            format!(
                "  {result} = call @t{tree}_{node}({argument}, %k, %x) : (i32, i32, i32) -> i32\n"
            )
        };
        let nodes = each(TREE, |node| {
            let children = match 2 * node + 1 {
                left @ ..TREE => call(left, "%l", "%v4") + &call(left + 1, "%r", "%l"),
                _ => "  %r = arith.muli %v4, %k : i32\n".into(),
            };
            format!(
                "func.func private @t{tree}_{node}(%x: i32, %k: i32, %unused: i32) -> i32 {{\n  \
                 %kk = arith.muli %k, %k : i32\n  %v0 = arith.addi %x, %kk : i32\n{}{children}  \
                 return %r : i32\n}}\n",
                arithmetic(0, 2)
            )
        });
        let visibility = if tree % 4 == 3 { "private " } else { "" };
        format!(
            "{nodes}func.func {visibility}@t{tree}(%x: i32) -> i32 {{\n  %k = arith.constant {tree} : i32\n{}  \
             return %r : i32\n}}\n",
            call(0, "%r", "%x")
        )
    })
}

/// Affine kernels of many sizes: a scaled copy, a stencil on it, and a matrix product.
pub fn kernels(ops: usize) -> String {
    each(ops / 32, |number| {
        let [rows, columns] = [1, 2].map(|salt| 16 * (1 + pick(number, salt, 16)));
        let (ty, square) =
            (format!("memref<{rows}x{columns}xf32>"), format!("memref<{columns}x{columns}xf32>"));
        let nest =
            format!("  affine.for %i = 0 to {rows} {{\n  affine.for %j = 0 to {columns} {{\n");
        format!(
            "func.func @f{number}(%a: {ty}, %b: {square}, %k: f32) -> {ty} {{\n  \
             %t = memref.alloc() : {ty}\n  %c = memref.alloc() : {ty}\n\
             {nest}  %x = affine.load %a[%i, %j] : {ty}\n  %kk = arith.mulf %k, %k : f32\n  \
             %y = arith.mulf %x, %kk : f32\n  affine.store %y, %t[%i, %j] : {ty}\n  }}\n  }}\n\
             {nest}  %x = affine.load %t[%i, %j] : {ty}\n  %y = affine.load %a[%i, %j floordiv 2] : {ty}\n  \
             %z = arith.addf %x, %y : f32\n  affine.store %z, %c[%i, %j] : {ty}\n  \
             %again = affine.load %c[%i, %j] : {ty}\n  affine.store %again, %t[%i, %j] : {ty}\n  }}\n  }}\n\
             {nest}  affine.for %l = 0 to {columns} {{\n  %x = affine.load %t[%i, %l] : {ty}\n  \
             %y = affine.load %b[%l, %j] : {square}\n  %old = affine.load %c[%i, %j] : {ty}\n  \
             %xy = arith.mulf %x, %y : f32\n  %new = arith.addf %old, %xy : f32\n  \
             affine.store %new, %c[%i, %j] : {ty}\n  }}\n  }}\n  }}\n  return %c : {ty}\n}}\n"
        )
    })
}

/// A long chain of `affine.apply`, with a loop up to each link.
pub fn chained_bounds(ops: usize) -> String {
    let links = each(ops / 4, |at| {
        let (next, step) = (at + 1, 1 + pick(at, 1, 7));
        format!(
            "  %n{next} = affine.apply affine_map<()[n] -> (n + {step})>()[%n{at}]\n  \
             affine.for %i = 0 to %n{next} {{ affine.store %x, %m[%i] : memref<?xf32> }}\n"
        )
    });
    format!("func.func @f(%m: memref<?xf32>, %x: f32, %n0: index) {{\n{links}  return\n}}\n")
}

/// Functions with casts that undo each other, as a conversion leaves them.
pub fn casts(ops: usize) -> String {
    let body = each(30, |at| {
        format!(
            "  %i{at} = builtin.unrealized_conversion_cast %v{at} : i64 to index\n  \
             %back{at} = builtin.unrealized_conversion_cast %i{at} : index to i64\n  \
             %v{} = arith.muli %back{at}, %v0 : i64\n",
            at + 1
        )
    });
    each(ops.div_ceil(92), |number| {
        format!("func.func @f{number}(%v0: i64) -> i64 {{\n{body}  return %v30 : i64\n}}\n")
    })
}

/// One function of floats, with a labelled loop that updates a buffer after each few ops.
pub fn floats(ops: usize) -> String {
    let count = ops / 12;
    let sections = each(count, |at| {
        format!(
            "  %s{at} = math.sin %v{at} : f64\n  %p{at} = arith.mulf %s{at}, %v0 : f64\n  \
             %v{} = scf.for %i = %zero to %n step %one iter_args(%a = %p{at}) -> f64 {{\n  \
             %x = memref.load %m[%i] : memref<?xf64>\n  %xa = arith.mulf %x, %a : f64\n  \
             %t = math.tanh %xa : f64\n  %old = memref.load %out[%i] : memref<?xf64>\n  \
             %new = arith.addf %old, %t : f64\n  memref.store %new, %out[%i] : memref<?xf64>\n  \
             %b = arith.addf %a, %t : f64\n  scf.yield %b : f64\n  }} {{label = \"l{at}\"}}\n",
            at + 1
        )
    });
    format!(
        "func.func @f(%v0: f64, %m: memref<?xf64>, %out: memref<?xf64>, %n: index) -> f64 {{\n  \
         %zero = arith.constant 0 : index\n  %one = arith.constant 1 : index\n{sections}  \
         return %v{count} : f64\n}}\n"
    )
}

/// Functions with loops whose guards and buffers leave something for each simplifying pass.
pub fn guards(ops: usize) -> String {
    each(ops / 42, |number| {
        let size = 8 + pick(number, 1, 100);
        let ty = format!("memref<{}xi32>", 2 * size);
        format!(
            "func.func @f{number}(%m: memref<?xi32>, %sum: memref<i32>, %x: i32, %n: index, %p: i1) {{\n  \
             %t = memref.alloc() : {ty}\n  %rare = memref.alloc() : memref<i32>\n  \
             affine.for %i = 0 to {size} {{ affine.store %x, %t[%i] : {ty} }}\n  \
             affine.for %i = 0 to %n {{\n    affine.if affine_set<(i) : (i <= {size})>(%i) {{\n    \
             %y = affine.load %t[%i mod {size}] : {ty}\n    affine.store %y, %m[%i] : memref<?xi32>\n  }} }}\n  \
             affine.for %i = 0 to {size} {{\n    %each = memref.alloca() : memref<i32>\n    \
             affine.if affine_set<(i) : (i == 0)>(%i) {{ affine.store %x, %sum[] : memref<i32> }}\n    \
             %y = affine.load %m[%i] : memref<?xi32>\n    affine.store %y, %each[] : memref<i32>\n    \
             %z = affine.load %each[] : memref<i32>\n    %old = affine.load %sum[] : memref<i32>\n    \
             %new = arith.addi %old, %z : i32\n    affine.store %new, %sum[] : memref<i32>\n  }}\n  \
             affine.for %i = 3 to {size} step 2 {{ scf.if %p {{ affine.store %x, %m[%i] : memref<?xi32> }} }}\n  \
             scf.if %p {{\n    memref.store %x, %rare[] : memref<i32>\n    \
             stmt.reduce_to addi %x, %sum[] : memref<i32>\n    memref.copy %rare, %sum : memref<i32> to memref<i32>\n  }}\n  \
             affine.store %x, %m[0] : memref<?xi32>\n  %twice = arith.addi %x, %x : i32\n  \
             affine.store %twice, %m[0] : memref<?xi32>\n  memref.dealloc %t : {ty}\n  memref.dealloc %rare : memref<i32>\n  return\n}}\n"
        )
    })
}
