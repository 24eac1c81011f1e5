#!/usr/bin/env python3
"""Runs the shards that `fxgraph split -o DIR` wrote, with one in memory at a time.

Exit status: 0 done, 1 the outputs differ from the original's, 2 bad input.
torch unpickles parts of a .pt2 file, so run only files that you trust.
"""

import argparse
import copy
import gc
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

# Loads the shard at a path, calls it once with the given inputs, and returns its outputs.
Runtime = Callable[[Path, Sequence[Any]], Sequence[Any]]


def run_with_torch(shard: Path, inputs: Sequence[Any]) -> Sequence[Any]:
    with torch.no_grad():
        outputs: Sequence[Any] = torch.export.load(shard).module()(*inputs)
    gc.collect()  # A loaded program refers to itself, so only the collector frees its weights.
    return outputs


def inside(folder: Path, name: str) -> Path:
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise ValueError(f"the plan names {name}, which is outside its folder")
    return path


def literal(external: dict[str, Any]) -> Any:
    value: Any = external.get("value")
    return float(value) if value in ("Infinity", "-Infinity", "NaN") else value  # JSON has no such numbers.


def bind(externals: Sequence[dict[str, Any]], inputs: Sequence[Any]) -> dict[str, Any]:
    """The tensors that exist before the first action, by their names in the plan."""
    wanted = [external for external in externals if external["kind"] != "literal"]
    if len(wanted) != len(inputs):
        raise ValueError(f"the plan takes {len(wanted)} inputs, but {len(inputs)} were given")
    tensors = {external["tensor"]: literal(external) for external in externals}
    for external, given in zip(wanted, inputs, strict=True):
        if external["kind"] != "input":
            raise ValueError(f"{external['name']} is of the unknown kind {external['kind']}")
        if "value" in external and repr(given) != repr(literal(external)):
            raise ValueError(f"the export fixed {external['name']} to {external['value']!r}, not {given!r}")
        tensors[external["tensor"]] = given
    return tensors


def run_plan(path: Path, inputs: Sequence[Any], runtime: Runtime = run_with_torch) -> list[Any]:
    """Runs a plan.json, or the one in a folder. Inputs and outputs are flat, in the model's order.

    Raises ValueError if the inputs do not fit the plan, or if a path leaves the plan's folder.
    """
    path = path / "plan.json" if path.is_dir() else path
    plan = json.loads(path.read_text(encoding="utf-8"))
    if not isinstance(plan, dict) or plan.get("fxgraph_plan") != 1:
        raise ValueError(f"{path} is not an fxgraph plan of version 1")
    shards = [inside(path.parent, action["model"]) for action in plan["actions"]]
    tensors = bind(plan["externals"], inputs)
    for shard, action in zip(shards, plan["actions"], strict=True):
        arguments = [tensors[port["tensor"]] for port in action["inputs"]]
        names = [port["tensor"] for port in action["outputs"]]
        tensors.update(zip(names, runtime(shard, arguments), strict=True))
        for name in action["release"]:
            del tensors[name]
    return [tensors[port["tensor"]] for port in plan["outputs"]]


def run_original(path: Path, inputs: Sequence[Any] | None) -> tuple[Sequence[Any], list[Any]]:
    """The flat inputs, by default the stored examples, and what the unsplit model makes of them."""
    program = torch.export.load(path)
    if inputs is None:
        if program.example_inputs is None:
            raise ValueError(f"{path} stores no example inputs: give some with --inputs")
        inputs = tree_leaves(program.example_inputs)
    args, kwargs = program.call_spec.in_spec.unflatten(copy.deepcopy(inputs))  # A model may write them.
    with torch.no_grad():
        return inputs, tree_leaves(program.module()(*args, **kwargs))


def difference(actual: Sequence[Any], expected: Sequence[Any]) -> str | None:
    """Says how two lists of outputs differ, if they do at all."""
    if len(actual) != len(expected):
        return f"there are {len(actual)} outputs in place of {len(expected)}"
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        if isinstance(ours, torch.Tensor) and isinstance(theirs, torch.Tensor):
            try:
                torch.testing.assert_close(ours, theirs, rtol=0, atol=0, equal_nan=True)
            except AssertionError as mismatch:
                return f"output {index} differs: {mismatch}"
        elif repr(ours) != repr(theirs):
            return f"output {index} is {ours!r} in place of {theirs!r}"
    return None


def run(plan: Path, original: Path | None, input_file: Path | None) -> int:
    inputs: Any = tree_leaves(torch.load(input_file, weights_only=True)) if input_file else None
    if original:
        torch.manual_seed(0)
        inputs, expected = run_original(original, inputs)
        gc.collect()
    torch.manual_seed(0)
    outputs = run_plan(plan, inputs)
    for index, output in enumerate(outputs):
        is_tensor = isinstance(output, torch.Tensor)
        print(f"output {index}:", f"{output.dtype} {list(output.shape)}" if is_tensor else repr(output))
    if not original:
        return 0
    mismatch = difference(outputs, expected)
    print(mismatch or "The shards' outputs equal the original's exactly.")
    return 1 if mismatch else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan", type=Path, metavar="DIR_OR_PLAN")
    parser.add_argument("--compare", type=Path, metavar="ORIGINAL.pt2", help="check against this model")
    parser.add_argument(
        "--inputs",
        type=Path,
        metavar="FILE.pt",
        help="the inputs in the model's order, saved by torch.save (default: the original's examples)",
    )
    options = parser.parse_args()
    if not options.compare and not options.inputs:
        parser.error("give --compare, --inputs or both")
    try:
        return run(options.plan, options.compare, options.inputs)
    except Exception as failure:  # torch raises many kinds, and none may pass for a difference.
        print(f"run_plan.py: {type(failure).__name__}: {failure}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
