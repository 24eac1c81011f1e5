"""A converter from TFLite to TFLite that is quick, and goes wrong on request: FAULT JOB.json"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from tflite_fixtures import pack, schema, table


def convert(source, target, fault):
    model = schema.ModelT.InitFromPackedBuf(source.read_bytes(), 0)
    graph, signature = model.subgraphs[0], model.signatureDefs[0]

    def ports(stem, tensors):  # Listed in the order of their text, as LiteRT does.
        named = sorted((f"{stem}_{i}", int(tensor)) for i, tensor in enumerate(tensors))
        return [table("TensorMap", name=name, tensorIndex=tensor) for name, tensor in named]

    signature.signatureKey = "converted"
    signature.inputs, signature.outputs = ports("args", graph.inputs), ports("output", graph.outputs)
    if fault == "signatures":
        model.signatureDefs.append(signature)
    if fault == "names":
        signature.inputs[0].name = "first"
    if fault == "counts":
        signature.inputs.pop()
    if fault == "types":
        graph.tensors[graph.inputs[0]].shape = [2, 8]
    target.write_bytes(b"<html>" if fault == "format" else pack(model))
    if fault == "size":
        with target.open("r+b") as file:
            file.truncate(2_000_000_000)


def run(path, inputs):
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    for port, given in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(port["index"], given)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


def main(fault, job):
    source, target = Path(job["source"]), Path(job["target"])
    if not source.stem.endswith("-1"):
        fault = "none"  # So that a failure comes after a shard that was sound.
    if fault == "crash":
        sys.exit(3)
    if fault == "hang":
        time.sleep(600)
    if not target.exists() and fault != "nothing":
        convert(source, target, fault)
    inputs = [np.fromfile(port["path"], port["dtype"]).reshape(port["shape"]) for port in job["inputs"]]
    error = {"wrong": 0.5, "nan": np.nan, "slight": 0.0005}.get(fault, 0)
    for port, output in zip(job["outputs"], run(source, inputs), strict=True):
        output.tofile(port["expected"])
        (output[:, 1:] if fault == "short" else output + np.float32(error)).tofile(port["actual"])


if __name__ == "__main__":
    main(sys.argv[1], json.loads(Path(sys.argv[2]).read_text()))
