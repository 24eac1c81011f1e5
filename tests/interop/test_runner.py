"""The Runner of scripts/run_plan, on plans with phases, steps, constants and state."""

import json
import shutil
import sys

import numpy as np
import onnx
import pytest
import run_plan
import torch
from command import FIXTURES, fxgraph
from layers import batch, exported
from litert_harness import noise, unpack
from onnx_harness import model_of
from run_plan import Runner
from tflite_fixtures import pack

BIAS, CACHE = np.float32([1, 2]), np.float32([10, 20])


def encode(x, bias):
    return (x + bias,)


def decode(memory, token, cache):
    return memory * token + cache, cache + token


def save_torch(path, function, arity):
    class Decoder(torch.nn.Module):
        def forward(self, memory, token, cache):
            return memory.mul(token).add(cache), cache.add_(token)

    class Encoder(torch.nn.Module):
        def forward(self, x, bias):
            return (bias.add_(x),)  # The constant must not change for the next run.

    module = Decoder() if function is decode else Encoder()
    torch.export.save(torch.export.export(module, tuple(torch.ones(2) for _ in range(arity))), path)


def save_onnx(path, function, _):
    encoder = "g (float[2] x, float[2] bias) => (float[2] y) { y = Add(x, bias) }"
    decoder = """g (float[2] memory, float[2] token, float[2] cache) => (float[2] logits, float[2] after) {
        scaled = Mul(memory, token)  logits = Add(scaled, cache)  after = Add(cache, token) }"""
    onnx.save(model_of(decoder if function is decode else encoder), path)


def ports(**tensors):
    return [{"name": name, "tensor": f"t{number}"} for name, number in tensors.items()]


def decoding_plan(folder, encoder, decoder):
    """An encoder, then two steps of a decoder that has a cache and is given a token for each."""
    for name, function, arity in ((encoder, encode, 2), (decoder, decode, 3)):
        (save_torch if name.endswith(".pt2") else save_onnx)(folder / name, function, arity)
    BIAS.tofile(folder / "bias.bin")
    CACHE.tofile(folder / "cache.bin")
    vector = {"dtype": "float32", "shape": [2]}
    externals = [
        {"tensor": "t0", "kind": "input", "name": "x"},
        {"tensor": "t1", "kind": "constant", "path": "bias.bin"},
        {"tensor": "t2", "kind": "state", "name": "cache", "path": "cache.bin", "next": "t9"},
        {"tensor": "t3", "kind": "sampled", "name": "token", "value": "a field of the user's own"},
        {"tensor": "t4", "kind": "sampled", "name": "token"},
    ]
    actions = [{"model": encoder, "phase": "encode", "inputs": ports(x=0, bias=1), "outputs": ports(y=5)}]
    for step, (token, cache, made) in enumerate([(3, 2, 6), (4, 7, 8)]):
        actions.append({"model": decoder, "phase": "decode", "step": step})
        actions[-1]["inputs"] = ports(memory=5, token=token, cache=cache)
        actions[-1]["outputs"] = ports(logits=made, after=made + 1)
        actions[-1]["release"] = [f"t{number}" for number in (token, cache, made)]
    plan = {
        "fxgraph_plan": 1,
        "externals": [external | vector for external in externals],
        "shards": [{"model": name, "weight_bytes": 0} for name in (encoder, decoder)],
        "actions": actions,
        "outputs": ports(memory=5, final=9),
    }
    (folder / "plan.json").write_text(json.dumps(plan))
    return folder


# [decoding]
def generate(runner, x, token, sample):
    runner.supply("x", x)
    runner.run("encode")
    while action := runner.upcoming:
        runner.supply("token", token)
        runner.run("decode", action["step"])
        token = sample(runner.get("logits"))
        yield token


# [/decoding]
@pytest.fixture
def folder(tmp_path):
    return decoding_plan(tmp_path, "e.onnx", "d.onnx")


@pytest.mark.parametrize("models", [("e.pt2", "d.pt2"), ("e.onnx", "d.onnx"), ("e.pt2", "d.onnx")])
def test_a_decoding_loop(tmp_path, models):
    runner = Runner(decoding_plan(tmp_path, *models))
    x, cache = np.float32([3, 4]), CACHE
    for then in (runner.next_run, runner.reset, runner.next_run):
        token = np.float32([1, 1])
        for sampled in generate(runner, x, token, lambda logits: logits % 7):
            logits, cache = decode(*encode(x, BIAS), token, cache)
            token = logits % 7
            np.testing.assert_array_equal(sampled, token)
        np.testing.assert_array_equal(runner.get("final"), cache)
        with pytest.raises(ValueError, match="'t6' is not alive"):
            runner.get("t6")
        then()
        cache = CACHE if then == runner.reset else cache
    np.testing.assert_array_equal(runner.state["cache"], cache)


@pytest.mark.parametrize(("keep_loaded", "expected"), [(False, "eded"), (True, "ed")])
def test_loads(folder, monkeypatch, keep_loaded, expected):
    loads, load = [], run_plan.load_shard
    monkeypatch.setattr(run_plan.runner, "load_shard", lambda path: loads.append(path.stem) or load(path))
    runner = Runner(folder, keep_loaded=keep_loaded)
    runner([BIAS] * 3)
    np.testing.assert_array_equal(runner([BIAS] * 3)[1], CACHE + 4 * BIAS)
    assert "".join(loads) == expected


def test_calls_that_do_not_fit_the_plan(folder):
    runner = Runner(folder)
    runner.supply("t0", BIAS)
    for call, cause in (
        (lambda: runner.run("decode"), "next is step 0 of the phase 'encode'"),
        (lambda: runner.supply("t1", BIAS), "no input called 't1'"),
        (runner.run, r"the sampled 'token' \(t3\) has not been supplied"),
        (runner.next_run, "not over"),
        (lambda: runner([BIAS] * 3), "under way"),
    ):
        with pytest.raises(ValueError, match=cause):
            call()
    runner.supply("token", BIAS)
    runner.supply("token", 2 * BIAS)
    runner.run()
    np.testing.assert_array_equal(runner.outputs()[1], CACHE + 3 * BIAS)


@pytest.mark.parametrize(
    ("pointer", "value", "cause"),
    [
        ("fxgraph_plan", 2, "plan.json: this is not an fxgraph plan"),
        ("actions", None, "needs a field 'actions'"),
        ("actions/1", 7, r"actions\[1\] is not an object"),
        ("actions/0/inputs/0/tensor", "t5", "reads t5, which nothing has made"),
        ("actions/2/inputs/1/tensor", "t3", r"reads t3, which actions\[1\] has released"),
        ("actions/2/outputs/0/tensor", "t6", "makes t6 a second time"),
        ("actions/2/model", "other.onnx", "not a listed shard"),
        ("actions/2/release/0", "t5", r"outputs\[0\] reads t5, which actions\[2\]"),
        ("externals/2/next", "t7", "next value of the state .* has released"),
        ("externals/1/path", "..\\bias.bin", "outside its folder"),
        ("externals/1/path", "absent.bin", "absent.bin is missing"),
        ("externals/1/shape", [3], r"has 8 bytes, but float32 \[3\] takes 12"),
        ("externals/1/shape", [None], "needs a full shape"),
        ("externals/1/dtype", "object", "which numpy lacks"),
    ],
)
def test_a_damaged_plan_is_refused(folder, pointer, value, cause):
    owner = plan = json.loads((folder / "plan.json").read_text())
    *route, last = (int(key) if key.isdigit() else key for key in pointer.split("/"))
    for key in route:
        owner = owner[key]
    owner[last] = value
    (folder / "plan.json").write_text(json.dumps(plan))
    with pytest.raises(ValueError, match=cause):
        Runner(folder)


def test_the_stored_plan_opens(tmp_path):
    shutil.copy(FIXTURES / "plan-1.json", tmp_path / "plan.json")
    assert [action["step"] for action in run_plan.read_plan(tmp_path)[0]["actions"]] == [0, 0, 1]


def test_a_signature_is_called_by_name_whatever_the_order_of_its_subgraph(tmp_path):
    original = FIXTURES / "branches.tflite"
    plan = json.loads(fxgraph("split", original, "--shards", 3, "-o", tmp_path, "--json").stdout)
    assert any(len(action[side]) > 1 for action in plan["actions"] for side in ("inputs", "outputs"))
    for shard in plan["shards"]:
        model = unpack(tmp_path / shard["model"])
        graph = model.subgraphs[0]
        graph.inputs, graph.outputs = list(graph.inputs)[::-1], list(graph.outputs)[::-1]
        (tmp_path / shard["model"]).write_bytes(pack(model))
    inputs = [noise(*external["shape"]).astype(external["dtype"]) for external in plan["externals"]]
    expected = run_plan.run_with_litert(original, inputs)
    assert run_plan.difference(run_plan.run_plan(tmp_path, inputs), expected) is None


@pytest.mark.parametrize(("factor", "status"), [(2.001, 0), (2.5, 1)])
def test_converted_shards_are_compared_with_the_export_within_limits(saved, monkeypatch, factor, status):
    original = saved(exported(lambda m, x: x * 2, (batch(),)))
    text = json.dumps(original.split("--shards", 1)).replace(".pt2", ".onnx")
    plan = json.loads(text)
    plan["actions"][0]["cpuMaxAbsErrors"] = [0.001]
    (original.folder / "plan.json").write_text(json.dumps(plan))
    converted = model_of("g (float[4, 8] x) => (float[4, 8] y) { y = Mul(x, k) }", k=np.float32([factor]))
    onnx.save(converted, original.folder / "shard-0.onnx")
    monkeypatch.setattr(sys, "argv", ["fxgraph-run", str(original.folder), "--compare", str(original.path)])
    assert run_plan.main() == status
