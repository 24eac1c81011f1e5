#!/usr/bin/env python3
"""Runs a plan of .pt2 shards as a pipeline, with one rank for each group of shards.

    PYTHONPATH=scripts torchrun --nproc-per-node 2 examples/distributed/pipeline.py out/ in.pt out.pt

A rank loads only its own shards. A tensor goes straight from the rank that makes it to each rank that
reads it, so a skip connection does not pass through the ranks between.
"""

import argparse
import json
import os
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from run_plan import Fields, is_given, literal, load_shard, read_plan, read_stored


def send(tensor: torch.Tensor, rank: int) -> list[Any]:
    """Starts to send a shape, which may vary from batch to batch, and then the elements."""
    # A copy, since a later shard of this rank may write to the tensor before it has left.
    elements = tensor.clone(memory_format=torch.contiguous_format).reshape(-1).view(torch.uint8)
    shape = torch.tensor(tensor.shape, dtype=torch.int64)
    return [dist.isend(part, rank) for part in (shape, elements) if part.numel()]


def receive(port: Fields, rank: int) -> torch.Tensor:
    shape = torch.empty(len(port["shape"]), dtype=torch.int64)
    if shape.numel():
        dist.recv(shape, rank)
    tensor = torch.empty(shape.tolist(), dtype=getattr(torch, port["dtype"]))
    if tensor.numel():
        dist.recv(tensor.reshape(-1).view(torch.uint8), rank)
    return tensor


class Stage:
    """One rank's part of a plan. Every rank walks all the actions, so messages keep one order."""

    def __init__(self, path: Path) -> None:
        self.plan, self.folder = read_plan(path)
        self.rank, self.ranks = dist.get_rank(), dist.get_world_size()
        models = [shard["model"] for shard in self.plan["shards"]]
        self.rank_of = {model: index * self.ranks // len(models) for index, model in enumerate(models)}
        self.shards = {m: load_shard(self.folder / m) for m in models if self.rank_of[m] == self.rank}
        self.bytes: Counter[str] = Counter()
        self.in_flight: deque[list[Any]] = deque()

        self.readers: dict[str, set[int]] = defaultdict(set)
        for action in self.plan["actions"]:
            for port in action["inputs"]:
                self.readers[port["tensor"]].add(self.rank_of[action["model"]])
        # The last rank collects the outputs, so that the first never waits for a batch to finish.
        self.holders = defaultdict(set, {tensor: set(ranks) for tensor, ranks in self.readers.items()})
        for port in self.plan["outputs"]:
            self.holders[port["tensor"]].add(self.ranks - 1)
        self.next_of = {e["tensor"]: e["next"] for e in self.plan["externals"] if e["kind"] == "state"}
        for _ in self.next_of:  # One state's next value may be another state.
            for tensor, following in self.next_of.items():
                self.holders[following] |= self.holders[tensor]
            if not self.next_of.keys() & self.next_of.values():
                break
        self.kept = {
            e["tensor"]: literal(e) if e["kind"] == "literal" else read_stored(self.folder, e, True)
            for e in self.plan["externals"]
            if not is_given(e) and self.rank in self.holders[e["tensor"]]
        }

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        """Runs one batch. Only the last rank gets the outputs."""
        given = (external["tensor"] for external in self.plan["externals"] if is_given(external))
        tensors = dict(zip(given, inputs, strict=True))
        tensors |= {name: x.clone() if torch.is_tensor(x) else x for name, x in self.kept.items()}
        self.in_flight.append([])
        for action in self.plan["actions"]:
            self.follow(action, tensors)
        self.kept |= {name: tensors[self.next_of[name]] for name in self.next_of if name in self.kept}
        self.wait(batches_left=self.ranks)
        return [tensors[port["tensor"]] for port in self.plan["outputs"] if self.rank == self.ranks - 1]

    # [follow]
    def follow(self, action: Fields, tensors: dict[str, Any]) -> None:
        maker = self.rank_of[action["model"]]
        if maker == self.rank:
            inputs = [tensors[port["tensor"]] for port in action["inputs"]]
            results = self.shards[action["model"]](action, inputs)
            for port, result in zip(action["outputs"], results, strict=True):
                tensors[port["tensor"]] = result
                for rank in self.holders[port["tensor"]] - {maker}:
                    self.in_flight[-1] += send(torch.as_tensor(result), rank)
                    purpose = "traffic" if rank in self.readers[port["tensor"]] else "outputs_and_state"
                    self.bytes[purpose] += torch.as_tensor(result).nbytes
        else:
            for port in action["outputs"]:
                if self.rank in self.holders[port["tensor"]]:
                    tensors[port["tensor"]] = receive(port, maker)
        for name in action["release"]:
            tensors.pop(name, None)

    # [/follow]
    def wait(self, batches_left: int = 0) -> None:
        """Bounds how far a rank runs ahead, and so the memory that its unsent tensors take."""
        while len(self.in_flight) > batches_left:
            for transfer in self.in_flight.popleft():
                transfer.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("plan", type=Path)
    parser.add_argument("inputs", type=Path, help="a list of batches from torch.save, each a flat list")
    parser.add_argument("outputs", type=Path, help="where the last rank saves each batch's outputs")
    parser.add_argument("--init-method", default="env://", help="how the ranks find each other")
    options = parser.parse_args()

    rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    dist.init_process_group("gloo", options.init_method, rank=rank, world_size=ranks)
    stage = Stage(options.plan)
    outputs = [stage(batch) for batch in torch.load(options.inputs, weights_only=True)]
    stage.wait()
    sent = torch.tensor([stage.bytes["traffic"], stage.bytes["outputs_and_state"]])
    dist.all_reduce(sent)
    if rank == ranks - 1:
        torch.save(outputs, options.outputs)
        print(json.dumps({"traffic_bytes": sent[0].item(), "outputs_and_state_bytes": sent[1].item()}))
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
