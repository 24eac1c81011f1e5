"""The C++ executor on ONNX Runtime beside the whole model, through the program in executor/."""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from inputs import BUILD, BY_BUDGET, HERE, ROOT, fxgraph, path
from measure import (
    SCRATCH,
    Case,
    Cells,
    Command,
    Figures,
    Table,
    at_most,
    case,
    duration,
    number,
    run,
    size,
    timed,
    verdict,
)


@cache
def program() -> Path:
    print("building the executor", file=sys.stderr)
    folder = BUILD / "benchmark-executor"
    if not (folder / "build.ninja").exists():
        prefix = run([ROOT / "scripts/onnxruntime-env"]).stdout.strip()
        settings = ["-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=Release"]
        run(["cmake", "-S", HERE / "executor", "-B", folder, *settings])
    run(["cmake", "--build", folder])
    return folder / "measure"


@cache
def ways(name: str) -> dict[str, Figures]:
    model, shards = path(name), SCRATCH / "shards"
    run([fxgraph(), "split", model, BY_BUDGET, "-o", shards])

    def calls(way: str, count: int) -> Command:
        return [program(), way, shards, model, str(count)]

    resident, whole = timed(calls("resident", 6), calls("whole", 6), tries=3, patience=15)
    streamed, lean = timed(calls("streamed", 2), calls("whole-lean", 2), tries=1)
    return {"resident": resident, "whole": whole, "streamed": streamed, "whole-lean": lean}


def memory(name: str, whole: str, limit: float | None) -> Cells:
    ours, theirs = ways(name)["streamed"].peak, ways(name)[whole].peak
    return size(ours), size(theirs), number(ours / theirs), *verdict(at_most(limit, ours / theirs))


def speed(name: str, way: str, limit: float | None) -> Cells:
    (ours,), (theirs,) = ways(name)[way].own_times, ways(name)["whole"].own_times
    return duration(ours), duration(theirs), number(ours / theirs), *verdict(at_most(limit, ours / theirs))


def cases() -> Iterator[Case]:
    model = "llama_135m.onnx"
    yield case("Memory, one shard at a time", model, memory, "whole", 1 / 3)
    yield case("The same, with packing and the arena off for both", model, memory, "whole-lean", None)
    yield case("Time, all shards resident", model, speed, "resident", 1.1)
    yield case("Time, one shard at a time", model, speed, "streamed", None)


TABLES = (
    Table(
        "Running a plan",
        "Shards of 128 MiB, with the C++ executor on ONNX Runtime. A time is the least that one call took.",
        ("Executor", "The whole model", "Ratio", "Target", "Met"),
        cases,
    ),
)
