"""The command: beside its peers, on small and large files, at ten times the size, and beside `cp`."""

import json
from collections.abc import Iterator

from inputs import BY_BUDGET, IN_TWO, LARGE_PROGRAM, PROGRAM, RECORD, command_for, path, peer
from measure import OUT, Case, Cells, Figures, Table, Target, at_most, case, duration, number, timed, verdict

OPLIST, BITS = "oplist -o FILE", "bits --encoder=encoder --json"
JOBS = (
    "size",
    "diff",
    "ops",
    "split --shards=8",
    f"split {IN_TWO} -o DIR",
    f"compose {IN_TWO}",
    "bits",
    "analyze",
    "cuts",
    *(f"graph --format={form} -o FILE" for form in ("json", "dot", "graphml", "model-explorer")),
    "report --shards=8 -o FILE",
)


def lean(ours: Figures, is_required: bool) -> Target | None:
    return Target("at most 64 MB", ours.peak <= 64e6) if is_required else None


def beside_peer(name: str, job: str, function: str, factor: int = 0, is_lean: bool = False) -> Cells:
    (ours,) = timed(command_for(job, name))
    theirs = peer(function, name, next((word for word in job.split() if word in (IN_TWO, BY_BUDGET)), ""))
    if job == BITS and json.loads(ours.output)["model"] != json.loads(theirs.output)["model"]:
        raise ValueError("the counts of bits differ")
    ratio, work = theirs.seconds / ours.seconds, theirs.own_times[0]
    fast = Target(f"{factor} times", ratio >= factor) if factor else None
    return (
        str(ours),
        f"{theirs}, `{function}`",
        number(ratio),
        f"{duration(work)}: {number(work / ours.seconds)}",
        *verdict(fast, lean(ours, is_lean)),
    )


def peer_cases() -> Iterator[Case]:
    for job, name, function, factor, is_lean in (
        ("size", "resnet50.pt2", "torch.export.load", 100, False),
        ("size", "llama_1b.pt2", "torch.export.load", 100, True),
        ("size", "llama_135m.onnx", "onnx.load", 50, True),
        ("size", "text_encoder.tflite", "read_model", 0, False),
        ("size --etrecord_path --output_path FILE", RECORD, "size_analysis_tool", 100, False),
        (OPLIST, PROGRAM, "gen_oplist", 50, False),
        (BITS, "1000MiB.pth", "sc2bench", 100, True),
        (BITS, "1000MiB.safetensors", "sc2bench", 100, True),
        ("graph", RECORD, "FXOperatorGraph", 100, False),
        (f"split {IN_TWO} -o DIR", "llama_135m.onnx", "Extractor", 20, True),
        (f"split {IN_TWO} -o DIR", "text_encoder.tflite", "write_model", 0, False),
        (f"compose {BY_BUDGET} -o DIR", "llama_135m.pt2", "split_module", 20, False),
    ):
        yield case(f"`{job}`", name, beside_peer, job, function, factor, is_lean)


def small_and_large(names: str, job: str, is_lean: bool = False) -> Cells:
    (small,), (large,) = (timed(command_for(job, name), tries=3) for name in names.split(", "))
    return str(small), str(large), *verdict(lean(large, is_lean))


def size_cases() -> Iterator[Case]:
    for job in JOBS:
        is_lean = job == "size" or job.endswith("-o DIR")
        yield case(f"`{job}`", "mobilenet_v2.pt2, llama_1b.pt2", small_and_large, job, is_lean)
    for job in ("size", OPLIST):
        yield case(f"`{job}`", f"{PROGRAM}, {LARGE_PROGRAM}", small_and_large, job, True)
    for suffix in ("onnx", "tflite"):
        large = "llama_135m" if suffix == "onnx" else "text_encoder"
        yield case("`size`", f"mobilenet_v2.{suffix}, {large}.{suffix}", small_and_large, "size")


def growth(kind: str, job: str) -> Cells:
    suffix = "pte" if job == OPLIST else "json"
    usual, tenfold = timed(*(command_for(job, f"{n}-nodes.{suffix}") for n in (20_000, 200_000)), tries=2)
    return (
        str(usual),
        str(tenfold),
        number(tenfold.seconds / usual.seconds),
        number(tenfold.peak / usual.peak),
    )


def growth_cases() -> Iterator[Case]:
    yield from (case(f"`{job}`", "graph JSON", growth, job) for job in JOBS)
    yield case(f"`{OPLIST}`", ".pte", growth, OPLIST)


def beside_cp(name: str, job: str, limit: float | None, is_lean: bool) -> Cells:
    both = timed(command_for(job, name), ["cp", path(name), OUT], tries=5, patience=10, flush=True)
    ours, theirs = (each.seconds / each.written * 2**30 for each in both)
    targets = verdict(at_most(limit, ours / theirs), lean(both[0], is_lean))
    return f"{both[0]}, {ours:.2f} s/GiB", f"{theirs:.2f} s/GiB", number(ours / theirs), *targets


def writing_cases() -> Iterator[Case]:
    for job, name, limit, is_lean in (
        ("split -o DIR", "llama_1b.pt2", 1.3, True),
        ("split -o DIR", "text_encoder.tflite", 1.3, False),
        ("split -o DIR", "llama_135m.onnx", 1.3, True),
        ("split --effort=0 -o DIR", "llama_135m.onnx", None, False),
    ):
        yield case(f"`{job}`", name, beside_cp, job, limit, is_lean)


TABLES = (
    Table(
        "The command and its peers",
        "Each is timed as a whole process. The peer's time without imports is from the same run, and leaves "
        "out Python's start and exit too. `compose` calls the model eight times.",
        ("fxgraph", "Peer", "Times faster", "Without imports: times faster", "Target", "Met"),
        peer_cases,
    ),
    Table(
        "Small and large files",
        "`diff` compares a file with itself.",
        ("Small", "Large", "Target", "Met"),
        size_cases,
    ),
    Table(
        "Ten times the size",
        "Generated chains. In graph JSON each node has a weight of its own; the `.pte` repeats two calls.",
        ("20,000 nodes", "200,000 nodes", "Growth of time", "Growth of memory"),
        growth_cases,
    ),
    Table(
        "Writing shards",
        "The whole command, planning included, against `cp`. Both are flushed to disk. Tries last 10 s.",
        ("fxgraph", "`cp`", "Times as long", "Target", "Met"),
        writing_cases,
    ),
)
