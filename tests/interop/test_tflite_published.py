"""Files from LiteRT, tflite-micro and tflite-support, where a copy lies beside the project."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from command import ROOT, size_of
from litert_harness import Session, assert_equal, check_splits, every_split, noise, unpack
from tflite_fixtures import pack, schema

FOLDER = ROOT.parent / "shared" / "public" / "tflite"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the published files are not here")


def test_sizes_are_those_that_litert_reads():
    files = [file for file in FOLDER.iterdir() if file.name != "LICENSE"]
    assert files
    for file in files:
        model, size = unpack(file), size_of(file)
        used = {tensor.buffer for graph in model.subgraphs for tensor in graph.tensors}
        stored = sum(len(data) for data in (model.buffers[index].data for index in used) if data is not None)
        assert size["sections"]["tensors"] == size["overview"]["total_tensor_data_size"] == stored
        assert sum(size["sections"].values()) == file.stat().st_size


def test_person_detect(tmp_path):
    """LiteRT refuses the file itself, for the axis of its biases. Shards mend it, and so must the test."""
    original = FOLDER / "person_detect.tflite"
    with pytest.raises(ValueError, match="quantized_dimension"):
        Interpreter(str(original))
    model = unpack(original)
    for tensor in model.subgraphs[0].tensors:
        if len(tensor.shape) == 1:
            tensor.quantization.quantizedDimension = 0
    (tmp_path / "mended.tflite").write_bytes(pack(model))
    splits = every_split(original, under=tmp_path)
    assert len(splits) == 8
    images = ([(noise(1, 96, 96, 1) * contrast).astype("int8")] for contrast in (3, 30))
    check_splits(splits, tmp_path / "mended.tflite", *images)


def with_stand_ins(source, target):
    """Makes each custom operator a CAST, and strings floats."""
    model = unpack(source)
    for code in model.operatorCodes:
        if code.customCode:
            code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.CAST
    for tensor in model.subgraphs[0].tensors:
        if tensor.type == schema.TensorType.STRING:
            tensor.type = schema.TensorType.FLOAT32
    target.write_bytes(pack(model))
    return target


def custom_codes(*files):
    models = map(unpack, files)
    codes = (m.operatorCodes[op.opcodeIndex] for m in models for op in m.subgraphs[0].operators)
    return sorted(code.customCode for code in codes if code.customCode)


def test_classifier_with_labels(tmp_path):
    """LiteRT has no kernels for its custom operators, so the original and the shards get stand-ins."""
    original = FOLDER / "classifier_with_labels.tflite"
    splits = every_split(original, under=tmp_path)
    assert len(splits) == 4
    for plan, folder in splits:
        shards = [folder / name for name in plan["files"]]
        assert custom_codes(*shards) == custom_codes(original)
        for shard in shards:
            with_stand_ins(shard, shard)
    check_splits(splits, with_stand_ins(original, tmp_path / "whole.tflite"), [np.float32([0.1, 0.5, 0.9])])


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("dynamic_shapes.bin", [noise(8, 42, 1024), noise(1, 90, 1024), np.float32([[20]])]),
        ("l2_norm_composite.tflite", [noise(1, 768)]),
        ("nested_while.bin", [np.array(3, "float32")]),
        ("qwen_fc_blockwise_quantized.tflite", [noise(1, 1, 1024)]),
    ],
)
def test_shards_equal_the_original(tmp_path, name, inputs):
    check_splits(every_split(FOLDER / name, under=tmp_path, most=24), FOLDER / name, inputs)


@pytest.mark.parametrize("name", ["add", "sub"])
def test_each_signature(tmp_path, name):
    original = FOLDER / "multi_signatures.bin"
    (written,) = every_split(original, "--method", name, under=tmp_path)
    expected = Interpreter(str(original)).get_signature_runner(name)(x=noise(3))
    assert_equal(Session(*written)([noise(3)]), expected.values())
