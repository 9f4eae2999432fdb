// RUN: --canonicalize

// A flag stays only where the merged constant does not wrap: on the first sum alone.
func.func @merged_flags(%x: i8) -> (i8, i8, i8) {
  %k = arith.constant 100 : i8
  %one = arith.constant 1 : i8
  %a = arith.addi %x, %k overflow<nsw, nuw> : i8
  %0 = arith.addi %a, %one overflow<nsw, nuw> : i8
  %1 = arith.addi %a, %k overflow<nsw> : i8
  %b = arith.subi %x, %k overflow<nuw> : i8
  %2 = arith.addi %b, %one overflow<nuw> : i8
  return %0, %1, %2 : i8, i8, i8
}

// The first truncation promised nothing about the bits that it dropped.
func.func @truncations(%x: i32) -> (i8) {
  %a = arith.trunci %x : i32 to i16
  %0 = arith.trunci %a overflow<nuw> : i16 to i8
  return %0 : i8
}

// A logical shift gives a value that may not fit as signed.
func.func @high_bits(%x: i16) -> (i8) {
  %k = arith.constant 8 : i16
  %a = arith.shrsi %x, %k : i16
  %0 = arith.trunci %a overflow<nsw> : i16 to i8
  return %0 : i8
}

// Casts cancel only through a type that loses nothing.
func.func @there_and_back(%x: index) -> (index, index) {
  %a = arith.index_cast %x : index to i32
  %0 = arith.index_cast %a : i32 to index
  %b = arith.index_castui %x : index to i64
  %1 = arith.index_castui %b : i64 to index
  return %0, %1 : index, index
}

// An f64 holds every i32, but rounds an i64.
func.func @double_rounding(%x: i32, %y: i64) -> (f32, f32) {
  %a = arith.sitofp %x : i32 to f64
  %0 = arith.truncf %a : f64 to f32
  %b = arith.sitofp %y : i64 to f64
  %1 = arith.truncf %b : f64 to f32
  return %0, %1 : f32, f32
}

// x < -2, never, and a bound that two integers round to.
func.func @converted_comparisons(%x: i32) -> (i1, i1, i1) {
  %f = arith.sitofp %x : i32 to f32
  %half = arith.constant -2.5 : f32
  %edge = arith.constant 16777216.0 : f32
  %0 = arith.cmpf ole, %f, %half : f32
  %1 = arith.cmpf oeq, %f, %half : f32
  %2 = arith.cmpf oeq, %f, %edge : f32
  return %0, %1, %2 : i1, i1, i1
}

// In i1, true is -1. Nothing extends to index.
func.func @product_with_one(%b: i1, %i: index, %x: i8) -> (i1, i1, index, index, i8, i8) {
  %true = arith.constant true
  %one = arith.constant 1 : index
  %byte = arith.constant 1 : i8
  %0, %1 = arith.mulsi_extended %b, %true : i1
  %2, %3 = arith.mulsi_extended %i, %one : index
  %4, %5 = arith.mulsi_extended %x, %byte : i8
  return %0, %1, %2, %3, %4, %5 : i1, i1, index, index, i8, i8
}

func.func @selects(%c: i1, %x: i8, %y: i8) -> (i8, i8) {
  %true = arith.constant true
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %not = arith.xori %c, %true : i1
  %a = arith.select %not, %x, %y : i8
  %0 = arith.select %c, %a, %one : i8
  %less = arith.cmpi slt, %one, %x : i8
  %1 = arith.select %less, %zero, %one : i8
  return %0, %1 : i8, i8
}
