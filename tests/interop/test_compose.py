import copy
import json
import sys

import numpy as np
import pytest
import torch
from command import FIXTURES, fxgraph, refusal
from harness import assert_equal, check_releases
from run_plan import run_plan
from torch import nn


class Decoder(nn.Module):
    """Writes each step into a cache, and reads all of it."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(8, 8), nn.Linear(8, 8)
        self.register_buffer("cache", torch.randn(16, 8))

    def forward(self, memory, position, noise):
        self.cache.index_copy_(0, position, self.first(memory.mean(0, keepdim=True) + noise))
        return self.second(self.cache.sum(0, keepdim=True)), position + 1, None


PIPELINE = {
    "budget": 300,
    "models": {"encoder": "encoder.pt2", "decoder": {"file": "decoder.pt2"}},
    "inputs": {"x": {"shape": [5, 8], "kind": "audio", "rate": 16000}, "noise_{step}": {}},
    "constants": {"position": {"dtype": "int64", "shape": [1], "value": [2]}},
    "steps": [
        {"call": "encoder", "inputs": ["x"], "outputs": ["memory"]},
        {
            "call": "decoder",
            "repeat": 3,
            "inputs": ["memory", "position", "noise_{step}"],
            "outputs": ["y_{step}", "position", None],
        },
    ],
    "outputs": ["y_{step}", "position"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("pipeline")
    encoder = nn.Sequential(nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 8))
    example = torch.arange(24.0).reshape(8, 3).T  # Its elements are not stored in order.
    rows = ({0: torch.export.Dim("rows")},)
    torch.export.save(torch.export.export(encoder, (example,), dynamic_shapes=rows), made / "encoder.pt2")
    inputs = (torch.randn(5, 8), torch.tensor([0]), torch.randn(1, 8))
    torch.export.save(torch.export.export(Decoder(), inputs), made / "decoder.pt2")
    return made


def written(folder, pipeline):
    (folder / "pipeline.json").write_text(json.dumps(pipeline))
    return folder / "pipeline.json"


def changed(path, value):
    pipeline = holder = copy.deepcopy(PIPELINE)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return pipeline


SOUND = changed(["models", "decoder", "budget"], "850")


def test_a_pipeline_equals_its_models(folder, tmp_path):
    plan = json.loads(fxgraph("compose", written(folder, SOUND), "-o", tmp_path, "--json").stdout)
    assert plan == json.loads((tmp_path / "plan.json").read_text())
    shards = ["encoder-0.pt2", "encoder-1.pt2", "decoder-0.pt2", "decoder-1.pt2"]
    assert [action["model"] for action in plan["actions"]] == shards + 2 * shards[2:]
    assert [action["step"] for action in plan["actions"]] == [0, 0, 0, 0, 1, 1, 2, 2]
    assert {path.name for path in tmp_path.glob("*.pt2")} == set(shards)
    assert plan["externals"][0].items() >= {"kind": "audio", "rate": 16000, "dtype": "float32"}.items()
    assert [port["name"] for port in plan["outputs"]] == ["y_0", "y_1", "y_2", "position"]
    check_releases(plan)

    encoder, decoder = (torch.export.load(folder / f"{name}.pt2").module() for name in ("encoder", "decoder"))
    state = {}
    for _ in range(2):  # The second run starts from the cache that the first one left.
        x, noises = torch.randn(5, 8), torch.randn(3, 1, 8)
        expected, position = [], torch.tensor([2])
        with torch.no_grad():
            for noise in noises:
                y, position, _ = decoder(encoder(x), position, noise)
                expected.append(y)
        assert_equal(run_plan(tmp_path, [x, *noises], state=state), [*expected, position], "the pipeline")


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (
            ["steps", 1, "call"],
            "decodr",
            "steps[1].call: no model is called 'decodr'; did you mean 'decoder'",
        ),
        (["steps", 0, "inputs"], ["memory"], "steps[0].inputs[0]: no tensor is called 'memory'"),
        (["steps", 0, "inputs"], ["x", "x"], "steps[0]: step 0: 'encoder' takes 1"),
        (["steps", 0, "outputs"], [], "steps[0].outputs: 'encoder' gives 1, but 0 are named"),
        (["steps", 1, "outputs"], ["memory", "position", None], "steps[1]: step 1: 'decoder' was split for"),
        (["steps", 1, "repeats"], 2, "steps[1]: 'repeats' is not a field here"),
        (["steps", 1, "repeat"], 10**12, "steps[1]: the pipeline unfolds to more than"),
        (["steps"], [{"repeat": 10**5, "steps": [{"repeat": 10**5, "steps": []}]}], "unfolds to more than"),
        (["inputs", "x", "dtype"], "int64", "takes float32 [5, 8] as its input"),
        (["constants", "position", "value"], [1, 2], "has 1 elements, but 2 are listed"),
        (["constants", "position", "value"], 0.5, "expected a whole number"),
        (["constants", "position", "value"], "decoder.pt2", "takes 8"),
        (["constants", "c"], {"dtype": "int8", "shape": [], "value": 128}, "128 does not fit int8"),
        (["models", "encoder"], "absent.pt2", "absent.pt2"),
    ],
)
def test_errors_name_the_step(folder, tmp_path, path, value, message):
    pipeline = changed(path, value)
    pipeline["budget"] = "1KiB"
    said = refusal(2, "compose", written(folder, pipeline), "-o", tmp_path / "out")
    assert "pipeline.json: " in said and message in said
    assert not (tmp_path / "out").exists()


class Accumulator(nn.Module):
    def __init__(self, writes_input):
        super().__init__()
        self.writes_input = writes_input
        self.register_buffer("total", torch.zeros(2))

    def forward(self, x):
        return x.add_(1) if self.writes_input else self.total.add_(x)


def test_writes_in_place(tmp_path):
    call = {"call": "m", "repeat": 3, "inputs": ["x"], "outputs": ["y{step}"]}
    pipeline = {"models": {"m": "m.pt2"}, "inputs": {"x": {}}, "steps": [call], "outputs": ["y{step}"]}
    torch.export.save(torch.export.export(Accumulator(False), (torch.ones(2),)), tmp_path / "m.pt2")
    fxgraph("compose", written(tmp_path, pipeline), "-o", tmp_path / "out")
    first, second, third = run_plan(tmp_path / "out", [torch.ones(2)])
    assert (second - first).tolist() == (third - second).tolist() == [1, 1]
    assert "'y0' is given twice" in refusal(
        2, "compose", written(tmp_path, pipeline | {"steps": [call, call]})
    )
    torch.export.save(torch.export.export(Accumulator(True), (torch.ones(2),)), tmp_path / "m.pt2")
    assert "writes to an input" in refusal(2, "compose", written(tmp_path, pipeline))


def test_a_budget_that_cannot_be_met_names_the_model(folder):
    assert "steps[1]: " + str(folder / "decoder.pt2") in refusal(1, "compose", written(folder, PIPELINE))
    fxgraph("compose", written(folder, PIPELINE), "--budget", "1KiB")


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int32", "uint64", "float32", "float64"])
def test_typed_constants_are_those_of_numpy(tmp_path, dtype):
    numbers = np.array([[0, 1, -3.5], [100, 1, 0]]).astype("int64" if "int" in dtype else dtype)
    numbers = (abs(numbers) if dtype[0] == "u" else numbers).astype(dtype)
    constants = {
        name: {"dtype": dtype, "shape": [2, 3], "value": value}
        for name, value in (("listed", numbers.tolist()), ("filled", 1))
    }
    pipeline = {"models": {}, "constants": constants, "steps": [], "outputs": list(constants)}
    fxgraph("compose", written(tmp_path, pipeline), "-o", tmp_path / "out")
    assert (tmp_path / "out/constants/t0.bin").read_bytes() == numbers.tobytes()
    assert (tmp_path / "out/constants/t1.bin").read_bytes() == np.ones(6, dtype).tobytes()


def test_a_converter_gets_the_examples_that_torch_stored(folder, tmp_path):
    first = "json.load(open(sys.argv[1]))['inputs'][0]['path']"
    keep = f"import json, shutil, sys; shutil.copy({first}, '{tmp_path}/x')"
    converter = "--convert", sys.executable, "--convert-arg=-c", "--convert-arg", keep
    for model in (folder / "encoder.pt2", FIXTURES / "tiny_lm.pt2"):
        assert "did not write" in refusal(1, "split", model, "-o", tmp_path / "out", *converter)
        assert (tmp_path / "x").read_bytes() == torch.export.load(model).example_inputs[0][
            0
        ].numpy().tobytes()
