"""Runs a plan that `fxgraph split` or `fxgraph compose` wrote, with one shard in memory at a time.

Exit status: 0 done, 1 the outputs differ from the original's, 2 bad input.
Needs numpy, and only the runtime of the shards' own format: torch, onnxruntime or ai-edge-litert.
torch unpickles parts of a .pt2 file, so run only files that you trust.
"""

import argparse
import gc
import importlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .compare import difference, run_original
from .plan_file import uses_torch
from .runner import Runner
from .runtimes import LOADERS, running

CONVERSION_TOLERANCE = {"rtol": 0.01, "atol": 0.001}


def read_inputs(path: Path, for_torch: bool) -> list[Any]:
    if path.suffix == ".npz" or not for_torch:
        return list(np.load(path).values())
    import torch
    from torch.utils._pytree import tree_leaves

    return tree_leaves(torch.load(path, weights_only=True))


def run(plan: Path, original: Path | None, input_file: Path | None, tolerance: dict[str, float]) -> int:
    runner = Runner(plan)
    files = ([original] if original else []) + [Path(shard["model"]) for shard in runner.plan["shards"]]
    suffix = next((file.suffix for file in files if file.suffix in LOADERS), ".pt2")  # The original's format.
    is_export = original is not None and suffix == ".pt2"
    for_torch = is_export or uses_torch(runner.plan)
    inputs: Any = read_inputs(input_file, for_torch) if input_file else None

    def seed() -> None:
        if for_torch:
            importlib.import_module("torch").manual_seed(0)

    expected: Sequence[Any] = []
    if original and is_export:
        seed()
        with running(original):
            inputs, expected = run_original(original, inputs)
        gc.collect()
    elif original:
        if inputs is None:
            raise ValueError(f"{original} stores no example inputs: give some with --inputs")
        with running(original):
            expected = LOADERS[suffix](original)({}, inputs)
    seed()
    outputs = runner(inputs or [])
    for index, output in enumerate(outputs):
        is_tensor = hasattr(output, "shape")
        print(f"output {index}:", f"{output.dtype} {list(output.shape)}" if is_tensor else repr(output))
    if not original:
        return 0
    is_converted = any("cpuMaxAbsErrors" in action for action in runner.plan["actions"])
    allowed = (CONVERSION_TOLERANCE if is_converted else {"rtol": 0, "atol": 0}) | tolerance
    mismatch = difference(outputs, expected, **allowed)
    how = "within rtol {rtol} and atol {atol}".format(**allowed) if any(allowed.values()) else "exactly"
    print(mismatch or f"The shards' outputs equal the original's {how}.")
    return 1 if mismatch else 0


def tolerance_of(text: str) -> float:
    if not 0 <= float(text) < float("inf"):
        raise argparse.ArgumentTypeError("expected a finite number that is not negative")
    return float(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan", type=Path, metavar="DIR_OR_PLAN")
    parser.add_argument("--compare", type=Path, metavar="ORIGINAL", help="check against this model")
    parser.add_argument(
        "--inputs",
        type=Path,
        metavar="FILE",
        help="the inputs in the model's order: from numpy.savez, or from torch.save if the shards or "
        "the original are .pt2 (default: the original's examples)",
    )
    parser.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="import this first, to register the model's custom operators",
    )
    parser.add_argument("--rtol", type=tolerance_of, metavar="X", help="--compare's relative tolerance")
    parser.add_argument("--atol", type=tolerance_of, metavar="X", help="--compare's absolute tolerance")
    options = parser.parse_args()
    tolerance = {name: given for name in ("rtol", "atol") if (given := getattr(options, name)) is not None}
    try:
        for module in options.modules:
            importlib.import_module(module)
        return run(options.plan, options.compare, options.inputs, tolerance)
    except Exception as failure:  # Runtimes raise many kinds, and none may pass for a difference.
        place = getattr(failure, "__notes__", [])
        message = ": ".join([parser.prog, *place, type(failure).__name__, str(failure)])
        print("".join(c if c.isprintable() or c == "\n" else "?" for c in message), file=sys.stderr)
        return 2
