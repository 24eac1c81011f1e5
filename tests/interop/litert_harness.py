"""Splits TFLite files, and compares the shards with the original in LiteRT."""

import json
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from command import fxgraph
from run_plan import run_plan, run_with_litert
from tflite_fixtures import schema


def unpack(path):
    return schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)


def split(model, *options, under=None):
    """The plan and its folder, or None if the options cannot be met."""
    folder = Path(tempfile.mkdtemp(dir=under or model.parent))
    if fxgraph("split", model, "-o", folder, *options, status=(0, 1)).returncode == 1:
        return None
    return json.loads((folder / "plan.json").read_text()), folder


def every_split(model, *options, under=None, most=8):
    """One shard, two, and so on while the model can be cut further."""
    found = []
    for count in range(1, most + 1):
        if (written := split(model, "--shards", count, *options, under=under)) is None:
            break
        found.append(written)
    return found


class Session:
    """Keeps every shard loaded, and calls each through the signature and the names in the plan."""

    def __init__(self, plan, folder):
        self.plan = plan
        self.runners = []
        for action in plan["actions"]:
            interpreter = Interpreter(str(folder / action["model"]))
            assert list(interpreter.get_signature_list()) == [action["signature"]]
            self.runners.append(interpreter.get_signature_runner(action["signature"]))

    def __call__(self, inputs):
        tensors = {port["tensor"]: given for port, given in zip(self.plan["externals"], inputs, strict=True)}
        for action, runner in zip(self.plan["actions"], self.runners, strict=True):
            results = runner(**{port["name"]: tensors[port["tensor"]] for port in action["inputs"]})
            tensors |= {port["tensor"]: results[port["name"]] for port in action["outputs"]}
        return [tensors[port["tensor"]] for port in self.plan["outputs"]]


def assert_equal(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def check_splits(splits, original, *calls):
    """Each split must give the original's very bits, by signature and through the plan script."""
    assert splits
    for inputs in calls:
        expected = run_with_litert(original, inputs)
        assert all(np.isfinite(output).all() for output in expected)
        for plan, folder in splits:
            assert_equal(Session(plan, folder)(inputs), expected)
            assert_equal(run_plan(folder, inputs), expected)


def noise(*shape):
    return np.random.default_rng(1).normal(size=shape).astype("float32")
