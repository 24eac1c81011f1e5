"""Pipelines of pretrained models, and conversion with the real litert-torch."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from command import MIB, ROOT, fxgraph, weights_of
from run_plan import run_plan
from test_compose import Decoder
from test_pretrained import Logits, resnet_50


class Encoder(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.encoder = model.encoder

    def forward(self, prompt):
        return self.encoder(prompt).last_hidden_state


class GreedyStep(torch.nn.Module):
    """Puts the likeliest token after `position` into a text of fixed length."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, memory, text, position):
        logits = self.model(encoder_outputs=(memory,), decoder_input_ids=text, use_cache=False).logits
        return text.index_copy(1, position + 1, logits.index_select(1, position).argmax(-1)), position + 1


def test_t5_produces_the_original_tokens(scratch):
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small").eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-t5/t5-small")
    sentence = "translate English to German: The old house by the river is very beautiful in winter."
    prompt = tokenizer(sentence, return_tensors="pt").input_ids
    torch.export.save(torch.export.export(Encoder(model), (prompt,)), scratch / "encoder.pt2")
    inputs = (torch.randn(*prompt.shape, 512), torch.zeros(1, 9, dtype=torch.long), torch.tensor([0]))
    torch.export.save(torch.export.export(GreedyStep(model), inputs), scratch / "decoder.pt2")

    pipeline = shutil.copy(ROOT / "examples/t5_pipeline.json", scratch)
    plan = json.loads(fxgraph("compose", pipeline, "-o", scratch / "out", "--json").stdout)
    decoders = len(list((scratch / "out").glob("decoder-*")))
    assert decoders > 1 and max(weights_of(plan)) <= 96 * MIB
    assert sum(action["phase"] == "decoder" for action in plan["actions"]) == 8 * decoders
    expected = model.generate(prompt, max_new_tokens=8, do_sample=False)
    assert len(set(expected[0].tolist())) > 5
    assert run_plan(scratch / "out", [prompt])[0].tolist() == expected.tolist()


@pytest.fixture
def converted(scratch, litert_torch):
    def split_and_convert(module, inputs, *options, **exporting):
        torch.export.save(torch.export.export(module, inputs, **exporting), scratch / "model.pt2")
        converter = "--convert", litert_torch, "--convert-arg", ROOT / "scripts/to_tflite.py"
        done = fxgraph("split", scratch / "model.pt2", *options, "-o", scratch / "out", "--json", *converter)
        actions = json.loads(done.stdout)["actions"]
        assert len(actions) > 1 and all(action["model"].endswith(".tflite") for action in actions)
        assert all(len(action["cpuMaxAbsErrors"]) == len(action["outputs"]) for action in actions)
        return scratch / "out"

    return split_and_convert


@torch.no_grad()
def test_resnet_runs_in_litert(converted):
    model, image = Logits(resnet_50()), torch.randn(1, 3, 224, 224)
    folder = converted(model, (torch.randn(1, 3, 224, 224),), "--budget", "56MiB")
    np.testing.assert_allclose(run_plan(folder, [image.numpy()])[0], model(image), rtol=0.01, atol=0.001)


@torch.no_grad()
def test_a_cache_survives_conversion(converted):
    model, state = Decoder(), {}
    folder = converted(model, (torch.randn(5, 8), torch.tensor([0]), torch.randn(1, 8)), "--budget", 850)
    for position in range(3):
        inputs = (torch.randn(5, 8), torch.tensor([position]), torch.randn(1, 8))
        actual = run_plan(folder, [tensor.numpy() for tensor in inputs], state=state)
        np.testing.assert_allclose(actual[0], model(*inputs)[0], rtol=0.01, atol=0.001)


class LateSize(torch.nn.Module):
    """Its second layer needs a size that only the input has."""

    def __init__(self):
        super().__init__()
        self.first, self.second = torch.nn.Linear(8, 8), torch.nn.Linear(8, 8)

    def forward(self, x):
        hidden = self.first(x).relu()
        rows = hidden.shape[0]
        return self.second(hidden.mean(0, keepdim=True)).expand(rows, 8) * 2


@torch.no_grad()
def test_sizes_do_not_cross_after_conversion(converted):
    model, x = LateSize(), torch.randn(5, 8)
    folder = converted(model, (x,), "--budget", 300, dynamic_shapes=({0: torch.export.Dim("rows")},))
    np.testing.assert_allclose(run_plan(folder, [x.numpy()])[0], model(x), rtol=0.01, atol=0.001)
