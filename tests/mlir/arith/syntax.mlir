// RUN: --verify-roundtrip

func.func @syntax(%i: i32, %f: f32, %c: i1, %v: vector<2xi8>, %m: vector<2xi1>, %s: f8E8M0FNU) -> (i128, index, tensor<2xf16>, i32, i32, i32, f32, f32, i1, i1, vector<2xi8>, vector<2xi8>, bf16, f4E2M1FN, i7, vector<2xi8>, vector<2xi1>, i32, i32, i32) {
  %0 = arith.constant -3 : i128
  %1 = arith.constant 4 : index
  %2 = arith.constant dense<[1.5, 2.0]> : tensor<2xf16>
  %3 = arith.addi %i, %i overflow<nuw, nsw> : i32
  %4 = arith.subi %i, %i overflow<none> : i32
  %5 = arith.shrsi %i, %i exact {note} : i32
  %6 = arith.mulf %f, %f fastmath<ninf, nnan> : f32
  %7 = arith.negf %f fastmath<reassoc,nnan,ninf,nsz,arcp,contract,afn> : f32
  %8 = arith.cmpi "ule", %i, %i : i32
  %9 = arith.cmpf true, %f, %f fastmath<nsz> : f32
  %10 = arith.select %c, %v, %v : vector<2xi8>
  %11 = arith.select %m, %v, %v : vector<2xi1>, vector<2xi8>
  %12 = arith.truncf %f toward_zero fastmath<none> : f32 to bf16
  %13 = arith.scaling_truncf %f, %s upward : f32, f8E8M0FNU to f4E2M1FN
  %14 = arith.trunci %i overflow<nsw> : i32 to i7
  %15, %16 = arith.addui_extended %v, %v : vector<2xi8>, vector<2xi1>
  %17, %18 = arith.mulsi_extended %i, %i : i32
  %19 = ub.poison <#ub.poison> : i32
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19 : i128, index, tensor<2xf16>, i32, i32, i32, f32, f32, i1, i1, vector<2xi8>, vector<2xi8>, bf16, f4E2M1FN, i7, vector<2xi8>, vector<2xi1>, i32, i32, i32
}
