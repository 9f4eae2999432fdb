#!/usr/bin/env python3
"""Differentiates attention.mlir, runs it through mlir-runner, checks its gradient and times it.

Usage: run.py PLICA_OPT LLVM_PREFIX
"""

import re
import subprocess
import sys
from pathlib import Path

PLICA_OPT, LLVM = sys.argv[1], Path(sys.argv[2])
SOURCE = (Path(__file__).parent / "attention.mlir").read_text()
HEADS, TOKENS, FEATURES, ROUNDS, STEP = 4, 1024, 64, 15, 1e-5
T = "memref<?x?x?xf64>"
OPTIMIZE = ["--canonicalize", "--cse", "--loop-invariant-code-motion"]
LOWER = ["--expand-realloc", "--expand-strided-metadata", "--lower-affine", "--convert-scf-to-cf"]
LOWER += ["--convert-to-llvm", "--reconcile-unrealized-casts"]

# @wave(out, a, b, t) fills `out` with a fixed pattern `a`, moved by `t` times the pattern `b`.
HELPERS = f"""
func.func private @printF64(f64)
func.func private @printI64(i64)
func.func private @printNewline()
func.func private @clock() -> i64
func.func private @show(%x: f64) {{
  func.call @printF64(%x) : (f64) -> ()
  func.call @printNewline() : () -> ()
  return
}}
func.func private @wave(%out: {T}, %a: f64, %b: f64, %t: f64) {{
  affine.parallel (%h, %i, %f) = (0, 0, 0) to ({HEADS}, {TOKENS}, {FEATURES}) {{
    %at = affine.linearize_index [%h, %i, %f] by ({HEADS}, {TOKENS}, {FEATURES}) : index
    %n = arith.index_cast %at : index to i64
    %x = arith.sitofp %n : i64 to f64
    %root = math.sqrt %x : f64
    %phase = arith.mulf %x, %root : f64
    %p = arith.mulf %phase, %a : f64
    %q = arith.mulf %phase, %b : f64
    %base = math.sin %p : f64
    %move = math.sin %q : f64
    %moved = arith.mulf %move, %t : f64
    %value = arith.addf %base, %moved : f64
    affine.store %value, %out[%h, %i, %f] : {T}
  }}
  return
}}
func.func private @dot(%a: {T}, %b: {T}) -> f64 {{
  %r = affine.parallel (%h, %i, %f) = (0, 0, 0) to ({HEADS}, {TOKENS}, {FEATURES}) reduce ("addf") -> f64 {{
    %x = affine.load %a[%h, %i, %f] : {T}
    %y = affine.load %b[%h, %i, %f] : {T}
    %p = arith.mulf %x, %y : f64
    affine.yield %p : f64
  }}
  return %r : f64
}}
"""


class Main:
    """The text of @main, which has the buffers %q, %k, %v and %y, their gradients, and %w."""

    def __init__(self) -> None:
        self.lines = [
            f"%n{i} = arith.constant {n} : index" for i, n in enumerate((HEADS, TOKENS, FEATURES))
        ]
        self.lines += [
            f"%{name} = memref.alloc(%n0, %n1, %n2) {{alignment = 64}} : {T}"
            for name in ["q", "k", "v", "y", "dq", "dk", "dv", "dy", "w"]
        ]
        for name, pattern in {
            "q": 1,
            "k": 2,
            "v": 3,
            "y": 0,
            "dq": 0,
            "dk": 0,
            "dv": 0,
            "dy": 4,
        }.items():
            self.wave(name, pattern)

    def op(self, text: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def wave(self, name: str, *numbers: float) -> None:
        values = ", ".join(self.op(f"arith.constant {n:.9e} : f64") for n in (*numbers, 0, 0)[:3])
        self.lines.append(f"func.call @wave(%{name}, {values}) : ({T}, f64, f64, f64) -> ()")

    def call(self, function: str, names: str, results: str = "") -> str:
        operands, types = (
            ", ".join(f"%{n}" for n in names.split()),
            ", ".join([T] * len(names.split())),
        )
        return f"func.call @{function}({operands}) : ({types}) -> ({results})"

    def dot(self, names: str) -> str:
        return self.op(self.call("dot", names, "f64"))

    def show(self, value: str) -> None:
        self.lines.append(f"func.call @show({value}) : (f64) -> ()")

    def time(self, call: str) -> None:
        """Shows the microseconds of processor time, which other work on the machine leaves alone."""
        start = self.op("func.call @clock() : () -> i64")
        self.lines.append(call)
        end = self.op("func.call @clock() : () -> i64")
        self.show(
            self.op(f"arith.sitofp {self.op(f'arith.subi {end}, {start} : i64')} : i64 to f64")
        )

    def run(self, functions: str) -> list[float]:
        text = "\n".join([functions, HELPERS, "func.func @main() {", *self.lines, "return", "}"])
        lowered = tool(LLVM / "bin/mlir-opt", text, *LOWER)
        library = f"--shared-libs={LLVM}/lib/libmlir_c_runner_utils.so"
        printed = tool(
            LLVM / "bin/mlir-runner", lowered, "-O3", "--entry-point-result=void", library
        )
        return [float(word) for word in printed.split()]


def tool(program: str | Path, text: str, *flags: str) -> str:
    return subprocess.run(
        [program, *flags], input=text, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def differentiate(options: str) -> str:
    module = tool(PLICA_OPT, SOURCE, f"--grad=func=attention {options}", *OPTIMIZE)
    return module[module.index("\n") : module.rindex("}")]


def errors(functions: str) -> list[float]:
    """For Q, K and V: how far the slope of <y, dy> along a direction is from a central difference."""
    main = Main()
    main.lines.append(main.call("attention_grad", "q k v y dq dk dv dy"))
    main.wave("dy", 4)
    scale = main.op(f"arith.constant {1 / (2 * STEP):.9e} : f64")
    for pattern, name in enumerate("qkv", 1):
        main.wave("w", 5)
        slope, losses = main.dot(f"d{name} w"), []
        for step in (STEP, -STEP):
            main.wave(name, pattern, 5, step)
            main.lines.append(main.call("attention", "q k v y"))
            losses.append(main.dot("y dy"))
        main.wave(name, pattern)
        rise = main.op(f"arith.subf {losses[0]}, {losses[1]} : f64")
        difference = main.op(f"arith.mulf {rise}, {scale} : f64")
        error = main.op(f"arith.subf {slope}, {difference} : f64")
        main.show(main.op(f"arith.divf {error}, {difference} : f64"))
    return [abs(error) for error in main.run(functions)]


def seconds(functions: str) -> tuple[float, float]:
    """The best times of the function and of its gradient, which take turns."""
    main = Main()
    for _ in range(ROUNDS):
        main.time(main.call("attention", "q k v y"))
        main.wave("dy", 4)
        main.time(main.call("attention_grad", "q k v y dq dk dv dy"))
    times = main.run(functions)
    return min(times[::2]) / 1e6, min(times[1::2]) / 1e6


def tape_bytes() -> float:
    """The forward function returns two cells for each stack of the tape: its values and its height."""
    functions, main = differentiate("split"), Main()
    types = re.findall(r"@attention_forward\(.*\) -> \((.*)\)", functions)[0].split(", ")
    main.lines.append(
        f"%t:{len(types)} = " + main.call("attention_forward", "q k v y", ", ".join(types))
    )
    sizes = []
    for position, kind in enumerate(types):
        if stack := re.fullmatch(r"memref<memref<\?x(\w+)>>", kind):
            sizes.append({"f64": 8, "index": 8, "i1": 1}[stack[1]])
            height = main.op(f"memref.load %t#{position + 1}[] : memref<index>")
            height = main.op(f"arith.index_cast {height} : index to i64")
            main.lines += [
                f"func.call @printI64({height}) : (i64) -> ()",
                "func.call @printNewline() : () -> ()",
            ]
    return sum(size * height for size, height in zip(sizes, main.run(functions)))


gradient = differentiate("")
found, (forward, both) = errors(gradient), seconds(gradient)
print(f"{HEADS} heads, {TOKENS} tokens, {FEATURES} features")
print("relative errors for Q, K and V:", ", ".join(f"{error:.1e}" for error in found))
print(f"function {forward * 1e3:.1f} ms, gradient {both * 1e3:.1f} ms, ratio {both / forward:.2f}")
print(
    f"tape {tape_bytes() / 2**20:.1f} MiB, inputs {3 * 8 * HEADS * TOKENS * FEATURES / 2**20:.1f} MiB"
)
sys.exit(0 if all(error < 1e-5 for error in found) else 1)
