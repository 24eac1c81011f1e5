"""Makes one input with torch or ExecuTorch. Its file name says which:  exports.py FILE"""

# mypy: disable-error-code="import-untyped, import-not-found"

import sys
from pathlib import Path
from typing import Any

import torch
import torchvision
from executorch.devtools import generate_etrecord
from executorch.exir import schema, to_edge
from executorch.exir._serialize._program import PTEFile, serialize_pte_binary
from safetensors.torch import save_file


def write_mobilenet(file: Path) -> None:
    source = torch.export.export(torchvision.models.mobilenet_v2().eval(), (torch.randn(1, 3, 224, 224),))
    lowered = to_edge(source).to_executorch()
    if file.suffix == ".pte":
        file.write_bytes(lowered.buffer)
    else:  # The record has an extra graph, since ExecuTorch's size tool reads no other.
        edge = to_edge(source)
        generate_etrecord(file, edge, lowered, extra_recorded_export_modules={"edge": edge})


def write_checkpoint(file: Path, mebibytes: int) -> None:
    names = (f"{'encoder' if i % 3 else 'decoder'}.{i}.weight" for i in range(mebibytes // 4))
    state = {name: torch.ones(1024, 1024) for name in names}
    if file.suffix == ".pth":
        torch.save(state, file)
    else:
        save_file(state, file)


def program_of(*layers: torch.nn.Module) -> Any:
    source = torch.export.export(torch.nn.Sequential(*layers), (torch.randn(1, 4),))
    return to_edge(source).to_executorch().executorch_program


def heavy_program(gibibytes: int) -> Any:
    """Its weights are enlarged to 8 MiB each after the export, which would need many GiB."""
    program = program_of(*(torch.nn.Linear(4, 4, bias=False) for _ in range(128 * gibibytes)))
    for entry in program.execution_plan[0].values:
        if isinstance(entry.val, schema.Tensor) and entry.val.data_buffer_idx > 0:
            entry.val.sizes = [2048, 1024]
    program.constant_buffer[1:] = [schema.Buffer(bytes(8 * 2**20))] * (128 * gibibytes)
    return program


def long_program(nodes: int) -> Any:
    """The calls of two activations, over and over."""
    program = program_of(torch.nn.ReLU(), torch.nn.Sigmoid())
    chain = program.execution_plan[0].chains[0]
    chain.instructions *= nodes // len(chain.instructions)
    return program


def write(file: Path) -> None:
    if file.stem == "mobilenet_v2":
        return write_mobilenet(file)
    if file.stem.endswith("MiB"):
        return write_checkpoint(file, int(file.stem.removesuffix("MiB")))
    if file.stem.endswith("GiB"):
        program = heavy_program(int(file.stem.removesuffix("GiB")))
    else:
        program = long_program(int(file.stem.removesuffix("-nodes")))
    with file.open("wb") as out:
        serialize_pte_binary(PTEFile(program), extract_delegate_segments=True).write_to_file(out)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
