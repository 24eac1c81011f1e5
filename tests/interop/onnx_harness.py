"""Builds ONNX models, and checks what fxgraph says and writes against onnx and onnxruntime."""

import json
import math

import numpy as np
import onnx
import onnxruntime
from command import fxgraph
from run_plan import difference, run_plan, run_with_onnxruntime

HEADER = '<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1, "local": 1, "ai.onnx.ml": 3]>'
onnxruntime.set_default_logger_severity(4)


def randoms(*shape, dtype=np.float32):
    return (np.random.default_rng([7, *shape]).standard_normal(shape) * 8).astype(dtype)


def model_of(text, header=HEADER, **weights):
    model = onnx.parser.parse_model(header + text)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(w, name) for name, w in weights.items())
    return model


def dim_flags(dims):
    return [word for name, size in dims.items() for word in ("--dim", f"{name}={size}")]


def expose_every_value(model):
    """Makes each value an output with no declared type, so that a plan shows what was inferred."""
    del model.graph.output[:]
    del model.graph.value_info[:]
    computed = (name for node in model.graph.node if node.op_type != "Constant" for name in node.output)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in computed if name)
    return model


def inferred(path, **dims):
    """The dtype, shape and symbols of each output that a node writes, by name."""
    done = fxgraph("split", path, "--shards", 1, "--strategy", "greedy", "--json", *dim_flags(dims))
    return {port["name"]: port for action in json.loads(done.stdout)["actions"] for port in action["outputs"]}


def judge(port, array, assumed=True):
    """ "known", "partial" or "unknown". Fails on a claim that `array` contradicts.

    If `array` is from other sizes than were assumed, only the fixed dimensions are claims.
    """
    dtype = "string" if array.dtype.kind in "OUS" else array.dtype.name
    assert port["dtype"] in (None, "unknown", dtype), (port, dtype)
    if port["shape"] is None or port["dtype"] != dtype:
        return "unknown"
    symbols = port.get("symbols", [None] * len(port["shape"]))
    assert len(port["shape"]) == array.ndim, (port, array.shape)
    for size, symbol, real in zip(port["shape"], symbols, array.shape, strict=True):
        assert size in (None, real) or (symbol and not assumed), (port, array.shape)
    return "partial" if None in port["shape"] else "known"


def share_known(path, inputs, assumed=True, **dims):
    """The share of a model's outputs whose size is inferred. None may be inferred wrongly."""
    ports = inferred(path, **dims)
    names = [output.name for output in onnx.load(path, load_external_data=False).graph.output]
    results = run_with_onnxruntime(path, inputs)
    verdicts = [judge(ports[name], array, assumed) for name, array in zip(names, results, strict=True)]
    return verdicts.count("known") / len(verdicts)


def shards_of(folder):
    plan = json.loads((folder / "plan.json").read_text())
    return [onnx.load(folder / shard["model"], load_external_data=False) for shard in plan["shards"]]


def crossings(plan):
    """The outputs that a later shard reads."""
    read = {port["tensor"] for action in plan["actions"] for port in action["inputs"]}
    return [port for action in plan["actions"] for port in action["outputs"] if port["tensor"] in read]


def split_and_compare(path, folder, options, *input_sets):
    """Writes shards, which must pass the checker and equal the original on each set of inputs."""
    plan = json.loads(fxgraph("split", path, "-o", folder, "--json", *options).stdout)
    assert {file.name for file in folder.iterdir()} == {"plan.json", *plan["files"]}
    for shard in plan["shards"]:
        onnx.checker.check_model(folder / shard["model"])
        assert shard["weight_bytes"] <= shard["budget"]
    for inputs in input_sets:
        expected = run_with_onnxruntime(path, inputs)
        assert any(math.prod(output.shape) and np.any(output != 0) for output in expected)
        assert difference(run_plan(folder, inputs), expected) is None
    return plan
