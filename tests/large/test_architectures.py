"""Well-known architectures with random weights. Their exporter and the yardstick are not ours."""

import json
import subprocess
import sys

import pytest
import torch
from command import MIB, ROOT, plan_for, strategies
from counts import analysis_of, counted_macs
from harness import Original

TOOLS = ROOT.parent / "shared" / "tools"

# In MiB: from just above the largest weight to about half of the model.
BUDGETS = {
    "mobilenet_v2": (5, 6, 8),
    "densenet121": (4, 8, 16),
    "inception_v3": (8, 24, 48),
    "resnet50": (10, 24, 64),
    "t5_small": (64, 96, 160),
    "vit_b_16": (16, 64, 256),
    "bert_base": (96, 128, 256),
    "gpt2": (160, 200, 256),
    "llama_135m": (112, 160, 256),
}

pytestmark = pytest.mark.skipif(not TOOLS.is_dir(), reason=f"{TOOLS} is absent")


@pytest.fixture(params=BUDGETS)
def model(request, models):
    path = models / f"{request.param}.pt2"
    if not path.exists():
        subprocess.check_call([sys.executable, TOOLS / "models.py", models, request.param])
    return path


def cost(plan):
    return [len(plan["shards"]), plan["traffic_bytes"]]


def test_shards_equal_the_original(model, scratch):
    original = Original(model, scratch)
    for budget in BUDGETS[model.stem]:
        for strategy in strategies():
            assert len(original.split("--strategy", strategy, budgets=[budget * MIB])["shards"]) > 1


def test_plans_equal_the_yardstick(model):
    for budget in (size * MIB for size in BUDGETS[model.stem]):
        known = json.loads(
            subprocess.check_output([sys.executable, TOOLS / "yardstick.py", model, str(budget)])
        )
        found = {name: cost(plan_for(model, "--budget", budget, "--strategy", name)) for name in strategies()}
        assert found["greedy"] == known["greedy"], budget
        assert found["ordered"] == known["optimum"], budget
        assert cost(plan_for(model, "--budget", budget)) <= known["optimum"], budget


def test_counts_equal_torchs(model):
    program = torch.export.load(model)
    # Loading unties weights into parameters of their own, but they still share their memory.
    parameters = {weight.data_ptr(): weight.numel() for weight in program.parameters()}
    assert analysis_of(model, "parameters")["total"] == sum(parameters.values())
    macs = analysis_of(model, "multiply_accumulates")
    assert macs["total"] == counted_macs(program.module(), program.example_inputs[0])
    assert macs["uncounted"] == {}
