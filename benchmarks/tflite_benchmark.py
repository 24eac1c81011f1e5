#!/usr/bin/env python3
"""Measures the fxgraph command on a TFLite file, beside LiteRT's own Python tools, as a Markdown table.

Needs ai-edge-litert and GNU time. A time is the least of several runs.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from command_benchmark import Bench, Command, Row, least_of_each, print_table, seconds

# LiteRT has no splitter. Any that is built on its tools must at least read the model and write it again.
READ = "import sys; from ai_edge_litert.tools import flatbuffer_utils as f; model = f.read_model(sys.argv[1])"
REWRITE = READ + "; f.write_model(model, sys.argv[2])"


def rows(bench: Bench, model: Path) -> Iterable[Row]:
    def size() -> Command:
        return [bench.fxgraph, "size", model]

    def read() -> Command:
        return [sys.executable, "-c", READ, model]

    def split() -> Command:
        return bench.split(model, "--shards=2", "-o", bench.empty_folder())

    def rewrite() -> Command:
        return [sys.executable, "-c", REWRITE, model, bench.empty_folder() / model.name]

    for title, *pair in (
        (f"`size` against `read_model`, {model.stem}", size, read),
        (f"Two shards against `read_model` and `write_model`, {model.stem}", split, rewrite),
    ):
        ours, theirs = least_of_each(bench.runs, *(partial(lambda make: seconds(make()), m) for m in pair))
        yield title, f"{ours * 1000:.0f} ms", f"{theirs * 1000:.0f} ms", f"{theirs / ours:.1f} times faster"
        ours, theirs = (bench.peak_mib(make()) for make in pair)
        yield "Its peak memory", f"{ours:.1f} MiB", f"{theirs:.0f} MiB", f"{theirs / ours:.1f} times less"
    yield bench.writing_row(model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fxgraph", type=Path, help="the command, from a release build")
    parser.add_argument("model", type=Path, metavar="MODEL.tflite")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.fxgraph.resolve(), Path(scratch), options.runs)
        print_table(("Benchmark", "fxgraph", "Baseline", "Ratio"), rows(bench, options.model))


if __name__ == "__main__":
    main()
