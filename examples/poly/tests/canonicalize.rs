//! The canonical form of a program that gives each rule something to do.

const PROGRAM: &str = "
func.func @f(%x: !poly.poly<2>, %t: i64) -> i64 {
  %zero = poly.constant [0, 0] : !poly.poly<2>
  %a = poly.constant [1, 2] : !poly.poly<2>
  %b = poly.add %a, %a : !poly.poly<2>
  %y = poly.add %zero, %x : !poly.poly<2>
  %xx = poly.mul %x, %y : !poly.poly<2>
  %bx = poly.mul %b, %x : !poly.poly<2>
  %sum = poly.add %xx, %bx : !poly.poly<2>
  %value = poly.eval %sum at %t : !poly.poly<2>
  return %value : i64
}";

#[test]
fn canonicalize() {
    insta::assert_snapshot!(plica::testing::canonicalize(poly::poly, PROGRAM));
}

#[test]
fn every_rule_is_right() {
    plica::testing::check_rewrites(poly::poly);
}
