"""Whole checkpoints against the real sc2bench and transformers."""

import json
import random
import shutil

import numpy as np
import pytest
import torch
import torchvision
import transformers
from command import MIB, fxgraph, size_of
from counts import analysis_of, bits_of
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from sc2bench.analysis import FileSizeAccumulator, analyze_model_size
from torch import nn
from torch.ao import quantization


def quantised():
    """Convolutions only, since sc2bench fails on the entries of a quantised Linear."""
    model = nn.Sequential(quantization.QuantStub(), nn.Conv2d(3, 8, 3), nn.Conv2d(8, 4, 3)).eval()
    model.qconfig = quantization.get_default_qconfig()
    prepared = quantization.prepare(model)
    prepared(torch.randn(1, 3, 8, 8))
    return quantization.convert(prepared)


def tied_with_odd_buffers():
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=12, n_embd=24, vocab_size=99)).half()
    model.register_buffer("mask", torch.zeros(9, dtype=torch.bool))
    model.register_buffer("narrow", torch.zeros(9, dtype=torch.float8_e4m3fn))
    return model


# The model, its encoder's paths and its additional rest paths.
CASES = {
    "resnet18": (torchvision.models.resnet18, ["conv1", "bn1", "layer1"], ["bn1.weight", "layer1"]),
    "mobilenet_v2": (torchvision.models.mobilenet_v2, ["features.1"], []),
    "shufflenet": (lambda: torchvision.models.shufflenet_v2_x0_5().bfloat16(), ["conv", "stage2"], []),
    "tied": (tied_with_odd_buffers, ["transformer.wte", "transformer.h.1"], []),
    "quantised": (quantised, ["0", "1"], ["1.weight"]),
}


@pytest.mark.parametrize("name", CASES)
def test_the_policy_equals_sc2bench(scratch, name):
    build, encoder, rest = CASES[name]
    model = build()
    torch.save(model.state_dict(), scratch / "model.pth")
    options = [f"--encoder={path}" for path in encoder] + [f"--rest={path}" for path in rest]
    found = bits_of(scratch / "model.pth", "--policy", "sc2bench", *options)
    del found["uncounted"]
    assert found == analyze_model_size(model, encoder, rest)
    assert 0 < found["encoder"] < found["model"]


@pytest.mark.parametrize("unit", ["B", "KB", "MB"])
def test_the_accumulator_equals_sc2benchs(scratch, unit):
    theirs = FileSizeAccumulator(unit)
    (scratch / "samples").mkdir()
    for size in random.Random(0).sample(range(50_000), 200):
        (scratch / "samples" / str(size)).write_bytes(bytes(size))
        theirs.analyze(size)
    config = scratch / "config.json"
    config.write_text(json.dumps([{"key": "FileSizeAccumulator", "kwargs": {"unit": unit}}]))
    (found,) = json.loads(fxgraph("analyze", scratch / "samples", "--config", config, "--json").stdout)
    sizes = np.array(theirs.file_size_list)
    assert found["result"].pop("unit") == unit
    expected = {"count": 200, "mean": sizes.mean(), "deviation": sizes.std()}
    assert found["result"] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    "name", ["openai-community/gpt2", "google-bert/bert-base-uncased", "openai/whisper-tiny"]
)
def test_published_checkpoints_are_read_and_resplit(scratch, name):
    path = hf_hub_download(name, "model.safetensors")
    state = load_file(path)
    found = {row["name"]: (row["shape"], row["num_bytes"]) for row in size_of(path)["tensor_data"]}
    assert found == {key: (list(tensor.shape), tensor.nbytes) for key, tensor in state.items()}

    budget = max(tensor.nbytes for tensor in state.values()) + MIB
    fxgraph("split", path, "--budget", budget, "-o", scratch)
    assert len(list(scratch.glob("*.safetensors"))) > 1
    total = analysis_of(scratch / "model.safetensors.index.json", "parameters")["total"]
    assert total == sum(tensor.numel() for tensor in state.values())
    shutil.copy(hf_hub_download(name, "config.json"), scratch)
    ours, theirs = (transformers.AutoModel.from_pretrained(place).state_dict() for place in (scratch, name))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)
