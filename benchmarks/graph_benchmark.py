#!/usr/bin/env python3
"""Measures graph beside ExecuTorch's FXOperatorGraph, and on long chains. Prints a Markdown table.

Needs executorch, torchvision and GNU time. A time is the least of several runs.
"""

# mypy: disable-error-code="import-untyped, import-not-found"

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import torch
import torchvision
from command_benchmark import Bench, Command, Row, least_of_each, print_table, run, seconds
from executorch.devtools import generate_etrecord
from executorch.exir import to_edge

# Prints the seconds that it takes once its imports are done.
REFERENCE = """
import sys, time
from executorch.devtools import parse_etrecord
from executorch.devtools.debug_format.et_schema import FXOperatorGraph
start = time.perf_counter()
FXOperatorGraph.gen_operator_graph(parse_etrecord(sys.argv[1]).edge_dialect_program.graph_module)
print(time.perf_counter() - start)
"""


def export_record(path: Path) -> None:
    source = torch.export.export(torchvision.models.mobilenet_v2().eval(), (torch.randn(1, 3, 224, 224),))
    generate_etrecord(path, to_edge(source), to_edge(source).to_executorch())


def write_chain(path: Path, count: int) -> None:
    values: list[dict[str, object]] = [{"name": f"t{i}", "bytes": 4} for i in range(count + 1)]
    values[0]["kind"] = "input"
    nodes = [
        {"name": f"n{i}", "module": f"m{100 * i // count}", "inputs": [f"t{i}"], "outputs": [f"t{i + 1}"]}
        for i in range(count)
    ]
    path.write_text(json.dumps({"fxgraph": 1, "values": values, "nodes": nodes, "outputs": [f"t{count}"]}))


def record_rows(bench: Bench) -> Iterable[Row]:
    record = bench.scratch / "etrecord.bin"
    export_record(record)
    after_imports: list[float] = []

    def reference() -> float:
        start = time.perf_counter()
        after_imports.append(float(run([sys.executable, "-c", REFERENCE, record]).split()[-1]))
        return time.perf_counter() - start

    ours, whole = least_of_each(
        bench.runs, lambda: min(seconds([bench.fxgraph, "graph", record]) for _ in range(10)), reference
    )
    for title, theirs in (
        ("`graph` of MobileNetV2's ETRecord against `FXOperatorGraph`", whole),
        ("The same, not counting Python's start and imports", min(after_imports)),
    ):
        yield title, f"{1000 * ours:.1f} ms", f"{theirs:.2f} s", f"{theirs / ours:.0f} times faster"


def chain_row(bench: Bench, form: str, short: Path, long: Path) -> Row:
    def command(model: Path) -> Command:
        return [bench.fxgraph, "graph", model, "--format", form, "-o", "/dev/null"]

    tenth, whole = least_of_each(bench.runs, lambda: seconds(command(short)), lambda: seconds(command(long)))
    figures = f"{whole:.2f} s, {bench.peak_mib(command(long)):.0f} MiB"
    return (
        f"`{form}` of 200,000 nodes against 20,000",
        figures,
        f"{tenth:.3f} s",
        f"{whole / tenth:.1f} times",
    )


def rows(bench: Bench) -> Iterable[Row]:
    yield from record_rows(bench)
    short, long = bench.scratch / "short.json", bench.scratch / "long.json"
    write_chain(short, 20_000)
    write_chain(long, 200_000)
    for form in ("json", "dot", "graphml", "model-explorer"):
        yield chain_row(bench, form, short, long)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fxgraph", type=Path, help="the command, from a release build")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.fxgraph.resolve(), Path(scratch), options.runs)
        print_table(("Benchmark", "fxgraph", "Baseline", "Ratio"), rows(bench))


if __name__ == "__main__":
    main()
