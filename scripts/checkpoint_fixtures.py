#!/usr/bin/env python3
"""Saves the small checkpoints of tests/fixtures, with seeded random weights."""

import argparse
from pathlib import Path

import torch
from safetensors.torch import save_model
from torch import nn

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "fixtures"


def tied() -> nn.Module:
    model = nn.ModuleDict({"embed": nn.Embedding(10, 4), "norm": nn.LayerNorm(4), "head": nn.Linear(4, 10)})
    model["head"].weight = model["embed"].weight
    return model


def training_state(model: nn.Module) -> dict[str, object]:
    optimizer = torch.optim.SGD(model.parameters(), momentum=0.9)
    for parameter in model.parameters():
        parameter.grad = torch.randn_like(parameter)
    optimizer.step()
    return {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "epoch": 3,
        "args": argparse.Namespace(rate=0.1),
        "slice": torch.randn(100)[20:30],
    }


def main() -> None:
    torch.manual_seed(0)
    model = tied()
    save_model(model, str(FIXTURES / "tied.safetensors"))
    state = training_state(model)
    torch.save(state, FIXTURES / "training.pth")
    torch.save(state, FIXTURES / "training-legacy.pth", _use_new_zipfile_serialization=False)


if __name__ == "__main__":
    main()
