#!/usr/bin/env python3
"""Measures the fxgraph command, each figure beside its baseline, and prints Markdown tables.

Needs torch, GNU time and a C++ compiler. A time is the least of several runs.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SINGLE_INCLUDE = Path(__file__).resolve().parent.parent / "single_include"
STANDARD_HEADERS = ("vector", "string", "ranges", "algorithm", "span", "variant")
STRATEGIES = ("greedy", "ordered", "best")
MIB = 2**20

Command = Sequence[str | Path]
Row = Sequence[str]


def run(command: Command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def torch_load(model: Path) -> Command:
    return [sys.executable, "-c", "import sys, torch; torch.export.load(sys.argv[1])", model]


def print_table(header: Row, rows: Iterable[Row]) -> None:
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
    print()


def least_of_each(runs: int, *measures: Callable[[], float]) -> list[float]:
    """Takes turns, so that a busy moment harms every measure alike."""
    rounds = [[measure() for measure in measures] for _ in range(runs)]
    return [min(samples) for samples in zip(*rounds, strict=True)]


def seconds(command: Command) -> float:
    start = time.perf_counter()
    run(command)
    return time.perf_counter() - start


@dataclass
class Bench:
    fxgraph: Path
    scratch: Path
    runs: int

    def empty_folder(self) -> Path:
        folder = self.scratch / "out"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return folder

    def split(self, model: Path, *options: str | Path) -> Command:
        return [self.fxgraph, "split", model, *options]

    def plan(self, model: Path, *options: str) -> Any:
        return json.loads(run(self.split(model, "--json", *options)))

    def peak_mib(self, command: Command) -> float:
        # Linux starts a child's peak at its parent's size, so a small parent must do the measuring.
        run(["time", "--format=%M", "--output", self.scratch / "peak", *command])
        return int((self.scratch / "peak").read_text()) / 1024

    def seconds_per_gib(self, command_for: Callable[[Path], Command]) -> float:
        """The time to write files into an empty folder and flush them, by the bytes written."""
        folder = self.empty_folder()
        os.sync()
        start = time.perf_counter()
        run(command_for(folder))
        run(["sync", folder, *folder.iterdir()])
        elapsed = time.perf_counter() - start
        return elapsed / sum(file.stat().st_size for file in folder.iterdir()) * 1024 * MIB

    def size_row(self, model: Path) -> Row:
        ours, theirs = least_of_each(
            self.runs, lambda: seconds([self.fxgraph, "size", model]), lambda: seconds(torch_load(model))
        )
        title = f"`size` against `torch.export.load`, {model.stem}"
        return title, f"{ours * 1000:.1f} ms", f"{theirs:.2f} s", f"{theirs / ours:.0f} times faster"

    def memory_rows(self, model: Path) -> Iterable[Row]:
        theirs = self.peak_mib(torch_load(model))
        commands: dict[str, Command] = {
            "size": [self.fxgraph, "size", model],
            "split -o": self.split(model, "-o", self.empty_folder()),
        }
        for name, command in commands.items():
            ours = self.peak_mib(command)
            title = f"Peak memory of `{name}` against `torch.export.load`, {model.stem}"
            yield title, f"{ours:.1f} MiB", f"{theirs:.0f} MiB", f"{theirs / ours:.0f} times less"

    def writing_row(self, model: Path) -> Row:
        ours, theirs = least_of_each(
            self.runs,
            lambda: self.seconds_per_gib(lambda folder: self.split(model, "-o", folder)),
            lambda: self.seconds_per_gib(lambda folder: ["cp", model, folder]),
        )
        title = f"Writing shards against `cp`, both flushed, {model.stem}"
        return title, f"{ours:.2f} s/GiB", f"{theirs:.2f} s/GiB", f"{ours / theirs:.2f} times as long"

    def compile_seconds(self, headers: Sequence[str]) -> float:
        source = self.scratch / "unit.cpp"
        source.write_text("".join(f"#include <{header}>\n" for header in headers))
        compiler = os.environ.get("CXX", "c++")
        return seconds([compiler, "-std=c++20", "-I", SINGLE_INCLUDE, "-c", source, "-o", f"{source}.o"])

    def compile_row(self) -> Row:
        ours, theirs = least_of_each(
            self.runs,
            lambda: self.compile_seconds(["fxgraph/fxgraph.hpp"]),
            lambda: self.compile_seconds(STANDARD_HEADERS),
        )
        title = "Compiling the single header against six standard ones"
        return title, f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f} times as long"

    def speed_rows(self, models: Sequence[Path]) -> Iterable[Row]:
        yield from map(self.size_row, models)
        largest = max(models, key=lambda model: model.stat().st_size)
        yield from self.memory_rows(largest)
        yield self.writing_row(largest)
        yield self.compile_row()

    def strategy_rows(self, models: Sequence[Path]) -> Iterable[Row]:
        """Budgets are a half, a quarter and an eighth of a model, but hold its largest weight."""
        for model in models:
            size = json.loads(run([self.fxgraph, "size", model, "--json"]))
            total = size["overview"]["total_tensor_data_size"]
            least = 1.05 * max(tensor["stored_bytes"] for tensor in size["tensor_data"])
            for budget in sorted({math.ceil(max(total / parts, least) / MIB) for parts in (2, 4, 8)}):
                plans = (self.plan(model, f"--budget={budget}MiB", f"--strategy={s}") for s in STRATEGIES)
                costs = [f"{len(plan['shards'])}, {plan['traffic_bytes'] / 1024:,.0f} KiB" for plan in plans]
                yield model.stem, f"{budget} MiB", *costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fxgraph", type=Path, help="the command, from a release build")
    parser.add_argument("models", type=Path, nargs="+", metavar="MODEL.pt2")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=("speed", "strategies"), help="print just one of the tables")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.fxgraph.resolve(), Path(scratch), options.runs)
        if options.only != "strategies":
            print_table(("Benchmark", "fxgraph", "Baseline", "Ratio"), bench.speed_rows(options.models))
        if options.only != "speed":
            header = ("Model", "Budget", *(f"`{name}`: shards, traffic" for name in STRATEGIES))
            print_table(header, bench.strategy_rows(options.models))


if __name__ == "__main__":
    main()
