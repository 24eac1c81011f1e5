#!/usr/bin/env python3
"""Writes the ONNX files of tests/fixtures. torch's dynamo exporter needs onnxscript."""

from pathlib import Path

import numpy as np
import onnx
import torch

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "fixtures"

# A little of all that the reader handles.
MIXED = """
<ir_version: 10, opset_import: ["": 21, "local": 1]>
mixed (float[batch, 2, 6, 6] image, bool flag) => (float[batch, 4] y, float[3, batch, 4] turns)
    <float scale = {0.5}, int8 zero = {0}, int64[1] first = {0}, int64[1] second = {1}> {
    ["/stem/stem.0/Conv"] features = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(image, kernel)
    ["/stem/stem.1/MaxPool"] pooled = MaxPool<kernel_shape = [2, 2], ceil_mode = 1>(features)
    shape = Shape(pooled)
    rows = Slice(shape, first, second)
    rest = Constant<value_ints = [-1]>()
    target = Concat<axis = 0>(rows, rest)
    flat = Reshape(pooled, target)
    small = QuantizeLinear(flat, scale, zero)
    wide = DequantizeLinear(small, scale, zero)
    ["/head/Gemm"] scores = Gemm<transB = 1>(wide, "onnx::Gemm_7")
    scaled = local.scale<by = 3.0>(scores)
    y = If(flag) <then_branch = yes () => (float[batch, 4] r) { r = Softmax(scaled) },
                  else_branch = no () => (float[batch, 4] r) <float[4] bias = {1, 2, 3, 4}> {
                      r = Add(scores, bias) }>
    count = Constant<value = int64 {3}>()
    turns = Loop(count, "") <body = turn (int64 i, bool go) => (bool on, float[batch, 4] noise) {
        on = Identity(go)
        noise = RandomNormalLike(y) }>
}
<domain: "local", opset_import: ["": 21]>
scale <by> (p) => (q) {
    factor = Constant<value_float: float = @by>()
    q = Mul(p, factor)
}
"""


def write_mixed() -> None:
    model = onnx.parser.parse_model(MIXED)
    for name, shape in (("kernel", (3, 2, 3, 3)), ("onnx::Gemm_7", (4, 12))):
        weight = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, name))
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, FIXTURES / "mixed.onnx")


def write_exported(name: str, dynamo: bool) -> None:
    torch.manual_seed(0)
    network = torch.nn.Sequential()
    network.add_module("blocks", torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.Linear(4, 5)))
    path = FIXTURES / name
    torch.onnx.export(network.eval(), (torch.ones(1, 2, 3),), path, dynamo=dynamo, external_data=False)
    model = onnx.load(path)
    for node in model.graph.node:  # Stack traces hold this machine's paths.
        notes = [note for note in node.metadata_props if note.key != "pkg.torch.onnx.stack_trace"]
        del node.metadata_props[:]
        node.metadata_props.extend(notes)
    onnx.save(model, path)


if __name__ == "__main__":
    write_mixed()
    write_exported("traced.onnx", dynamo=False)
    write_exported("dynamo.onnx", dynamo=True)
