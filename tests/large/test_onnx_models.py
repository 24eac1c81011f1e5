"""ONNX files of well-known architectures, published files from Hugging Face, and gigabytes of data."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from command import KIB, MIB, size_of
from huggingface_hub import hf_hub_download
from onnx_harness import dim_flags, expose_every_value, model_of, share_known, split_and_compare
from test_architectures import BUDGETS, TOOLS

RANDOM = np.random.default_rng(0)


def exposed(path, folder):
    onnx.save(expose_every_value(onnx.load(path)), folder / "exposed.onnx")
    return folder / "exposed.onnx"


def example_for(port):
    shape = [dim.dim_value for dim in port.type.tensor_type.shape.dim]
    if port.type.tensor_type.elem_type == onnx.TensorProto.FLOAT:
        return RANDOM.standard_normal(shape, dtype=np.float32)
    return RANDOM.integers(1, 1000, shape)


@pytest.mark.skipif(not TOOLS.is_dir(), reason=f"{TOOLS} is absent")
@pytest.mark.parametrize("name", BUDGETS)
def test_architectures(models, scratch, name):
    path = models / f"{name}.onnx"
    if not path.exists():
        subprocess.check_call([sys.executable, TOOLS / "models.py", models, name, "--onnx"])
    inputs = [example_for(port) for port in onnx.load(path).graph.input]
    share = share_known(exposed(path, scratch), inputs)
    print(f"{name}: {share:.1%} of values have their size")
    assert share >= 0.99
    for budget, strategy in zip(BUDGETS[name], ("best", "greedy", "ordered"), strict=True):
        options = ["--budget", budget * MIB, "--strategy", strategy]
        assert len(split_and_compare(path, scratch / "out", options, inputs)["shards"]) > 1


def sentence(length):
    tokens = RANDOM.integers(1000, 9000, (2, length))
    return [tokens, np.ones_like(tokens), np.zeros_like(tokens)]


def phonemes(length):
    return [RANDOM.integers(1, 100, (1, length)), np.array([length]), np.array([0.6, 1, 0.8], np.float32)]


def styled_phonemes(length):
    style = RANDOM.standard_normal((1, 256), dtype=np.float32) / 10
    return [RANDOM.integers(1, 100, (1, length)), style, np.ones(1, np.float32)]


MINI_LM = ("Xenova/all-MiniLM-L6-v2", sentence, {"batch_size": 2, "sequence_length": 7})
PUBLISHED = {
    "onnx/model.onnx of MiniLM": MINI_LM,
    "onnx/model_quantized.onnx of MiniLM": MINI_LM,
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx of piper": (
        "rhasspy/piper-voices",
        phonemes,
        {"batch_size": 1, "phonemes": 7},
    ),
    "onnx/model.onnx of Kokoro": (
        "onnx-community/Kokoro-82M-v1.0-ONNX",
        styled_phonemes,
        {"sequence_length": 7},
    ),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_files(scratch, name):
    repository, inputs_of, dims = PUBLISHED[name]
    model = onnx.load(hf_hub_download(repository, name.split()[0]))
    for seed, node in enumerate(node for node in model.graph.node if node.op_type.startswith("Random")):
        node.attribute.append(onnx.helper.make_attribute("seed", float(seed + 1)))
    path = scratch / "model.onnx"
    onnx.save(model, path)

    share = share_known(exposed(path, scratch), inputs_of(7), **dims)
    print(f"{name}: {share:.1%} of values have their size")
    share_known(scratch / "exposed.onnx", inputs_of(12), assumed=False, **dims)
    for options in (["--shards", 4, *dim_flags(dims)], ["--shards", 9, "--strategy", "greedy"]):
        plan = split_and_compare(path, scratch / "out", options, inputs_of(7), inputs_of(12))
        assert len(plan["shards"]) == options[1]


def test_three_gibibytes_after_a_hole(scratch):
    gib, side = 1024 * MIB, 16384
    model = model_of(f"""g (float[1, {side}] x) => (float[1, {side}] y) {{
        a = MatMul(x, w0)
        b = MatMul(a, w1)
        y = MatMul(b, w2) }}""")
    with (scratch / "data").open("wb") as data:
        for i in range(3):
            weight = model.graph.initializer.add(
                name=f"w{i}", data_type=1, dims=[side, side], data_location=1
            )
            for key, text in {"location": "data", "offset": (3 + i) * gib, "length": gib}.items():
                weight.external_data.add(key=key, value=str(text))
            data.seek((3 + i) * gib)
            data.write(RANDOM.standard_normal(4 * side, dtype=np.float32).tobytes())
        data.truncate(6 * gib)
    onnx.save(model, scratch / "model.onnx")
    assert size_of(scratch / "model.onnx")["sections"]["unreferenced"] == 3 * gib
    inputs = [np.ones((1, side), np.float32)]
    plan = split_and_compare(scratch / "model.onnx", scratch / "out", ["--budget", "2.5GiB"], inputs)
    sizes = sorted((scratch / "out" / file).stat().st_size for file in plan["files"])
    assert sizes[1] < KIB and sizes[2:] == [gib, 2 * gib]
