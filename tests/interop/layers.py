"""Makes a model of a plain function."""

import pytest
import torch
from torch import nn

WIDTH = 8
LAYER_BYTES = (WIDTH + 1) * WIDTH * 4
FORMS = pytest.mark.parametrize("decomposed", [False, True], ids=["default", "decomposed"])


def in_form(program, decomposed):
    return program.run_decompositions() if decomposed else program


def batch(rows=4):
    return torch.randn(rows, WIDTH)


def model(forward, **members):
    """A module with the linear layers `a` to `d`, `members`, and `forward` as its method."""
    module = type("Model", (nn.Module,), {"forward": forward})()
    for name, member in ({name: nn.Linear(WIDTH, WIDTH) for name in "abcd"} | members).items():
        setattr(module, name, member)
    return module


def exported(forward, inputs=None, kwargs=None, dynamic=None, **members):
    """Exports `model(forward, **members)`, by default for one batch."""
    inputs = (batch(),) if inputs is None else inputs
    return torch.export.export(model(forward, **members), inputs, kwargs, dynamic_shapes=dynamic)
