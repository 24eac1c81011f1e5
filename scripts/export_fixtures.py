#!/usr/bin/env python3
"""Exports the small models of tests/fixtures, with seeded random weights.

`versioned` is saved as torch-X.Y.pt2, after the torch that runs this script (2.4 or later).
"""

import argparse
import math
import re
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.export import Dim, ExportedProgram, export

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "fixtures"


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(self, x: Tensor, future: Tensor) -> Tensor:
        parts = self.qkv(x).chunk(3, dim=-1)
        query, key, value = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        scores = query @ key.transpose(-2, -1) / math.sqrt(query.shape[-1])
        mixed = scores.masked_fill(future, -math.inf).softmax(dim=-1) @ value
        result: Tensor = self.out(mixed.transpose(1, 2).flatten(2))
        return result


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width)
        self.attention = Attention(width, heads)
        self.mlp_norm = nn.LayerNorm(width)
        self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))

    def forward(self, x: Tensor, future: Tensor) -> Tensor:
        x = x + self.attention(self.attention_norm(x), future)
        result: Tensor = x + self.mlp(self.mlp_norm(x))
        return result


class TinyLanguageModel(nn.Module):
    """A causal transformer over bytes, whose head is its embedding."""

    def __init__(self, vocabulary: int = 256, context: int = 64, width: int = 24) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width)
        self.position = nn.Embedding(context, width)
        self.blocks = nn.ModuleList(Block(width, heads=2) for _ in range(4))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, vocabulary, bias=False)
        self.head.weight = self.embedding.weight

    def forward(self, tokens: Tensor) -> Tensor:
        places = torch.arange(tokens.shape[1])
        future = places.unsqueeze(0) > places.unsqueeze(1)
        x = self.embedding(tokens) + self.position(places)
        for block in self.blocks:
            x = block(x, future)
        logits: Tensor = self.head(self.norm(x))
        return logits


class Tied(nn.Module):
    """Every way in which the bytes that are stored differ from the bytes that are named."""

    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(100, 16)
        self.middle = nn.Linear(16, 16)
        self.head = nn.Linear(16, 100, bias=False)
        self.head.weight = self.embedding.weight
        self.window = nn.Parameter(torch.randn(250)[10:26])
        self.unused = nn.Parameter(torch.randn(32))
        self.register_buffer("scale", torch.randn(16), persistent=False)
        self.shift = torch.randn(100)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.middle(self.embedding(tokens)) * self.scale + self.window
        logits: Tensor = self.head(x) + self.shift
        return logits


class ViewWrite(nn.Module):
    """The write's result is unused: `second` sees it only through the storage of `y`."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(16, 16)
        self.second = nn.Linear(16, 16)
        self.third = nn.Linear(16, 16)

    def forward(self, x: Tensor) -> Tensor:
        y = self.first(x)
        y[:, 0] = 0
        result: Tensor = self.third(self.second(y))
        return result


class ControlFlow(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.before = nn.Linear(16, 16)
        self.positive = nn.Linear(16, 16)
        self.negative = nn.Linear(16, 16)
        self.after = nn.Linear(16, 16)

    def forward(self, x: Tensor) -> Tensor:
        y = self.before(x)
        z = torch.cond(
            x.sum() > 0, lambda y: self.positive(y).relu(), lambda y: self.negative(y).tanh(), (y,)
        )
        result: Tensor = self.after(z)
        return result


class Versioned(nn.Module):
    """Holds what the versions of the format spell differently."""

    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(8, 16), nn.ReLU(), nn.Sequential(nn.Linear(16, 8)))
        self.first = nn.Linear(8, 8, bias=False)
        self.last = nn.Linear(8, 8, bias=False)
        self.last.weight = self.first.weight
        self.register_buffer("scale", torch.randn(8))
        self.shift = torch.randn(8)

    def forward(self, x: Tensor, doubled: Tensor) -> Tensor:
        y = self.encoder(self.first(x)) * self.scale
        z = self.last(torch.cat([y, y]) + doubled) + self.shift
        result: Tensor = z.masked_fill(z < -1, -math.inf).exp()
        return result


def tiny_lm() -> ExportedProgram:
    tokens = torch.tensor([list(b"Where should this model be cut?\n")])
    shapes = ({1: Dim("length", min=2, max=64)},)
    return export(TinyLanguageModel().eval(), (tokens,), dynamic_shapes=shapes)


def tied() -> ExportedProgram:
    return export(Tied(), (torch.randint(100, (2, 5)),))


def view_write() -> ExportedProgram:
    return export(ViewWrite(), (torch.randn(4, 16),))


def control_flow() -> ExportedProgram:
    return export(ControlFlow(), (torch.randn(4, 16),))


def versioned() -> ExportedProgram:
    batch, length = Dim("batch", max=1024), Dim("length")
    shapes = ({0: batch, 1: length}, {0: 2 * batch, 1: length})
    return export(Versioned(), (torch.randn(3, 5, 8), torch.randn(6, 5, 8)), dynamic_shapes=shapes)


MODELS: dict[str, Callable[[], ExportedProgram]] = {
    build.__name__: build for build in (tiny_lm, tied, view_write, control_flow, versioned)
}


def drop_folders(program: ExportedProgram) -> None:
    """Keeps only file names in stack traces, which would otherwise tell where they were made."""
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            if trace := node.meta.get("stack_trace"):
                node.meta["stack_trace"] = re.sub(r'File "[^"]*/', 'File "', trace)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=MODELS, metavar="NAME", help=", ".join(MODELS))
    parser.add_argument("-o", "--output", type=Path, default=FIXTURES, metavar="DIR")
    options = parser.parse_args()
    release = ".".join(torch.__version__.split(".")[:2])
    for name in options.names:
        torch.manual_seed(0)
        program = MODELS[name]()
        drop_folders(program)
        path = options.output / (f"torch-{release}.pt2" if name == "versioned" else f"{name}.pt2")
        torch.export.save(program, path)
        print(path)


if __name__ == "__main__":
    main()
