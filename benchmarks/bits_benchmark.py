#!/usr/bin/env python3
"""Measures `fxgraph bits` beside loading the checkpoint and calling sc2bench, as a Markdown table.

Needs torch, safetensors, sc2bench and GNU time. The checkpoints are made here, and are in the page
cache for both. A time is the least of several runs.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import torch
from command_benchmark import Bench, Command, Row, least_of_each, print_table, run, seconds
from safetensors.torch import save_file

BASELINE = """
import json, sys, time, types, torch
from safetensors.torch import load_file
from sc2bench.analysis import analyze_model_size
start = time.perf_counter()
state = (torch.load if sys.argv[1].endswith(".pth") else load_file)(sys.argv[1])
bits = analyze_model_size(types.SimpleNamespace(state_dict=lambda: state), ["encoder"])
print(json.dumps({"seconds": time.perf_counter() - start, "model": int(bits["model"])}))
"""


def save_checkpoint(path: Path, mebibytes: int) -> None:
    names = (f"{'encoder' if i % 3 else 'decoder'}.{i}.weight" for i in range(mebibytes // 4))
    state = {name: torch.ones(1024, 1024) for name in names}
    if path.suffix == ".pth":
        torch.save(state, path)
    else:
        save_file(state, path)


def row_for(bench: Bench, path: Path) -> Row:
    ours: Command = [bench.fxgraph, "bits", path, "--encoder", "encoder", "--json"]
    theirs: Command = [sys.executable, "-c", BASELINE, path]
    if json.loads(run(ours))["model"] != json.loads(run(theirs))["model"]:
        sys.exit(f"the figures for {path.name} differ")
    fast, slow, imported = least_of_each(
        bench.runs, lambda: seconds(ours), lambda: seconds(theirs), lambda: json.loads(run(theirs))["seconds"]
    )
    return (
        path.name,
        f"{fast * 1000:.1f} ms, {bench.peak_mib(ours):.1f} MiB",
        f"{slow:.2f} s, {bench.peak_mib(theirs):.0f} MiB",
        f"{slow / fast:.0f}",
        f"{imported / fast:.1f}",
    )


def rows(bench: Bench, sizes: Iterable[int]) -> Iterable[Row]:
    for mebibytes in sizes:
        for suffix in (".pth", ".safetensors"):
            path = bench.scratch / f"{mebibytes}MiB{suffix}"
            save_checkpoint(path, mebibytes)
            yield row_for(bench, path)
            path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fxgraph", type=Path, help="the command, from a release build")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 2000], metavar="MIB")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.fxgraph.resolve(), Path(scratch), options.runs)
        header = ("Checkpoint", "`fxgraph bits`", "sc2bench", "Times faster", "Not counting Python's imports")
        print_table(header, rows(bench, options.sizes))


if __name__ == "__main__":
    main()
