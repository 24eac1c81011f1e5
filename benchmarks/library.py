"""The library in process, through the program in library/, and the cost of compiling it."""

import os
from collections.abc import Iterator
from pathlib import Path

from inputs import BY_BUDGET, IN_TWO, PROGRAM, RECORD, ROOT, built, path, peer
from measure import OUT, Case, Cells, Command, Table, at_most, case, duration, number, timed, verdict

STANDARD_HEADERS = ("vector", "string", "ranges", "algorithm", "span", "variant")
LOADERS = {
    "resnet50.pt2": "torch.export.load",
    "llama_1b.pt2": "torch.export.load",
    "llama_135m.onnx": "onnx.load",
    "text_encoder.tflite": "read_model",
    PROGRAM: "deserialize_pte_binary",
    "tests/fixtures/executorch/external.ptd": "FlatTensorSerializer",
    RECORD: "parse_etrecord",
    "1000MiB.pth": "torch.load",
    "1000MiB.safetensors": "load_file",
    "20000-nodes.json": "json.load",
}


def program() -> Path:
    return built("library_benchmark", "benchmarks/library_benchmark")


def on_file(name: str, job: str, function: str, cut: str = "") -> Cells:
    (ours,) = timed([program(), job, path(name), cut, OUT], tries=5)
    (seconds,) = ours.own_times
    if not function:
        return ours.showing(seconds), "", ""
    theirs = peer(function, name, cut)
    (work,) = theirs.own_times
    return ours.showing(seconds), f"{theirs.showing(work)}, `{function}`", number(work / seconds)


def file_cases() -> Iterator[Case]:
    yield from (case("`load_model`", name, on_file, "load", function) for name, function in LOADERS.items())
    for name in ("resnet50.pt2", "llama_1b.pt2", "llama_135m.onnx", RECORD):
        function = "size_analysis_tool" if name == RECORD else LOADERS[name]
        yield case("Load and `measure_size`", name, on_file, "size", function)
    for name, function, cut in (
        ("llama_135m.pt2", "split_module", BY_BUDGET),
        ("llama_135m.onnx", "Extractor", IN_TWO),
        ("text_encoder.tflite", "write_model", IN_TWO),
    ):
        yield case(f"`split` alone, as `{cut}`", name, on_file, "split", "", cut)
        yield case("Load, `split` and `write_split`", name, on_file, "write", function, cut)


def on_graph(_: str, rival: str, limit: float, job: str, nodes: int, *more: str) -> Cells:
    commands: list[Command] = [[program(), job, str(count), *more] for count in (nodes // 10, nodes)]
    tenth, whole = timed(*commands, tries=1)
    ours, theirs, *alone = whole.own_times
    return (
        whole.showing(ours),
        f"{duration(theirs)}, {rival}",
        number(ours / theirs) + (f" ({number(alone[0] / alone[1])})" if alone else ""),
        f"{number(ours / tenth.own_times[0])}, {number(whole.peak / tenth.peak)}",
        *verdict(at_most(limit, ours / theirs)),
    )


def graph_cases() -> Iterator[Case]:
    for title, job, nodes, limit in (
        ("Five analyzers", "five", 10**6, 1.1),
        ("The ten largest weights of each module", "largest", 500_000, 1.1),
        ("Three queries in one pass", "composed", 500_000, 1.1),
        ("Three queries from the run-time registry", "registered", 500_000, 2),
    ):
        yield case(title, f"chain, {nodes:,} nodes", on_graph, "by hand", limit, job, nodes)
    for shards in ("2", "16", "1000"):
        title, name = f"`ordered`, about {shards} shards", "chain, 1,000,000 nodes"
        yield case(title, name, on_graph, "Boost's `topological_sort`", 3, "ordered", 10**6, shards)
    for shape in ("transformer", "64 experts", "U-Net", "1,000 towers"):
        for shards in ("8", "1000"):
            title, name = f"`best`, about {shards} shards", f"{shape}, 1,000,000 nodes"
            yield case(title, name, on_graph, "`ordered`", 10, "best", 10**6, shape, shards)


def compiling(header: str) -> Cells:
    def unit(*headers: str) -> Command:
        flags = ["-std=c++20", f"-I{ROOT}/single_include", *(f"-include{name}" for name in headers)]
        return [os.environ.get("CXX", "c++"), *flags, "-xc++", "-c", "/dev/null", "-o", OUT / "unit.o"]

    ours, theirs = timed(unit(header), unit(*STANDARD_HEADERS))
    ratio = ours.seconds / theirs.seconds
    return str(ours), str(theirs), number(ratio), *verdict(at_most(2, ratio))


TABLES = (
    Table(
        "The library on files",
        "The first call in a process, against the peer without its imports. Memory includes Python itself. "
        "Most peers read the weights too, which fxgraph's `load_model` does not.",
        ("fxgraph", "Peer", "Times faster"),
        file_cases,
    ),
    Table(
        "The library on generated graphs",
        "Both run in turns in one process, 3 to 30 times; its memory includes the graph. Growth is from a "
        "tenth of the nodes. In brackets: the strategies alone, without the work that `split` does for both.",
        ("fxgraph", "Peer", "Times as long", "Growth of time, memory", "Target", "Met"),
        graph_cases,
    ),
    Table(
        "Compiling",
        f"The single header against {', '.join(f'`{name}`' for name in STANDARD_HEADERS)}.",
        ("fxgraph", "Standard headers", "Times as long", "Target", "Met"),
        lambda: [case("Include it", "fxgraph/fxgraph.hpp", compiling)],
    ),
)
