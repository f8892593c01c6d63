"""Average pooling in NumPy. It has a planted bug, which FIXED=1 in the environment mends.

./convcheck fuzz --backend python:file=examples/python/average_pool.py --op pool --cases 2000
"""

import itertools
import os

import numpy as np

from convcheck import Case, Tensors

FIXED = "FIXED" in os.environ


def supports(case: Case) -> bool | str:
    if (case.op, case.mode, case.dir) != ("pool", "avg", "fwd"):
        return "only forward average pooling"
    if min(case.pad + case.pad_end) < 0:
        return "no negative padding"
    return case.dtype in ("f32", "f64")


def run(case: Case, t: Tensors) -> None:
    ends = [(0, 0), (0, 0), *zip(case.pad, case.pad_end, strict=True)]
    overhang = [(0, 0), (0, 0), *((0, stride) for stride in case.stride)]  # of ceil mode
    padded = np.pad(t.x, ends)
    counted = np.pad(np.ones_like(padded), overhang, constant_values=0 if FIXED else 1)
    padded = np.pad(padded, overhang)

    total, divisor = np.zeros_like(t.y), np.zeros_like(t.y)
    for tap in itertools.product(*map(range, case.kernel)):
        axes = zip(tap, case.dilation, case.out_size, case.stride, strict=True)
        window = [slice(i * d, i * d + (n - 1) * s + 1, s) for i, d, n, s in axes]
        cells = (slice(None), slice(None), *window)
        with np.errstate(invalid="ignore"):  # some inputs are infinite
            total += padded[cells]
        divisor += counted[cells]
    t.y[...] = total / divisor
