#!/usr/bin/env python3
"""Times `fxgraph compose` beside a process that makes the same shards with torch's `split_module`."""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from command_benchmark import Bench, least_of_each, print_table, run, seconds


def split_with_torch(model: Path, plan: dict[str, Any], folder: Path) -> None:
    """Cuts where the plan does, and saves each part with its weights inside."""
    import torch
    from torch.fx.passes.split_module import split_module

    program = torch.export.load(model)
    whole = program.module(check_guards=False)
    shard_of: dict[str, int] = {}
    for index, shard in enumerate(plan["shards"]):
        shard_of = dict.fromkeys(shard["nodes"], index) | shard_of
    placed: dict[Any, int] = {}
    for node in whole.graph.nodes:  # The plan lists no getitem, and may run a constant part late.
        placed[node] = max([shard_of.get(node.name, 0), *(placed[each] for each in node.all_input_nodes)])
    parent = split_module(whole, whole, placed.__getitem__, keep_original_order=True)

    class Saver(torch.fx.Interpreter):
        def call_module(self, target: Any, args: Any, kwargs: Any) -> Any:
            part = self.fetch_attr(target)
            weights = {i: given for i, given in enumerate(args) if isinstance(given, torch.nn.Parameter)}

            class Bound(torch.nn.Module):
                def __init__(self) -> None:
                    super().__init__()
                    self.part, self.weights = part, torch.nn.ParameterList(weights.values())

                def forward(self, *inputs: Any) -> Any:
                    held, given = iter(self.weights), iter(inputs)
                    return self.part(*(next(held if i in weights else given) for i in range(len(args))))

            inputs = tuple(given for i, given in enumerate(args) if i not in weights)
            torch.export.save(torch.export.export(Bound(), inputs), folder / f"{target}.pt2")
            return part(*args)

    with torch.no_grad():
        Saver(parent).run(*program.example_inputs[0])


def pipeline_for(bench: Bench, model: Path, budget: str) -> Path:
    """One that calls the model eight times."""
    alone = bench.plan(model)
    names = [given["name"] for given in alone["externals"]]
    call = {
        "call": "model",
        "repeat": 8,
        "inputs": names,
        "outputs": ["y", *[None] * len(alone["outputs"][1:])],
    }
    pipeline = {
        "budget": budget,
        "models": {"model": str(model.resolve())},
        "inputs": {name: {} for name in names},
        "steps": [call],
        "outputs": ["y"],
    }
    (bench.scratch / "pipeline.json").write_text(json.dumps(pipeline))
    return bench.scratch / "pipeline.json"


def main() -> None:
    if sys.argv[1:2] == ["--peer"]:
        model, plan, folder = map(Path, sys.argv[2:])
        return split_with_torch(model, json.loads(plan.read_text()), folder)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fxgraph", type=Path, help="the command, from a release build")
    parser.add_argument("model", type=Path, metavar="MODEL.pt2")
    parser.add_argument("--budget", default="128MiB")
    parser.add_argument("--runs", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.fxgraph.resolve(), Path(scratch), options.runs)
        compose: list[str | Path] = [
            bench.fxgraph,
            "compose",
            pipeline_for(bench, options.model, options.budget),
        ]
        plan = bench.scratch / "plan.json"
        plan.write_text(run([*compose, "--json"]))
        ours, theirs = least_of_each(
            options.runs,
            lambda: seconds([*compose, "-o", bench.empty_folder()]),
            lambda: seconds([sys.executable, __file__, "--peer", options.model, plan, bench.empty_folder()]),
        )
    title = f"`compose -o` against `split_module`, {options.model.stem}"
    row = (title, f"{ours:.2f} s", f"{theirs:.1f} s", f"{theirs / ours:.0f} times faster")
    print_table(("Benchmark", "fxgraph", "Baseline", "Ratio"), [row])


if __name__ == "__main__":
    main()
