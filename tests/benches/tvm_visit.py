"""Times TVM on the program of visit.rs, and then runs that benchmark.

Needs `pip install apache-tvm`.
"""

import subprocess
import timeit
from collections.abc import Callable

import tvm
import tvm_ffi
from tvm import tirx

STATEMENTS = 250_000  # each a load, a sum, a product and a store


def jobs() -> dict[str, Callable[[], object]]:
    """What to time. None of these calls back into Python."""
    m = tirx.decl_buffer((1,), "int32")
    i, x = tirx.Var("i", "int32"), tirx.Var("x", "int32")
    stores = [
        tirx.BufferStore(m, tirx.Mul(tirx.Add(tirx.BufferLoad(m, [i]), x), x), [i])
        for _ in range(STATEMENTS)
    ]
    function = tirx.PrimFunc([m, i, x], tirx.SeqStmt(stores))
    body, seven = function.body, tirx.IntImm("int32", 7)
    return {
        "visit (undefined_vars)": lambda: tirx.analysis.undefined_vars(body, [m, i, x]),
        "visit (structural_walk)": lambda: tvm_ffi.structural_walk(body, (tirx.While, print)),
        "substitute (specialize)": lambda: function.specialize({x: seven}),
    }


def main() -> None:
    for name, job in jobs().items():
        seconds = min(timeit.repeat(job, number=1, repeat=5))
        print(f"TVM {tvm.__version__} {name}: fastest {seconds * 1e3:.1f} ms", flush=True)
    subprocess.run(["cargo", "bench", "-q", "-p", "plica-tests", "--bench", "visit"], check=True)


if __name__ == "__main__":
    main()
