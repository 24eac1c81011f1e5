"""Calls the fxgraph command that the environment variable FXGRAPH names."""

import functools
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
KIB = 1024
MIB = 1024 * KIB


def executable():
    path = Path(os.environ.get("FXGRAPH", ""))
    if not path.is_file():
        raise pytest.UsageError("set FXGRAPH to the path of the fxgraph command")
    return path.resolve()


def command_line(*arguments):
    return [str(word) for word in (executable(), *arguments)]


def fxgraph(*arguments, status=(0,), **options):
    """Runs the command, which must end with one of the given statuses."""
    done = subprocess.run(command_line(*arguments), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode in status, f"{' '.join(done.args)}\n{done.stderr}"
    return done


def refusal(status, *arguments, **options):
    """The message of a command that must fail."""
    done = fxgraph(*arguments, status=(status,), **options)
    assert done.stderr.strip()
    return done.stderr


def size_of(model):
    return json.loads(fxgraph("size", model, "--json").stdout)


def plan_for(model, *options):
    """The plan that `split` prints, or None if it says that the options cannot be met."""
    done = fxgraph("split", model, "--json", *options, status=(0, 1))
    return json.loads(done.stdout) if done.returncode == 0 else None


def weights_of(plan):
    return [shard["weight_bytes"] for shard in plan["shards"]]


@functools.cache
def strategies():
    offered = re.search(r"--strategy.*One of ([\w, ]+)", fxgraph("split", "--help").stdout)
    names = re.findall(r"\w+", offered[1])
    assert {"greedy", "ordered"} <= set(names)
    return names
