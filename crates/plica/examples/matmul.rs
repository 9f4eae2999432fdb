//! Schedules a product of two 1024 by 1024 matrices, and times it against the plain nest.
//!
//! It needs MLIR's `mlir-opt` and `mlir-runner`. Give it the directory of the LLVM installation:
//!
//! ```sh
//! cargo run --release -p plica --example matmul -- "$(llvm-config --prefix)"
//! ```

use std::error::Error;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use plica::prelude::*;
use plica::transforms::schedule::{Schedule, Step};

type Fallible<T> = std::result::Result<T, Box<dyn Error>>;

/// Prints the processor time of the product in microseconds, and a hash of its bits.
const PROGRAM: &str = r#"
!matrix = memref<1024x1024xf32>
func.func private @clock() -> i64
func.func private @printI64(i64)
func.func private @printNewline()

func.func @main() {
  %a = memref.alloc() : !matrix
  %b = memref.alloc() : !matrix
  %c = memref.alloc() : !matrix
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 1024 {
    affine.for %j = 0 to 1024 {
      %index = affine.apply affine_map<(i, j) -> ((i * 31 + j * 17) mod 1009)>(%i, %j)
      %int = arith.index_cast %index : index to i32
      %x = arith.sitofp %int : i32 to f32
      affine.store %x, %a[%i, %j] : !matrix
      affine.store %x, %b[%i, 1023 - %j] : !matrix
      affine.store %zero, %c[%i, %j] : !matrix
    }
  }

  %start = call @clock() : () -> i64
  affine.for %i = 0 to 1024 {
    affine.for %j = 0 to 1024 {
      affine.for %k = 0 to 1024 {
        %x = affine.load %a[%i, %k] : !matrix
        %y = affine.load %b[%k, %j] : !matrix
        %old = affine.load %c[%i, %j] : !matrix
        %product = arith.mulf %x, %y : f32
        %new = arith.addf %old, %product : f32
        affine.store %new, %c[%i, %j] : !matrix
      } {label = "k"}
    } {label = "j"}
  } {label = "i"}
  %end = call @clock() : () -> i64

  %odd = arith.constant 1000003 : i64
  %hash = affine.for %n = 0 to 1048576 iter_args(%old = %odd) -> i64 {
    %x = affine.load %c[%n floordiv 1024, %n mod 1024] : !matrix
    %bits = arith.bitcast %x : f32 to i32
    %wide = arith.extui %bits : i32 to i64
    %mixed = arith.muli %old, %odd : i64
    %new = arith.addi %mixed, %wide : i64
    affine.yield %new : i64
  }
  %time = arith.subi %end, %start : i64
  call @printI64(%time) : (i64) -> ()
  call @printNewline() : () -> ()
  call @printI64(%hash) : (i64) -> ()
  return
}"#;

/// Works along rows, on blocks that stay in the cache. Each sum keeps its order, and so its bits.
fn block(schedule: &mut Schedule) -> Step {
    let [i, j, k] = [schedule.find("i")?, schedule.find("j")?, schedule.find("k")?];
    let [i0, i1] = schedule.split(i, 32)?;
    let [k0, k1] = schedule.split(k, 4)?;
    schedule.reorder(&[i0, k0, i1, j, k1]).map(drop)
}

fn main() -> Fallible<()> {
    let llvm = std::env::args_os().nth(1).ok_or("give the directory of an LLVM with MLIR")?;
    let mut ir = Ir::new(&Context::new(plica::dialects::registry()));
    let module = ir.parse(PROGRAM)?;
    let (plain, expected) = run(llvm.as_ref(), module.display(&ir).to_string())?;
    block(&mut Schedule::new(&mut ir, module))?;
    module.verify(&ir)?;
    let (blocked, hash) = run(llvm.as_ref(), module.display(&ir).to_string())?;
    assert_eq!(hash, expected, "the schedule keeps every bit of the result");
    let speed_up = plain.div_duration_f64(blocked);
    println!("plain nest: {plain:.2?}\nscheduled:  {blocked:.2?}, {speed_up:.0} times as fast");
    println!("one split:  {:.1?}", time_of_split(&mut ir)?);
    Ok(())
}

/// The median time to find the outer loop in a fresh program and split it.
fn time_of_split(ir: &mut Ir) -> Fallible<Duration> {
    let mut times = Vec::new();
    for _ in 0..101 {
        let module = ir.parse(PROGRAM)?;
        let start = Instant::now();
        let mut schedule = Schedule::new(ir, module);
        let outer = schedule.find("i")?;
        schedule.split(outer, 32)?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2])
}

/// Compiles and runs the program, and returns the time and the hash that it prints.
fn run(llvm: &Path, program: String) -> Fallible<(Duration, String)> {
    let mut lower = Command::new(llvm.join("bin/mlir-opt"));
    lower.args([
        "--lower-affine",
        "--convert-scf-to-cf",
        "--convert-to-llvm",
        "--reconcile-unrealized-casts",
    ]);
    let library = format!("lib/libmlir_c_runner_utils{}", std::env::consts::DLL_SUFFIX);
    let mut runner = Command::new(llvm.join("bin/mlir-runner"));
    runner.args(["-O3", "--entry-point-result=void", "--shared-libs"]).arg(llvm.join(library));
    let output = pipe(runner, pipe(lower, program)?)?;
    let (time, hash) = output.split_once('\n').ok_or("the program printed too little")?;
    Ok((Duration::from_micros(time.parse()?), hash.into()))
}

fn pipe(mut command: Command, input: String) -> Fallible<String> {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| format!("{command:?}: {error}"))?;
    child.stdin.take().expect("a pipe").write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout)?),
        false => Err(format!("{command:?}: {}", output.status).into()),
    }
}
