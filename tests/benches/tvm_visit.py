"""Times TVM on the program of visit.rs, and then runs that benchmark. Needs `pip install apache-tvm`."""

import subprocess
import timeit

import tvm
import tvm_ffi
from tvm import tirx

STATEMENTS = 250_000  # each a load, a sum, a product and a store

m, i, x = tirx.decl_buffer((1,), "int32"), tirx.Var("i", "int32"), tirx.Var("x", "int32")
stores = [
    tirx.BufferStore(m, tirx.Mul(tirx.Add(tirx.BufferLoad(m, [i]), x), x), [i])
    for _ in range(STATEMENTS)
]
function = tirx.PrimFunc([m, i, x], tirx.SeqStmt(stores))

# None of these calls back into Python.
JOBS = {
    "visit (undefined_vars)": lambda: tirx.analysis.undefined_vars(function.body, [m, i, x]),
    "visit (structural_walk)": lambda: tvm_ffi.structural_walk(function.body, (tirx.While, print)),
    "substitute (specialize)": lambda: function.specialize({x: tirx.IntImm("int32", 7)}),
}
for name, job in JOBS.items():
    seconds = min(timeit.repeat(job, number=1, repeat=5))
    print(f"TVM {tvm.__version__} {name}: fastest {seconds * 1e3:.1f} ms", flush=True)
subprocess.run(["cargo", "bench", "-q", "-p", "plica-tests", "--bench", "visit"], check=True)
