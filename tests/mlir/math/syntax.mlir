// RUN: --verify-roundtrip

func.func @syntax(%f: f32, %i: i8) -> (f32, f32, f32, f32, f32, i1, i8) {
  %0 = math.clampf %f to [%f, %f] fastmath<nnan> : f32
  %1 = math.fma %f, %f, %f : f32
  %2 = math.fpowi %f, %i : f32, i8
  %3, %4 = math.sincos %f fastmath<afn> : f32
  %5 = math.isnan %f {fastmath = #arith.fastmath<nsz>} : f32
  %6 = math.ctpop %i : i8
  return %0, %1, %2, %3, %4, %5, %6 : f32, f32, f32, f32, f32, i1, i8
}
