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


class Unchanging(torch.nn.Module):
    """A shard may write to its inputs, as it does to a state, but a TFLite graph may not."""

    def __init__(self, shard: torch.nn.Module) -> None:
        super().__init__()
        self.shard = shard

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(self.shard(*(tensor.clone() for tensor in inputs)))


def read_tensor(port: dict[str, Any]) -> torch.Tensor:
    return torch.from_numpy(np.fromfile(port["path"], dtype=port["dtype"]).reshape(port["shape"]))


def convert(shard: Unchanging, inputs: Sequence[torch.Tensor], target: Path) -> None:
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
    shard, target = Unchanging(torch.export.load(job["source"]).module()), Path(job["target"])
    inputs = [read_tensor(port) for port in job["inputs"]]
    with torch.no_grad():
        expected = shard(*inputs)
    if not target.exists():
        convert(shard, inputs, target)
    for port, wanted, given in zip(job["outputs"], expected, run_converted(target, inputs), strict=True):
        wanted.detach().numpy().tofile(port["expected"])
        given.tofile(port["actual"])


if __name__ == "__main__":
    main()
