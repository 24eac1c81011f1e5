#!/usr/bin/env python3
"""Runs the shards that `fxgraph split -o DIR` wrote, with one in memory at a time.

Exit status: 0 done, 1 the outputs differ from the original's, 2 bad input.
Needs numpy, and only the runtime of the shards' own format: torch, onnxruntime or ai-edge-litert.
torch unpickles parts of a .pt2 file, so run only files that you trust.
"""

import argparse
import copy
import gc
import importlib
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

# Loads the shard at a path, calls it once with the given inputs, and returns its outputs.
Runtime = Callable[[Path, Sequence[Any]], Sequence[Any]]


def run_with_torch(shard: Path, inputs: Sequence[Any]) -> Sequence[Any]:
    import torch

    with torch.no_grad():
        outputs: Sequence[Any] = torch.export.load(shard).module()(*inputs)
    gc.collect()  # A loaded program refers to itself, so only the collector frees its weights.
    return outputs


def run_with_onnxruntime(shard: Path, inputs: Sequence[Any]) -> Sequence[Any]:
    import onnxruntime  # type: ignore[import-untyped]

    options = onnxruntime.SessionOptions()
    # Fusing operators changes their rounding, and a cut changes what can be fused.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(shard, options, providers=["CPUExecutionProvider"])
    feed = {port.name: given for port, given in zip(session.get_inputs(), inputs, strict=True)}
    return list(session.run(None, feed)) if session.get_outputs() else []


def run_with_litert(shard: Path, inputs: Sequence[Any]) -> Sequence[Any]:
    """Calls the first subgraph, which in a shard is that of its one signature."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter: Any = Interpreter(str(shard))  # type: ignore[no-untyped-call]
    feed = list(zip((port["index"] for port in interpreter.get_input_details()), inputs, strict=True))
    for index, given in feed:
        interpreter.resize_tensor_input(index, given.shape)
    interpreter.allocate_tensors()
    for index, given in feed:
        interpreter.set_tensor(index, given)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


RUNTIMES: dict[str, Runtime] = {
    ".pt2": run_with_torch,
    ".onnx": run_with_onnxruntime,
    ".tflite": run_with_litert,
}


def runtime_for(plan: dict[str, Any]) -> Runtime:
    return RUNTIMES[Path(plan["actions"][0]["model"]).suffix] if plan["actions"] else run_with_torch


def read_plan(path: Path) -> tuple[dict[str, Any], Path]:
    """A plan.json, or the one in a folder; and the folder."""
    path = path / "plan.json" if path.is_dir() else path
    plan = json.loads(path.read_text(encoding="utf-8"))
    if not isinstance(plan, dict) or plan.get("fxgraph_plan") != 1:
        raise ValueError(f"{path} is not an fxgraph plan of version 1")
    return plan, path.parent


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
    wanted = [external for external in externals if external["kind"] not in ("literal", "state")]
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


def first_value(folder: Path, state: dict[str, Any]) -> Any:
    import torch

    elements = torch.from_numpy(np.fromfile(inside(folder, state["path"]), dtype=np.uint8))
    return elements.view(getattr(torch, state["dtype"])).reshape(state["shape"])


def run_plan(
    path: Path, inputs: Sequence[Any], runtime: Runtime | None = None, state: dict[str, Any] | None = None
) -> list[Any]:
    """Runs a plan.json, or the one in a folder. Inputs and outputs are flat, in the model's order.

    `state` carries the buffers that the model rewrites: pass one dict, at first empty, to every call.
    Raises ValueError if the inputs do not fit the plan, or if a path leaves the plan's folder.
    """
    plan, folder = read_plan(path)
    runtime = runtime or runtime_for(plan)
    shards = [inside(folder, action["model"]) for action in plan["actions"]]
    tensors = bind(plan["externals"], inputs)
    state = {} if state is None else state
    carried = [external for external in plan["externals"] if external["kind"] == "state"]
    for buffer in carried:
        name = buffer["name"]
        tensors[buffer["tensor"]] = state[name] if name in state else first_value(folder, buffer)
    for shard, action in zip(shards, plan["actions"], strict=True):
        arguments = [tensors[port["tensor"]] for port in action["inputs"]]
        names = [port["tensor"] for port in action["outputs"]]
        tensors.update(zip(names, runtime(shard, arguments), strict=True))
        for name in action["release"]:
            del tensors[name]
    state.update({buffer["name"]: tensors[buffer["next"]] for buffer in carried})
    return [tensors[port["tensor"]] for port in plan["outputs"]]


def run_original(path: Path, inputs: Sequence[Any] | None) -> tuple[Sequence[Any], list[Any]]:
    """The flat inputs, by default the stored examples, and what the unsplit model makes of them."""
    import torch
    from torch.utils._pytree import tree_leaves

    program = torch.export.load(path)
    if inputs is None:
        if program.example_inputs is None:
            raise ValueError(f"{path} stores no example inputs: give some with --inputs")
        inputs = tree_leaves(program.example_inputs)
    args, kwargs = program.call_spec.in_spec.unflatten(copy.deepcopy(inputs))  # A model may write them.
    with torch.no_grad():
        return inputs, tree_leaves(program.module()(*args, **kwargs))


def assert_identical(ours: Any, theirs: Any) -> None:
    if isinstance(ours, np.ndarray):
        return np.testing.assert_array_equal(ours, theirs, strict=True)
    import torch

    torch.testing.assert_close(ours, theirs, rtol=0, atol=0, equal_nan=True)


def difference(actual: Sequence[Any], expected: Sequence[Any]) -> str | None:
    """Says how two lists of outputs differ, if they do at all."""
    if len(actual) != len(expected):
        return f"there are {len(actual)} outputs in place of {len(expected)}"
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        if hasattr(ours, "shape") and hasattr(theirs, "shape"):
            try:
                assert_identical(ours, theirs)
            except AssertionError as mismatch:
                return f"output {index} differs: {mismatch}"
        elif repr(ours) != repr(theirs):
            return f"output {index} is {ours!r} in place of {theirs!r}"
    return None


def prepare_torch(original: Path | None, input_file: Path | None) -> tuple[Sequence[Any], Sequence[Any]]:
    """The inputs, and the original's outputs if there is an original."""
    import torch
    from torch.utils._pytree import tree_leaves

    inputs: Any = tree_leaves(torch.load(input_file, weights_only=True)) if input_file else None
    expected: list[Any] = []
    if original:
        torch.manual_seed(0)
        inputs, expected = run_original(original, inputs)
        gc.collect()
    torch.manual_seed(0)
    return inputs, expected


def run(plan: Path, original: Path | None, input_file: Path | None) -> int:
    runtime = runtime_for(read_plan(plan)[0])
    if runtime is run_with_torch:
        inputs, expected = prepare_torch(original, input_file)
    elif input_file:
        inputs = list(np.load(input_file).values())
        expected = runtime(original, inputs) if original else []
    else:
        raise ValueError(f"{original} stores no example inputs: give some with --inputs")
    outputs = run_plan(plan, inputs)
    for index, output in enumerate(outputs):
        is_tensor = hasattr(output, "shape")
        print(f"output {index}:", f"{output.dtype} {list(output.shape)}" if is_tensor else repr(output))
    if not original:
        return 0
    mismatch = difference(outputs, expected)
    print(mismatch or "The shards' outputs equal the original's exactly.")
    return 1 if mismatch else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan", type=Path, metavar="DIR_OR_PLAN")
    parser.add_argument("--compare", type=Path, metavar="ORIGINAL", help="check against this model")
    parser.add_argument(
        "--inputs",
        type=Path,
        metavar="FILE",
        help="the inputs in the model's order: from torch.save for .pt2 shards (default: the original's "
        "examples), and from numpy.savez for others",
    )
    parser.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="import this first, to register the model's custom operators",
    )
    options = parser.parse_args()
    if not options.compare and not options.inputs:
        parser.error("give --compare, --inputs or both")
    try:
        for module in options.modules:
            importlib.import_module(module)
        return run(options.plan, options.compare, options.inputs)
    except Exception as failure:  # Runtimes raise many kinds, and none may pass for a difference.
        print(f"run_plan.py: {type(failure).__name__}: {failure}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
