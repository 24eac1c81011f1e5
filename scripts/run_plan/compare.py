"""Runs an unsplit model, and says how two runs' outputs differ."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .runtimes import as_array


def run_original(path: Path, inputs: Sequence[Any] | None) -> tuple[Sequence[Any], list[Any]]:
    """The flat inputs, by default the stored examples, and what the unsplit model makes of them."""
    import torch
    from torch.utils._pytree import tree_leaves

    program = torch.export.load(path)
    if inputs is None:
        if program.example_inputs is None:
            raise ValueError(f"{path} stores no example inputs: give some with --inputs")
        inputs = tree_leaves(program.example_inputs)
    inputs = [torch.tensor(x) if isinstance(x, np.ndarray) else x for x in inputs]
    args, kwargs = program.call_spec.in_spec.unflatten(copy.deepcopy(inputs))  # A model may write them.
    with torch.no_grad():
        return inputs, tree_leaves(program.module()(*args, **kwargs))


def assert_close(ours: Any, theirs: Any, rtol: float, atol: float) -> None:
    if isinstance(ours, np.ndarray) or isinstance(theirs, np.ndarray):
        ours, theirs = as_array(ours), as_array(theirs)
        if ours.dtype.kind in "fc" and (rtol or atol):
            np.testing.assert_allclose(ours, theirs, rtol, atol, strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, strict=True)
        return
    import torch

    if not (ours.is_floating_point() or ours.is_complex()):
        rtol = atol = 0
    torch.testing.assert_close(ours, theirs, rtol=rtol, atol=atol, equal_nan=True)


def difference(
    actual: Sequence[Any], expected: Sequence[Any], rtol: float = 0, atol: float = 0
) -> str | None:
    """Says how two lists of outputs differ, if they do. Whole numbers must always be equal."""
    if len(actual) != len(expected):
        return f"there are {len(actual)} outputs in place of {len(expected)}"
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        if hasattr(ours, "shape") and hasattr(theirs, "shape"):
            try:
                assert_close(ours, theirs, rtol, atol)
            except AssertionError as mismatch:
                return f"output {index} differs: {mismatch}"
        elif repr(ours) != repr(theirs):
            return f"output {index} is {ours!r} in place of {theirs!r}"
    return None
