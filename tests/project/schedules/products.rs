//! Seeded matrix products, whose result a parallel kernel then passes through buffers of its own.

use super::nests::Dice;

/// A function `@main` of one integer, with the loops `i`, `j`, `k` and `kernel`.
pub fn program(dice: &mut Dice) -> String {
    let [i, j, k] = ["i", "j", "k"].map(|counter| (counter, 1 + dice.below(4)));
    let mut fills = String::new();
    let [a, b, c] = [("a", i, k), ("b", k, j), ("c", i, j)].map(|(name, x, y)| {
        let is_transposed = name != "c" && dice.below(2) == 0;
        let ((row, rows), (column, columns)) = if is_transposed { (y, x) } else { (x, y) };
        let (ty, factor) = (format!("memref<{rows}x{columns}xi64>"), 5 + dice.below(9));
        let element = format!("%{name}[%{row}, %{column}] : {ty}");
        fills += &format!(
            "%{name} = memref.alloca() : {ty}
             affine.for %{row} = 0 to {rows} {{ affine.for %{column} = 0 to {columns} {{
               %n = affine.apply affine_map<(r, c) -> (r * {factor} + c + 1)>(%{row}, %{column})
               %x = arith.index_cast %n : index to i64
               affine.store %x, {element}
             }} }}\n"
        );
        element
    });
    let (rows, columns, depth, scale) = (i.1, j.1, k.1, 1 + dice.below(3));
    format!(
        r#"func.func @main(%seed: i64) -> i64 {{
          {fills}
          affine.for %i = 0 to {rows} {{ affine.for %j = 0 to {columns} {{ affine.for %k = 0 to {depth} {{
            %x = affine.load {a}
            %y = affine.load {b}
            %old = affine.load {c}
            %product = arith.muli %x, %y : i64
            %new = arith.addi %old, %product : i64
            affine.store %new, {c}
          }} {{label = "k"}} }} {{label = "j"}} }} {{label = "i"}}
          %hash = affine.parallel (%i, %j) = (0, 0) to ({rows}, {columns}) reduce ("addi") -> i64 {{
            %size = affine.apply affine_map<(i, j) -> (i * {scale} + j + 1)>(%i, %j)
            %own = memref.alloca(%size) : memref<?xi64>
            %x = affine.load {c}
            affine.store %x, %own[%i * {scale} + %j] : memref<?xi64>
            %y = affine.load %own[%i * {scale} + %j] : memref<?xi64>
            %weight = arith.index_cast %size : index to i64
            %term = arith.muli %y, %weight : i64
            affine.yield %term : i64
          }} {{label = "kernel"}}
          %result = arith.addi %hash, %seed : i64
          return %result : i64
        }}"#
    )
}
