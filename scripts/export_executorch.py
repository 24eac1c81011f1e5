#!/usr/bin/env python3
"""Exports the small ExecuTorch programs of tests/fixtures/executorch, with seeded random weights."""

# mypy: disable-error-code="import-untyped, import-not-found"

import argparse
import copy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from executorch.devtools import BundledProgram
from executorch.devtools.bundled_program import config, serialize
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.pass_base import ExportPass
from executorch.exir.passes.external_constants_pass import delegate_external_constants_pass_unlifted
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from executorch.exir.passes.remove_mixed_type_operators import RemoveMixedTypeOperators
from torch import Tensor, nn
from torch.export import Dim, ExportedProgram, export
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "fixtures" / "executorch"


class Stack(nn.Module):
    """XNNPACK takes both layers, and leaves the sum between them to a portable kernel."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(8, 16), nn.ReLU())
        self.head = nn.Linear(16, 4)

    def forward(self, x: Tensor) -> Any:
        return self.head(self.encoder(x).cumsum(1))


class Branches(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.randn(4))

    def forward(self, x: Tensor) -> Any:
        chosen = torch.cond(x.sum() > 0, lambda y: y.sin() * self.scale, lambda y: y.cos(), (x,))
        for_each_row: Any = torch._higher_order_ops.map
        return for_each_row(lambda row: row.tanh(), chosen) + 1


class Counter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.total = nn.Buffer(torch.ones(64))

    def forward(self, x: Tensor) -> Tensor:
        self.total.add_(x.sin().cos().tanh().exp())
        return self.total * x


class Mixed(nn.Module):
    def forward(self, counts: Tensor, x: Tensor) -> Tensor:
        return torch.cat([counts, x])


class Flatten(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return (x * x).reshape(x.shape[0] * 2, 2).sin()


@dataclass
class Exported:
    sources: dict[str, ExportedProgram]
    manager: Any


def traced(module: nn.Module, *inputs: Tensor, **options: Any) -> ExportedProgram:
    program = export(module, inputs, **options)
    for graph_module in program.graph_module.modules():
        for node in graph_module.graph.nodes:
            node.meta.pop("stack_trace", None)  # It holds the paths of this machine.
    return program


def lower(
    sources: dict[str, ExportedProgram],
    xnnpack: bool = False,
    record: bool = False,
    **options: Any,
) -> Exported:
    edge = to_edge_transform_and_lower(
        copy.deepcopy(sources),
        partitioner=[XnnpackPartitioner()] if xnnpack else [],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
        generate_etrecord=record,
    )
    return Exported(sources, edge.to_executorch(ExecutorchBackendConfig(**options)))


def stack() -> dict[str, ExportedProgram]:
    return {"forward": traced(Stack(), torch.randn(2, 8))}


def two_methods() -> dict[str, ExportedProgram]:
    whole = Stack()
    part = nn.Sequential()
    part.add_module("encoder", whole.encoder)
    return {"forward": traced(whole, torch.randn(2, 8)), "encode": traced(part, torch.randn(2, 8))}


def quantised() -> Exported:
    quantizer = xnnpack_quantizer.XNNPACKQuantizer()
    quantizer.set_global(xnnpack_quantizer.get_symmetric_quantization_config(is_per_channel=True))
    example = torch.randn(2, 8)
    observed = prepare_pt2e(traced(Stack(), example).module(), quantizer)
    observed(example)
    return lower({"forward": traced(convert_pt2e(observed), example)}, xnnpack=True)


def xnnpack_external() -> Exported:
    module = stack()["forward"].module()
    delegate_external_constants_pass_unlifted(module=module, gen_tag_fn=lambda _: "weights")
    return lower({"forward": traced(module, torch.randn(2, 8))}, xnnpack=True)


def mixed() -> Exported:
    """Without the pass that would cast the integers before they are joined."""
    with mock.patch.object(RemoveMixedTypeOperators, "call_operator", ExportPass.call_operator):
        return lower({"forward": traced(Mixed(), torch.arange(2), torch.randn(3))})


PROGRAMS: dict[str, Callable[[], Exported]] = {
    "portable": lambda: lower(stack()),
    "xnnpack": lambda: lower(stack(), xnnpack=True, record=True),
    "quantised": quantised,
    "methods": lambda: lower(two_methods()),
    "external": lambda: lower(two_methods(), external_constants=True),
    "xnnpack_external": xnnpack_external,
    "control_flow": lambda: lower({"forward": traced(Branches(), torch.randn(3, 4))}),
    "mutable": lambda: lower(
        {"forward": traced(Counter(), torch.randn(64))}, passes=[InitializedMutableBufferPass(["total"])]
    ),
    "mixed": mixed,
    "dynamic": lambda: lower(
        {"forward": traced(Flatten(), torch.randn(3, 4), dynamic_shapes=({0: Dim("rows", max=8)},))}
    ),
}


def save(name: str, folder: Path) -> Exported:
    """Writes NAME.pte, and NAME.ptd if the program keeps its weights apart."""
    torch.manual_seed(0)
    exported = PROGRAMS[name]()
    (folder / f"{name}.pte").write_bytes(exported.manager.buffer)
    for data in exported.manager._tensor_data.values():
        (folder / f"{name}.ptd").write_bytes(bytes(data))
    if name == "portable":
        case = config.MethodTestCase([torch.randn(2, 8)], [torch.randn(2, 4)])
        bundle = BundledProgram(exported.manager, [config.MethodTestSuite("forward", [case])])
        (folder / "portable.bpte").write_bytes(serialize.serialize_from_bundled_program_to_flatbuffer(bundle))
    if name == "xnnpack":
        record = exported.manager.get_etrecord()
        record.save(folder / "default.etrecord")
        lowered = to_edge_transform_and_lower(exported.sources, partitioner=[XnnpackPartitioner()])
        record.add_extra_export_modules({"lowered": lowered})
        record.save(folder / "lowered.etrecord")
    return exported


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=FIXTURES)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name in PROGRAMS:
        save(name, folder)


if __name__ == "__main__":
    main()
