#!/usr/bin/env python3
"""Measures the C++ executor on ONNX Runtime beside the whole model, and prints a Markdown table.

Needs CMake, GNU time, and what scripts/onnxruntime-env installs. Each way runs in a process of its own.
A time is the least of several runs, and a peak covers loading and two runs.
"""

import argparse
import functools
import tempfile
from collections.abc import Iterable
from pathlib import Path

from command_benchmark import Bench, Command, Row, least_of_each, print_table, run

HERE = Path(__file__).resolve().parent


def build(folder: Path) -> Path:
    prefix = run([HERE.parent / "scripts/onnxruntime-env"]).strip()
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=Release"]
    run(["cmake", "-S", HERE / "executor", "-B", folder, *settings])
    run(["cmake", "--build", folder])
    return folder / "measure"


def rows(bench: Bench, model: Path, budget: str, threads: int) -> Iterable[Row]:
    measure, shards = build(bench.scratch / "build"), bench.empty_folder()
    run(bench.split(model, "--budget", budget, "-o", shards))

    def command(way: str, runs: int) -> Command:
        return [measure, way, shards, model, str(runs), str(threads)]

    def seconds(way: str, runs: int = 6) -> float:
        return float(run(command(way, runs)))

    ours = bench.peak_mib(command("streamed", 2))
    for way, settings in (("whole", "its defaults"), ("whole-lean", "the shards' settings")):
        theirs = bench.peak_mib(command(way, 2))
        title = f"Peak memory, one {budget} shard at a time, against ONNX Runtime with {settings}"
        yield f"{title}, {model.stem}", f"{ours:.0f} MiB", f"{theirs:.0f} MiB", f"{ours / theirs:.2f}"
    resident, whole = least_of_each(
        bench.runs, *(functools.partial(seconds, w) for w in ("resident", "whole"))
    )
    for way, time in (("all shards resident", resident), ("one shard at a time", seconds("streamed", 2))):
        title = f"A run with {way}, against the loaded model, {model.stem}"
        yield title, f"{time * 1000:.0f} ms", f"{whole * 1000:.0f} ms", f"{time / whole:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fxgraph", type=Path, help="the command")
    parser.add_argument("model", type=Path, metavar="MODEL.onnx", help="with inputs of fixed shapes")
    parser.add_argument("--budget", default="128MiB")
    parser.add_argument("--threads", type=int, default=0, help="default: one for each core")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.fxgraph.resolve(), Path(scratch), options.runs)
        header = ("Benchmark", "Executor", "Whole model", "Ratio")
        print_table(header, rows(bench, options.model, options.budget, options.threads))


if __name__ == "__main__":
    main()
