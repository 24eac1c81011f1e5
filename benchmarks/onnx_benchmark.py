#!/usr/bin/env python3
"""Measures the fxgraph command on an ONNX file beside the onnx package, and prints a Markdown table.

Needs onnx and GNU time. A time is the least of several runs.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from command_benchmark import Bench, Command, Row, least_of_each, print_table, seconds

LOAD = "import sys, onnx; onnx.load(sys.argv[1])"

# What onnx.utils.extract_model does, but loading the model once for all shards. It is given the
# names at the cuts, which its users must find by hand.
EXTRACT = """
import json, sys, onnx, onnx.utils
extractor = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(onnx.load(sys.argv[1])))
for action in json.load(open(sys.argv[2]))["actions"]:
    inputs, outputs = ([port["name"] for port in action[side]] for side in ("inputs", "outputs"))
    onnx.save(extractor.extract_model(inputs, outputs), sys.argv[3] + "/" + action["model"])
"""


def rows(bench: Bench, model: Path) -> Iterable[Row]:
    plan = bench.scratch / "plan.json"
    plan.write_text(json.dumps(bench.plan(model, "--shards=2")))

    def size() -> Command:
        return [bench.fxgraph, "size", model]

    def load() -> Command:
        return [sys.executable, "-c", LOAD, model]

    def split() -> Command:
        return bench.split(model, "--shards=2", "-o", bench.empty_folder())

    def extract() -> Command:
        return [sys.executable, "-c", EXTRACT, model, plan, bench.empty_folder()]

    def compare(title: str, ours: Callable[[], Command], theirs: Callable[[], Command]) -> Iterable[Row]:
        fast, slow = least_of_each(bench.runs, lambda: seconds(ours()), lambda: seconds(theirs()))
        yield title, f"{fast * 1000:.0f} ms", f"{slow:.2f} s", f"{slow / fast:.0f} times faster"
        low, high = bench.peak_mib(ours()), bench.peak_mib(theirs())
        yield f"Peak memory of {title}", f"{low:.1f} MiB", f"{high:.0f} MiB", f"{high / low:.0f} times less"

    yield from compare(f"`size` against `onnx.load`, {model.stem}", size, load)
    yield from compare(f"`split -o` in two against `onnx.utils.Extractor`, {model.stem}", split, extract)
    yield bench.writing_row(model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fxgraph", type=Path, help="the command, from a release build")
    parser.add_argument("model", type=Path, metavar="MODEL.onnx")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.fxgraph.resolve(), Path(scratch), options.runs)
        print_table(("Benchmark", "fxgraph", "Baseline", "Ratio"), rows(bench, options.model))


if __name__ == "__main__":
    main()
