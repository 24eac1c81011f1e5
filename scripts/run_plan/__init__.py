"""Runs the plans that fxgraph writes. Copy this folder into your project, and start from `Runner`."""

from .command import main
from .compare import difference
from .externals import is_given, literal, read_stored
from .plan_file import Fields, read_plan
from .runner import Runner, run_plan
from .runtimes import Runtime, load_shard, run_with_litert, run_with_onnxruntime, run_with_torch

__all__ = [
    "Fields",
    "Runner",
    "Runtime",
    "difference",
    "is_given",
    "literal",
    "load_shard",
    "main",
    "read_plan",
    "read_stored",
    "run_plan",
    "run_with_litert",
    "run_with_onnxruntime",
    "run_with_torch",
]
