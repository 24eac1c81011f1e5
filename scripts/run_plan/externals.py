"""The tensors that no shard computes: inputs, literals, constants and the first values of states."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from .plan_file import STORED, Fields, field, inside


def element_type(external: Fields, for_torch: bool) -> Any:
    name = field(external, "dtype", str, external["path"])
    if for_torch:
        import torch

        if isinstance(getattr(torch, name, None), torch.dtype):
            return getattr(torch, name)
    elif name in np.sctypeDict and np.dtype(name).kind in "biufc":
        return np.dtype(name).newbyteorder("<")
    raise ValueError(f"{external['path']} is of {name}, which {'torch' if for_torch else 'numpy'} lacks")


def stored_file(folder: Path, external: Fields, for_torch: bool) -> Path:
    """The file of a constant or a state, which must be of the size that its dtype and shape take."""
    path = inside(folder, external["path"])
    shape = field(external, "shape", list, external["path"])
    if not all(isinstance(size, int) and size >= 0 for size in shape):
        raise ValueError(f"{path} needs a full shape, not {shape}")
    if not path.is_file():
        raise ValueError(f"{path} is missing")
    size, wanted = path.stat().st_size, math.prod(shape) * element_type(external, for_torch).itemsize
    if size != wanted:
        raise ValueError(f"{path} has {size} bytes, but {external['dtype']} {shape} takes {wanted}")
    return path


def read_stored(folder: Path, external: Fields, for_torch: bool) -> Any:
    """A constant, or the first value of a state."""
    elements = np.fromfile(stored_file(folder, external, for_torch), dtype=np.uint8)
    dtype = element_type(external, for_torch)
    if not for_torch:
        return elements.view(dtype).reshape(external["shape"])
    import torch

    flat = torch.from_numpy(elements).view(dtype) if elements.size else torch.empty(0, dtype=dtype)
    return flat.reshape(external["shape"])


def literal(external: Fields) -> Any:
    value: Any = external.get("value")
    return float(value) if value in ("Infinity", "-Infinity", "NaN") else value  # JSON has no such numbers.


def is_given(external: Fields) -> bool:
    """Whether the caller supplies it: an input, or an external of the user's own kind."""
    return external["kind"] not in (*STORED, "literal")
