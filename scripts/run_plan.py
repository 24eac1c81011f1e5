#!/usr/bin/env python3
"""Runs a plan that `fxgraph split` or `fxgraph compose` wrote, with one shard in memory at a time.

Exit status: 0 done, 1 the outputs differ from the original's, 2 bad input.
Needs numpy, and only the runtime of the shards' own format: torch, onnxruntime or ai-edge-litert.
torch unpickles parts of a .pt2 file, so run only files that you trust.
"""

import argparse
import copy
import gc
import importlib
import json
import math
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

Fields = dict[str, Any]
# A loaded shard. It is given an action and the action's inputs, and returns the action's outputs.
Shard = Callable[[Fields, Sequence[Any]], Sequence[Any]]
# A runtime of your own. It calls the shard at a path with the given inputs, and returns its outputs.
Runtime = Callable[[Path, Sequence[Any]], Sequence[Any]]

STORED = ("constant", "state")
CONVERSION_TOLERANCE = {"rtol": 0.01, "atol": 0.001}


# Runtimes


def as_array(tensor: Any) -> Any:
    return tensor.detach().numpy() if hasattr(tensor, "detach") else np.asarray(tensor)


def load_with_torch(path: Path) -> Shard:
    import torch

    module = torch.export.load(path).module()

    def is_dense(x: Any) -> bool:
        return isinstance(x, torch.Tensor) and x.layout == torch.strided

    @torch.no_grad()
    def call(_: Fields, inputs: Sequence[Any]) -> Sequence[Any]:
        arguments = [torch.tensor(x) if isinstance(x, np.ndarray) else x for x in inputs]
        outputs = list(module(*arguments))
        # A later call may write to a state in place, so no two tensors of a plan share memory.
        taken = {x.untyped_storage().data_ptr() for x in arguments if is_dense(x)}
        for index, output in enumerate(outputs):
            if is_dense(output):
                address = output.untyped_storage().data_ptr()
                outputs[index] = output.clone() if address in taken else output
                taken.add(address)
        return outputs

    return call


def load_with_onnxruntime(path: Path) -> Shard:
    import onnxruntime  # type: ignore[import-untyped]

    options = onnxruntime.SessionOptions()
    # Fusing operators changes their rounding, and a cut changes what can be fused.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_cpu_mem_arena = False  # A result would keep the whole arena alive.
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def call(_: Fields, inputs: Sequence[Any]) -> Sequence[Any]:
        if len(inputs) != len(session.get_inputs()):
            raise ValueError(f"{path} takes {len(session.get_inputs())} inputs, but is given {len(inputs)}")
        ports = zip(session.get_inputs(), inputs, strict=True)
        feed = {port.name: as_array(x) if port.type.startswith("tensor") else x for port, x in ports}
        return list(session.run(None, feed)) if session.get_outputs() else []

    return call


def load_with_litert(path: Path) -> Shard:
    from ai_edge_litert.interpreter import Interpreter

    interpreter: Any = Interpreter(str(path))  # type: ignore[no-untyped-call]

    def call_first_subgraph(inputs: Sequence[Any]) -> Sequence[Any]:
        feed = list(zip((port["index"] for port in interpreter.get_input_details()), inputs, strict=True))
        for index, given in feed:
            interpreter.resize_tensor_input(index, given.shape)
        interpreter.allocate_tensors()
        for index, given in feed:
            interpreter.set_tensor(index, given)
        interpreter.invoke()
        return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]

    def call(action: Fields, inputs: Sequence[Any]) -> Sequence[Any]:
        arrays = [as_array(x) for x in inputs]
        if not action.get("signature"):
            return call_first_subgraph(arrays)
        # By name, since a converter orders a subgraph's tensors as it pleases.
        feed = {port["name"]: x for port, x in zip(action["inputs"], arrays, strict=True)}
        results = interpreter.get_signature_runner(action["signature"])(**feed)
        return [results[port["name"]] for port in action["outputs"]]

    return call


LOADERS: dict[str, Callable[[Path], Shard]] = {
    ".pt2": load_with_torch,
    ".onnx": load_with_onnxruntime,
    ".tflite": load_with_litert,
}


def load_shard(path: Path) -> Shard:
    if path.suffix not in LOADERS:
        raise ValueError(f"no runtime is known for {path}: its name must end in {', '.join(LOADERS)}")
    return LOADERS[path.suffix](path)


def run_with_torch(shard: Path, inputs: Sequence[Any]) -> Sequence[Any]:
    outputs = load_with_torch(shard)({}, inputs)
    gc.collect()  # A loaded program refers to itself, so only the collector frees its weights.
    return outputs


def run_with_onnxruntime(model: Path, inputs: Sequence[Any]) -> Sequence[Any]:
    return load_with_onnxruntime(model)({}, inputs)


def run_with_litert(model: Path, inputs: Sequence[Any]) -> Sequence[Any]:
    """Calls the first subgraph."""
    return load_with_litert(model)({}, inputs)


# Reading and checking a plan


def field(fields: Any, key: str, kind: type, place: str, default: Any = None) -> Any:
    """A field that must be of this kind. If it is absent, it is set to `default`."""
    if not isinstance(fields, dict):
        raise ValueError(f"{place} is not an object")
    if fields.get(key) is None:
        fields[key] = default
    if not isinstance(fields[key], kind):
        raise ValueError(f"{place} needs a field '{key}' of type {kind.__name__}")
    return fields[key]


def items(fields: Any, key: str, owner: str = "") -> Iterator[tuple[str, Any]]:
    """Each item of a list, after its place in the plan."""
    for index, item in enumerate(field(fields, key, list, owner or "the plan")):
        yield f"{owner} {key}[{index}]".strip(), item


def inside(folder: Path, name: Any) -> Path:
    """Where a file of the plan is. Neither its name nor a link may lead out of the folder."""
    if not isinstance(name, str) or not name:
        raise ValueError(f"the plan names a file by {name!r}")
    parts = PureWindowsPath(name)  # It takes both kinds of slash.
    if parts.anchor or ".." in parts.parts or not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"the plan names {name}, which is outside its folder")
    return folder / name


def check_paths(plan: Fields, folder: Path) -> None:
    names = list(field(plan, "files", list, "the plan", []))
    for key in ("shards", "actions"):
        names += dict.fromkeys(field(item, "model", str, place) for place, item in items(plan, key))
    for place, external in items(plan, "externals"):
        if field(external, "kind", str, place) in STORED:
            names.append(field(external, "path", str, place))
    for name in names:
        inside(folder, name)


def check_tensors(plan: Fields) -> None:
    """Follows the plan without running it."""
    released_by: dict[str, str | None] = {}

    def make(port: Any, place: str) -> None:
        tensor = field(port, "tensor", str, place)
        field(port, "name", str, place, "")
        if tensor in released_by:
            raise ValueError(f"{place} makes {tensor} a second time")
        released_by[tensor] = None

    def require(tensor: Any, who: str) -> None:
        if not isinstance(tensor, str) or tensor not in released_by:
            raise ValueError(f"{who} {tensor}, which nothing has made by then")
        if released_by[tensor]:
            raise ValueError(f"{who} {tensor}, which {released_by[tensor]} has released")

    def read(port: Any, place: str) -> None:
        require(field(port, "tensor", str, place), f"{place} reads")
        field(port, "name", str, place, "")

    shards = {shard["model"] for shard in plan["shards"]}
    for place, external in items(plan, "externals"):
        make(external, place)
    for who, action in items(plan, "actions"):
        if action["model"] not in shards:
            raise ValueError(f"{who} calls {action['model']}, which is not a listed shard")
        field(action, "phase", str, who, "main")
        field(action, "step", int, who, 0)
        for place, port in items(action, "inputs", who):
            read(port, place)
        for place, port in items(action, "outputs", who):
            make(port, place)
        for tensor in field(action, "release", list, who, []):
            require(tensor, f"{who} releases")
            released_by[tensor] = who
    for place, port in items(plan, "outputs"):
        read(port, place)
    for place, external in items(plan, "externals"):
        if external["kind"] == "state":
            require(field(external, "next", str, place), f"the next value of the state {place} is")


def read_plan(path: Path) -> tuple[Fields, Path]:
    """A plan file, or the plan.json of a folder; and the folder. Raises ValueError if it is damaged."""
    path = path / "plan.json" if path.is_dir() else path
    try:
        plan = json.loads(path.read_text(encoding="utf-8-sig"))
        if not isinstance(plan, dict) or plan.get("fxgraph_plan") != 1:
            raise ValueError("this is not an fxgraph plan of version 1")
        check_paths(plan, path.parent)
        check_tensors(plan)
    except (ValueError, RecursionError) as cause:
        raise ValueError(f"{path}: {cause}") from None
    return plan, path.parent


def element_type(external: Fields, for_torch: bool) -> Any:
    name = field(external, "dtype", str, external["path"])
    if for_torch:
        import torch

        if isinstance(getattr(torch, name, None), torch.dtype):
            return getattr(torch, name)
    elif name in np.sctypeDict and np.dtype(name).kind in "biufc":
        return np.dtype(name).newbyteorder("<")
    raise ValueError(f"{external['path']} is of {name}, which {'torch' if for_torch else 'numpy'} lacks")


def stored_file(folder: Path, external: Fields, for_torch: bool) -> Path:
    """The file of a constant or a state, which must be of the size that its dtype and shape take."""
    path = inside(folder, external["path"])
    shape = field(external, "shape", list, external["path"])
    if not all(isinstance(size, int) and size >= 0 for size in shape):
        raise ValueError(f"{path} needs a full shape, not {shape}")
    if not path.is_file():
        raise ValueError(f"{path} is missing")
    size, wanted = path.stat().st_size, math.prod(shape) * element_type(external, for_torch).itemsize
    if size != wanted:
        raise ValueError(f"{path} has {size} bytes, but {external['dtype']} {shape} takes {wanted}")
    return path


def read_stored(folder: Path, external: Fields, for_torch: bool) -> Any:
    """A constant, or the first value of a state."""
    elements = np.fromfile(stored_file(folder, external, for_torch), dtype=np.uint8)
    dtype = element_type(external, for_torch)
    if not for_torch:
        return elements.view(dtype).reshape(external["shape"])
    import torch

    flat = torch.from_numpy(elements).view(dtype) if elements.size else torch.empty(0, dtype=dtype)
    return flat.reshape(external["shape"])


def literal(external: Fields) -> Any:
    value: Any = external.get("value")
    return float(value) if value in ("Infinity", "-Infinity", "NaN") else value  # JSON has no such numbers.


def is_given(external: Fields) -> bool:
    """Whether the caller supplies it: an input, or an external of the user's own kind."""
    return external["kind"] not in (*STORED, "literal")


def uses_torch(plan: Fields) -> bool:
    return any(shard["model"].endswith(".pt2") for shard in plan["shards"])


# Running a plan


class Runner:
    """Follows a plan, whole or a step at a time, and carries its state from run to run.

    One shard is loaded at a time, unless `keep_loaded` is set. `state` holds the buffers that the last
    finished run left, by name. A damaged plan, or a call that does not fit the plan, raises ValueError.
    """

    def __init__(
        self,
        path: Path | str,
        runtime: Runtime | None = None,
        state: dict[str, Any] | None = None,
        keep_loaded: bool = False,
    ) -> None:
        self.plan, self.folder = read_plan(Path(path))
        self.state = {} if state is None else state
        self._runtime, self._keep_loaded = runtime, keep_loaded
        self._for_torch = uses_torch(self.plan)
        self._externals: dict[str, Fields] = {given["tensor"]: given for given in self.plan["externals"]}
        for shard in self.plan["shards"]:
            if not (self.folder / shard["model"]).is_file():
                raise ValueError(f"{self.folder / shard['model']} is missing")
        for external in self._externals.values():
            if external["kind"] in STORED:
                stored_file(self.folder, external, self._for_torch)
        states = [given for given in self._externals.values() if given["kind"] == "state"]
        uses = Counter(state["name"] for state in states)  # Two models may each have a "cache".
        self._state_keys = {s["tensor"]: s["name"] if uses[s["name"]] == 1 else s["tensor"] for s in states}
        self._output_names: dict[str, list[str]] = defaultdict(list)
        for port in self.plan["outputs"]:
            self._output_names[port["tensor"]].append(port["name"])
        self._constants: dict[str, Any] = {}
        self._loaded: dict[str, Shard] = {}
        self._rewind()

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        """One whole run. `inputs` are the externals that the caller gives, in the plan's order."""
        if self._position > 0:
            raise ValueError("a run is under way: call next_run or reset first")
        wanted = [tensor for tensor, external in self._externals.items() if is_given(external)]
        if len(wanted) != len(inputs):
            raise ValueError(f"the plan takes {len(wanted)} inputs, but {len(inputs)} were given")
        for tensor, given in zip(wanted, inputs, strict=True):
            self._bind(tensor, given)
        self.run()
        outputs = self.outputs()
        self.next_run()
        return outputs

    def supply(self, name: str, value: Any) -> None:
        """Gives a value to the first input of this name that has none, or to a tensor such as "t3"."""
        queue = self._awaited.get(name, deque())
        while queue and (queue[0] in self._live or queue[0] in self._dead):
            queue.popleft()
        tensor = queue[0] if queue else name
        if tensor not in self._externals or not is_given(self._externals[tensor]) or tensor in self._dead:
            raise ValueError(f"this run awaits no input called '{name}'")
        self._bind(tensor, value)

    @property
    def upcoming(self) -> Fields | None:
        """The action that runs next, or None at the end of a run."""
        actions: list[Fields] = self.plan["actions"]
        return actions[self._position] if self._position < len(actions) else None

    def run(self, phase: str | None = None, step: int | None = None) -> None:
        """Runs the actions that are left, or as long as they are of this phase and this step."""
        if (phase is not None or step is not None) and not self._is_upcoming(phase, step):
            if not (action := self.upcoming):
                raise ValueError("the run is over: call next_run or reset")
            raise ValueError(f"what comes next is step {action['step']} of the phase '{action['phase']}'")
        while self._is_upcoming(phase, step):
            self._run_action(self.plan["actions"][self._position])

    def get(self, name: str) -> Any:
        """The newest tensor that the plan's outputs, a shard's outputs or the inputs call `name`, or a
        tensor such as "t3". A result that no action reads lives until the next step begins."""
        return self._value(self._named.get(name, name))

    def outputs(self) -> list[Any]:
        return [self._value(port["tensor"]) for port in self.plan["outputs"]]

    def next_run(self) -> None:
        """Goes from the end of a run to the start of the next, with each state at its next value."""
        if self.upcoming:
            raise ValueError("the run is not over: finish it, or call reset")
        keys = self._state_keys.items()
        self.state.update({key: self._value(self._externals[tensor]["next"]) for tensor, key in keys})
        self._rewind()

    def reset(self) -> None:
        """Goes back to the start from anywhere, with each state at its first value."""
        self.state.clear()
        self._rewind()

    def _rewind(self) -> None:
        self._position = 0
        self._live: dict[str, Any] = {}
        self._dead: set[str] = set()
        self._unread: list[str] = []
        self._named: dict[str, str] = {}
        self._awaited: dict[str, deque[str]] = defaultdict(deque)
        for tensor, external in self._externals.items():
            if is_given(external):
                self._awaited[external["name"]].append(tensor)

    def _bind(self, tensor: str, given: Any) -> None:
        external = self._externals[tensor]
        if external["kind"] == "input" and "value" in external and repr(given) != repr(literal(external)):
            raise ValueError(f"the export fixed {external['name']} to {external['value']!r}, not {given!r}")
        self._live[tensor] = given
        self._named[external["name"]] = tensor

    def _value(self, tensor: str) -> Any:
        if tensor not in self._live:
            if tensor in self._dead or tensor not in self._externals:
                raise ValueError(f"'{tensor}' is not alive: it has been released, or not made yet")
            self._live[tensor] = self._first_value(self._externals[tensor])
        return self._live[tensor]

    def _first_value(self, external: Fields) -> Any:
        tensor, kind = external["tensor"], external["kind"]
        if kind == "literal" or (kind == "input" and "value" in external):
            return literal(external)
        if kind not in STORED:
            raise ValueError(f"the {kind} '{external['name']}' ({tensor}) has not been supplied")
        if kind == "state":
            key = self._state_keys[tensor]
            if key not in self.state:
                return read_stored(self.folder, external, self._for_torch)
            kept = self.state[key]
        else:
            if tensor not in self._constants:
                self._constants[tensor] = read_stored(self.folder, external, self._for_torch)
            kept = self._constants[tensor]
        return kept.clone() if hasattr(kept, "clone") else kept  # A torch shard may write to its inputs.

    def _is_upcoming(self, phase: str | None, step: int | None) -> bool:
        action = self.upcoming
        return action is not None and phase in (None, action["phase"]) and step in (None, action["step"])

    def _call(self, action: Fields, inputs: list[Any]) -> Sequence[Any]:
        model = action["model"]
        if self._runtime:
            return self._runtime(inside(self.folder, model), inputs)
        if model not in self._loaded:
            self._unload()
            self._loaded[model] = load_shard(inside(self.folder, model))
        return self._loaded[model](action, inputs)

    def _unload(self) -> None:
        if self._loaded and not self._keep_loaded:
            self._loaded.clear()
            if self._for_torch:
                gc.collect()  # A loaded program refers to itself, so only the collector frees its weights.

    def _release(self, tensors: Sequence[str]) -> None:
        for tensor in tensors:
            self._live.pop(tensor, None)
            self._dead.add(tensor)

    def _run_action(self, action: Fields) -> None:
        inputs = [self._value(port["tensor"]) for port in action["inputs"]]
        before = self.plan["actions"][self._position - 1]
        if not self._is_upcoming(before["phase"], before["step"]):
            self._release(self._unread)
            self._unread.clear()
        results, ports = self._call(action, inputs), action["outputs"]
        if len(results) != len(ports):
            raise ValueError(
                f"{action['model']} gave {len(results)} outputs, but the plan lists {len(ports)}"
            )
        for port, result in zip(ports, results, strict=True):
            tensor = port["tensor"]
            self._live[tensor] = result
            self._named |= dict.fromkeys([port["name"], *self._output_names.get(tensor, ())], tensor)
        made = {port["tensor"] for port in ports}
        self._unread += [tensor for tensor in action["release"] if tensor in made]
        self._release([tensor for tensor in action["release"] if tensor not in made])
        self._position += 1
        if not self.upcoming:
            self._unload()


def run_plan(
    path: Path, inputs: Sequence[Any], runtime: Runtime | None = None, state: dict[str, Any] | None = None
) -> list[Any]:
    """Runs a plan.json, or the one in a folder. Inputs and outputs are flat, in the model's order.

    `state` carries the buffers that the model rewrites: pass one dict, at first empty, to every call.
    Raises ValueError if the plan is damaged, or if the inputs do not fit it.
    """
    return Runner(path, runtime, state)(inputs)


# The command


def run_original(path: Path, inputs: Sequence[Any] | None) -> tuple[Sequence[Any], list[Any]]:
    """The flat inputs, by default the stored examples, and what the unsplit model makes of them."""
    import torch
    from torch.utils._pytree import tree_leaves

    program = torch.export.load(path)
    if inputs is None:
        if program.example_inputs is None:
            raise ValueError(f"{path} stores no example inputs: give some with --inputs")
        inputs = tree_leaves(program.example_inputs)
    inputs = [torch.tensor(x) if isinstance(x, np.ndarray) else x for x in inputs]
    args, kwargs = program.call_spec.in_spec.unflatten(copy.deepcopy(inputs))  # A model may write them.
    with torch.no_grad():
        return inputs, tree_leaves(program.module()(*args, **kwargs))


def assert_close(ours: Any, theirs: Any, rtol: float, atol: float) -> None:
    if isinstance(ours, np.ndarray) or isinstance(theirs, np.ndarray):
        ours, theirs = as_array(ours), as_array(theirs)
        if ours.dtype.kind in "fc" and (rtol or atol):
            np.testing.assert_allclose(ours, theirs, rtol, atol, strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, strict=True)
        return
    import torch

    if not (ours.is_floating_point() or ours.is_complex()):
        rtol = atol = 0
    torch.testing.assert_close(ours, theirs, rtol=rtol, atol=atol, equal_nan=True)


def difference(
    actual: Sequence[Any], expected: Sequence[Any], rtol: float = 0, atol: float = 0
) -> str | None:
    """Says how two lists of outputs differ, if they do. Whole numbers must always be equal."""
    if len(actual) != len(expected):
        return f"there are {len(actual)} outputs in place of {len(expected)}"
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        if hasattr(ours, "shape") and hasattr(theirs, "shape"):
            try:
                assert_close(ours, theirs, rtol, atol)
            except AssertionError as mismatch:
                return f"output {index} differs: {mismatch}"
        elif repr(ours) != repr(theirs):
            return f"output {index} is {ours!r} in place of {theirs!r}"
    return None


def read_inputs(path: Path, for_torch: bool) -> list[Any]:
    if path.suffix == ".npz" or not for_torch:
        return list(np.load(path).values())
    import torch
    from torch.utils._pytree import tree_leaves

    return tree_leaves(torch.load(path, weights_only=True))


def run(plan: Path, original: Path | None, input_file: Path | None) -> int:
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
        inputs, expected = run_original(original, inputs)
        gc.collect()
    elif original:
        if inputs is None:
            raise ValueError(f"{original} stores no example inputs: give some with --inputs")
        expected = LOADERS[suffix](original)({}, inputs)
    seed()
    outputs = runner(inputs or [])
    for index, output in enumerate(outputs):
        is_tensor = hasattr(output, "shape")
        print(f"output {index}:", f"{output.dtype} {list(output.shape)}" if is_tensor else repr(output))
    if not original:
        return 0
    is_converted = any("cpuMaxAbsErrors" in action for action in runner.plan["actions"])
    mismatch = difference(outputs, expected, **(CONVERSION_TOLERANCE if is_converted else {}))
    how = "within rtol {rtol} and atol {atol}".format(**CONVERSION_TOLERANCE) if is_converted else "exactly"
    print(mismatch or f"The shards' outputs equal the original's {how}.")
    return 1 if mismatch else 0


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
    options = parser.parse_args()
    try:
        for module in options.modules:
            importlib.import_module(module)
        return run(options.plan, options.compare, options.inputs)
    except Exception as failure:  # Runtimes raise many kinds, and none may pass for a difference.
        message = f"{parser.prog}: {type(failure).__name__}: {failure}"
        print("".join(c if c.isprintable() or c == "\n" else "?" for c in message), file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
