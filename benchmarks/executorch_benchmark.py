#!/usr/bin/env python3
"""Measures oplist and size beside ExecuTorch's own tools, and prints a Markdown table.

Needs executorch, torchvision, GNU time and 2 GiB of scratch space. A time is the least of several runs.
"""

# mypy: disable-error-code="import-untyped, import-not-found"

import argparse
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import torch
import torchvision
from command_benchmark import MIB, Bench, Command, Row, least_of_each, print_table, seconds
from executorch.devtools import generate_etrecord
from executorch.exir import schema, to_edge
from executorch.exir._serialize._program import PTEFile, serialize_pte_binary


def export_mobilenet(program: Path, record: Path) -> None:
    """The record has an extra graph, since upstream's size tool reads no other."""
    source = torch.export.export(torchvision.models.mobilenet_v2().eval(), (torch.randn(1, 3, 224, 224),))
    lowered = to_edge(source).to_executorch()
    program.write_bytes(lowered.buffer)
    edge = to_edge(source)
    generate_etrecord(record, edge, lowered, extra_recorded_export_modules={"edge": edge})


def write_large_program(path: Path) -> None:
    """256 layers whose weights are enlarged to 8 MiB after the export, which would need many GiB."""
    layers = torch.nn.Sequential(*(torch.nn.Linear(4, 4, bias=False) for _ in range(256)))
    program = to_edge(torch.export.export(layers, (torch.randn(1, 4),))).to_executorch().executorch_program
    for entry in program.execution_plan[0].values:
        if isinstance(entry.val, schema.Tensor) and entry.val.data_buffer_idx > 0:
            entry.val.sizes = [2048, 1024]
    program.constant_buffer[1:] = [schema.Buffer(bytes(8 * MIB))] * 256
    with path.open("wb") as file:
        serialize_pte_binary(PTEFile(program), extract_delegate_segments=True).write_to_file(file)


def speed_row(bench: Bench, name: str, module: str, *flags: str | Path) -> Row:
    arguments: Command = [*flags, "--output_path", bench.scratch / "result"]
    ours, theirs = least_of_each(
        bench.runs,
        lambda: min(seconds([bench.fxgraph, name, *arguments]) for _ in range(10)),
        lambda: seconds([sys.executable, "-m", f"executorch.{module}", *arguments]),
    )
    title = f"`{name}` of MobileNetV2 against `{module.rpartition('.')[2]}`"
    return title, f"{1000 * ours:.1f} ms", f"{theirs:.2f} s", f"{theirs / ours:.0f} times faster"


def rows(bench: Bench) -> Iterable[Row]:
    program, record, large = (bench.scratch / name for name in ("model.pte", "etrecord.bin", "large.pte"))
    export_mobilenet(program, record)
    yield speed_row(bench, "oplist", "codegen.tools.gen_oplist", "--model_file_path", program)
    yield speed_row(
        bench, "size", "devtools.size_analysis_tool.size_analysis_tool", "--etrecord_path", record
    )
    write_large_program(large)
    commands: list[Command] = [
        ["size", large],
        ["oplist", "--model_file_path", large, "-o", bench.scratch / "list"],
    ]
    for command in commands:
        title = f"Peak memory of `{command[0]}` on a program of {large.stat().st_size / MIB:,.0f} MiB"
        yield title, f"{bench.peak_mib([bench.fxgraph, *command]):.1f} MiB", "", ""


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
