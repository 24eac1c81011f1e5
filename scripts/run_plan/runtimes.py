"""Loads a shard with the runtime of its format. A runtime is imported only when it is needed."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .plan_file import Fields

# A loaded shard. It is given an action and the action's inputs, and returns the action's outputs.
Shard = Callable[[Fields, Sequence[Any]], Sequence[Any]]
# A runtime of your own. It calls the shard at a path with the given inputs, and returns its outputs.
Runtime = Callable[[Path, Sequence[Any]], Sequence[Any]]


@contextmanager
def running(path: Path) -> Iterator[None]:
    """Notes the file on a runtime's error, which seldom names it."""
    try:
        yield
    except Exception as failure:
        failure.add_note(f"running {path}")
        raise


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
