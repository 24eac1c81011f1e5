#!/usr/bin/env python3
"""Builds small TFLite files with LiteRT's own schema classes. Run it to remake tests/fixtures/*.tflite."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import flatbuffers  # type: ignore[import-untyped]
import numpy as np
from ai_edge_litert import schema_py_generated

schema: Any = schema_py_generated
FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "fixtures"


def table(type_name: str, **fields: Any) -> Any:
    made = getattr(schema, type_name + "T")()
    for name, content in fields.items():
        getattr(made, name)  # A misspelt field would otherwise be ignored.
        setattr(made, name, content)
    return made


def pack(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def scaled(*scales: float, axis: int = 0) -> Any:
    return table("QuantizationParameters", scale=scales, zeroPoint=[0] * len(scales), quantizedDimension=axis)


class Net:
    """A model in the making. Tensors and operators join the subgraph that was begun last."""

    def __init__(self) -> None:
        self.model = table(
            "Model", version=3, operatorCodes=[], subgraphs=[], buffers=[table("Buffer")], signatureDefs=[]
        )
        self.outside: list[tuple[Any, str, bytes]] = []  # A table, its offset field, and the bytes.
        self.random = np.random.default_rng(0)
        self.begin()

    def begin(self) -> int:
        self.graph = table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self.model.subgraphs.append(self.graph)
        return len(self.model.subgraphs) - 1

    def buffer(self, data: bytes, outside: bool = False) -> int:
        made = table("Buffer", size=len(data)) if outside else table("Buffer", data=np.frombuffer(data, "u1"))
        if outside:
            self.outside.append((made, "offset", data))
        self.model.buffers.append(made)
        return len(self.model.buffers) - 1

    def tensor(self, shape: Sequence[int], dtype: str = "float32", **fields: Any) -> int:
        fields = {"name": f"t{len(self.graph.tensors)}", "hasRank": True} | fields
        if -1 in shape:
            fields["shapeSignature"] = shape
        kind = getattr(schema.TensorType, dtype.upper())
        self.graph.tensors.append(table("Tensor", shape=[abs(size) for size in shape], type=kind, **fields))
        return len(self.graph.tensors) - 1

    def input(self, shape: Sequence[int], dtype: str = "float32", **fields: Any) -> int:
        self.graph.inputs.append(self.tensor(shape, dtype, **fields))
        return len(self.graph.tensors) - 1

    def constant(self, array: Any, outside: bool = False, **fields: Any) -> int:
        buffer = self.buffer(array.tobytes(), outside)
        return self.tensor(array.shape, array.dtype.name, buffer=buffer, **fields)

    def weight(self, *shape: int, outside: bool = False, **fields: Any) -> int:
        return self.constant(self.random.normal(0, 0.3, shape).astype("float32"), outside, **fields)

    def op(self, name: str, inputs: Sequence[int], outputs: Sequence[int], options: Any = None) -> Any:
        """A name that is no builtin's is a custom operator's."""
        code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        entry = table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127))
        entry.customCode = name if code == schema.BuiltinOperator.CUSTOM else None
        made = table("Operator", opcodeIndex=len(self.model.operatorCodes), inputs=inputs, outputs=outputs)
        for union in ("", "2"):
            choice = getattr(getattr(schema, "BuiltinOptions" + union), type(options).__name__[:-1], None)
            if choice:
                setattr(made, f"builtinOptions{union}", options)
                setattr(made, f"builtinOptions{union}Type", choice)
        self.model.operatorCodes.append(entry)
        self.graph.operators.append(made)
        return made

    def like(self, other: int) -> int:
        model = self.graph.tensors[other]
        return self.tensor(model.shapeSignature or model.shape)

    def apply(self, name: str, *inputs: int, options: Any = None) -> int:
        """An operator whose float32 result has the shape of its first input."""
        result = self.like(inputs[0])
        self.op(name, inputs, [result], options)
        return result

    def dense(self, x: int, weight: int | None = None) -> int:
        width = self.graph.tensors[x].shape[-1]
        weight = self.weight(width, width) if weight is None else weight
        return self.apply("FULLY_CONNECTED", x, weight, -1, options=table("FullyConnectedOptions"))

    def returns(self, *outputs: int, signature: str | None = None) -> None:
        self.graph.outputs = outputs

        def ports(stem: str, tensors: Sequence[int]) -> list[Any]:
            return [table("TensorMap", name=f"{stem}{i}", tensorIndex=t) for i, t in enumerate(tensors)]

        if signature:
            made = table("SignatureDef", inputs=ports("in", self.graph.inputs), outputs=ports("out", outputs))
            made.signatureKey, made.subgraphIndex = signature, len(self.model.subgraphs) - 1
            self.model.signatureDefs.append(made)

    def save(self, path: Path, **appended: str) -> Path:
        for holder, field, _ in self.outside:
            setattr(holder, field, 1)
        tail = bytearray()
        start = len(pack(self.model))
        for holder, field, data in self.outside:
            tail += bytes(-(start + len(tail)) % 16)
            setattr(holder, field, start + len(tail))
            tail += data
        path.write_bytes(pack(self.model) + tail)
        if appended:
            with zipfile.ZipFile(path, "a") as files:
                for name, text in appended.items():
                    files.writestr(zipfile.ZipInfo(name), text)
        return path


def buffers() -> Net:
    """Weights of 256 bytes: one inline, one at an offset, and one under two names."""
    net = Net()
    x = net.dense(net.input([-1, 8]), net.weight(8, 8, name="net/first/inline"))
    x = net.dense(x, net.weight(8, 8, outside=True, name="net/second/offset"))
    x = net.dense(x, net.weight(8, 8, name="net/third/shared"))
    x = net.dense(x, net.tensor([8, 8], buffer=len(net.model.buffers) - 1, name="net/fourth/shared"))
    net.returns(x, signature="run")
    net.model.metadata = [table("Metadata", name="min_runtime_version", buffer=net.buffer(b"2.14.0"))]
    net.buffer(b"nothing names this")
    return net


def quantised() -> Net:
    """Two float layers of int8 weights, each between DEQUANTIZE and QUANTIZE."""
    net = Net()
    x = net.input([1, 8], "int8", quantization=scaled(0.05))
    for layer in range(2):
        small = net.constant(net.random.integers(-99, 99, (8, 8), "int8"), quantization=scaled(0.004))
        y = net.dense(net.apply("DEQUANTIZE", x), net.apply("DEQUANTIZE", small))
        x = net.tensor([1, 8], "int8", quantization=scaled(0.05), name=f"narrow{layer}")
        net.op("QUANTIZE", [y], [x])
    net.returns(x)
    return net


def branches() -> Net:
    """A layer, an IF with a layer in each branch, and a composite around a last layer."""
    net = Net()
    x, condition = net.dense(net.input([1, 8])), net.input([1], "bool")
    y = net.like(x)
    net.op("IF", [condition, x], [y], table("IfOptions", thenSubgraphIndex=3, elseSubgraphIndex=2))
    options = table("StableHLOCompositeOptions", name="my.layer", decompositionSubgraphIndex=1)
    options.compositeAttributes = [0, 0, 1, 0, 0, 36, 1]  # An empty FlexBuffer map.
    net.returns(net.apply("STABLEHLO_COMPOSITE", y, options=options), signature="run")
    for _ in range(3):
        net.begin()
        net.returns(net.dense(net.input([1, 8])))
    return net


if __name__ == "__main__":
    buffers().save(FIXTURES / "buffers.tflite", labels="cat\ndog\n")
    quantised().save(FIXTURES / "quantised.tflite")
    branches().save(FIXTURES / "branches.tflite")
