"""The plan keeps the model's inputs and outputs, whatever they are and in their order."""

import math

import pytest
import torch
from layers import LAYER_BYTES, WIDTH, batch, exported
from run_plan import run_plan
from torch import nn


def readers_of(plan, tensor):
    actions = enumerate(plan["actions"])
    return [index for index, action in actions if tensor in (port["tensor"] for port in action["inputs"])]


def test_odd_outputs_a_late_input_and_a_skip(saved):
    def forward(m, x, late):
        skip = m.a(x)
        y = m.c(m.b(skip.relu()) + 1) * late + skip
        return x, y, y, m.constant

    program = exported(forward, (batch(), batch()), constant=torch.randn(2))
    original = saved(program)
    original.split_every_way(reaching=3)
    plan = original.split("--strategy", "greedy", budgets=[LAYER_BYTES + 8])
    x, late = plan["externals"]
    assert (x["name"], late["name"]) == ("x", "late")
    assert [port["name"] for port in plan["outputs"]] == ["x", "add_1", "add_1", "constant"]
    assert plan["outputs"][0]["tensor"] == x["tensor"]
    assert plan["outputs"][1] == plan["outputs"][2]
    assert readers_of(plan, late["tensor"]) == [2]
    (skip,) = (port for port in plan["actions"][0]["outputs"] if port["name"] == "linear")
    assert readers_of(plan, skip["tensor"]) == [2]


def test_keywords_and_containers(saved):
    def forward(m, pair, unused, *, shift, named):
        y = m.b(m.a(pair[1]) + named["z"])
        return {"sum": m.d(m.c(y) + shift) * named["a"], "parts": [y, pair[0] + 1]}

    kwargs = {"named": {"z": batch(), "a": batch()}, "shift": batch()}
    saved(exported(forward, ([batch(), batch()], batch()), kwargs)).split_every_way(reaching=4)


def with_literals(m, count, x, scale, mode, nothing, flag):
    y = m.b(m.a(x) * count)
    return None, m.d(m.c(y) * scale), 7, 2.5, -math.inf, flag, count


def test_literal_inputs_and_outputs(saved):
    original = saved(exported(with_literals, (3, batch(), 0.5, "mean", None, True)))
    plan = original.split_every_way(reaching=4)
    inputs = [external for external in plan["externals"] if external["kind"] == "input"]
    assert [external.get("value", "free") for external in inputs] == [3, "free", 0.5, "mean", None, True]
    with pytest.raises(ValueError, match="fixed count to 3"):
        run_plan(original.folder, [4, *original.inputs[0][1:]])


def test_returned_weights(saved):
    def forward(m, x):
        return m.a.weight, m.c(m.b(m.a(x))), m.only_returned, m.a.weight

    saved(exported(forward, only_returned=nn.Parameter(batch(WIDTH)))).split_every_way(reaching=4)


def test_a_model_without_inputs(saved):
    saved(exported(lambda m: m.c(m.b(m.a.weight)), ())).split_every_way(reaching=1)


def test_a_model_without_weights(saved):
    finest = saved(exported(lambda m, x: x.sin().cos() + x)).split_every_way(reaching=1)
    assert len(finest["shards"]) == 3


def test_a_model_without_operators(saved):
    plan = saved(exported(lambda m, x: x)).split()
    assert plan["outputs"][0]["tensor"] == plan["externals"][0]["tensor"]


def test_operators_with_several_results(saved):
    def forward(m, x):
        values, _ = m.a(x).sort()
        _, places = m.b(values).topk(WIDTH)
        first, _, third, _ = m.c(places.float()).unbind()
        return m.d(first), third

    saved(exported(forward)).split_every_way(reaching=4)


def test_tensors_inside_lists_and_keywords(saved):
    def forward(m, x):
        early = m.a(x)
        columns = early.argmax(dim=0)
        y = m.c(m.b(early))[:, columns]
        y = torch.searchsorted(x, y, sorter=x.argsort()) + y.clamp(max=early)
        return m.d(torch.stack([y, early]).clone(memory_format=torch.contiguous_format))

    saved(exported(forward)).split_every_way(reaching=4)
