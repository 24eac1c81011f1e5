#!/usr/bin/env python3
"""The converter for `fxgraph split --convert` and `fxgraph compose --convert`: .pt2 shards to TFLite.

It converts one shard, runs both forms and saves their outputs; fxgraph then compares them.
Needs litert-torch. torch unpickles parts of a .pt2 file, so convert only files that you trust.
"""

import argparse
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch


class Plain(torch.nn.Module):
    """A shard as TFLite needs it: it writes to no input, and takes and gives no empty tensor."""

    def __init__(self, shard: torch.nn.Module, examples: Sequence[torch.Tensor]) -> None:
        super().__init__()
        self.shard = shard
        self.types = [(tensor.shape, tensor.dtype) for tensor in examples]

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        given = iter(inputs)
        every = [
            next(given).clone() if all(shape) else torch.zeros(shape, dtype=dtype)
            for shape, dtype in self.types
        ]
        return tuple(tensor for tensor in self.shard(*every) if tensor.numel())


def read_tensor(port: dict[str, Any]) -> torch.Tensor:
    return torch.from_numpy(np.fromfile(port["path"], dtype=port["dtype"]).reshape(port["shape"]))


def convert(shard: Plain, inputs: Sequence[torch.Tensor], target: Path) -> None:
    import litert_torch  # type: ignore[import-not-found]

    shard.training = False  # A loaded program refuses eval().
    litert_torch.convert(shard, tuple(inputs), enable_x64=True).export(str(target))


def in_natural_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: int(re.split(r"\D", name)[-1] or 0))


def run_converted(target: Path, inputs: Sequence[torch.Tensor]) -> list[Any]:
    from ai_edge_litert.interpreter import Interpreter

    interpreter: Any = Interpreter(str(target))  # type: ignore[no-untyped-call]
    runner = interpreter.get_signature_runner()
    names = in_natural_order(runner.get_input_details())
    outputs = runner(**{name: tensor.numpy() for name, tensor in zip(names, inputs, strict=True)})
    return [outputs[name] for name in in_natural_order(outputs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", type=Path, help="the JSON file that fxgraph wrote")
    job = json.loads(parser.parse_args().job.read_text(encoding="utf-8"))
    examples = [read_tensor(port) for port in job["inputs"]]
    shard, target = Plain(torch.export.load(job["source"]).module(), examples), Path(job["target"])
    inputs = [tensor for tensor in examples if tensor.numel()]
    outputs = [port for port in job["outputs"] if all(port["shape"])]
    with torch.no_grad():
        expected = shard(*inputs)
    if not target.exists():
        convert(shard, inputs, target)
    for port, wanted, given in zip(outputs, expected, run_converted(target, inputs), strict=True):
        wanted.detach().numpy().tofile(port["expected"])
        given.tofile(port["actual"])


if __name__ == "__main__":
    main()
