"""Pretrained models, downloaded from Hugging Face."""

import pytest
import torch
import transformers
from command import MIB, strategies
from harness import Original
from torch.export import Dim


class Logits(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model.eval()

    def forward(self, *inputs):
        return self.model(*inputs).logits


def distilgpt2():
    return transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2", use_cache=False)


def resnet_50():
    return transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")


def tokens(batch, length):
    return torch.randint(50_257, (batch, length))


def images(batch, side):
    return torch.randn(batch, 3, side, side)


# The model, its example, the example's dynamic dimensions, inputs of other sizes, budgets in MiB.
CASES = {
    "distilgpt2": (distilgpt2, tokens(2, 32), (0, 1), [tokens(3, 7), tokens(2, 100)], (150, 200, 256)),
    "resnet_50": (resnet_50, images(2, 224), (0, 2, 3), [images(3, 160), images(2, 97)], (10, 24, 64)),
}


@pytest.mark.parametrize("shapes", ["static", "dynamic"])
@pytest.mark.parametrize("name", CASES)
def test_shards_equal_the_original(models, scratch, name, shapes):
    load, example, dimensions, others, budgets = CASES[name]
    path = models / f"pretrained_{name}_{shapes}.pt2"
    if not path.exists():
        dynamic = ((dict.fromkeys(dimensions, Dim.DYNAMIC),),) if shapes == "dynamic" else None
        torch.export.save(torch.export.export(Logits(load()), (example,), dynamic_shapes=dynamic), path)
    original = Original(path, scratch, others if shapes == "dynamic" else ())
    for budget in budgets:
        for strategy in strategies():
            assert len(original.split("--strategy", strategy, budgets=[budget * MIB])["shards"]) > 1
