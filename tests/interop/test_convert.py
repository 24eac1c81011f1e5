"""The guards around a converter. tests/large runs the real one."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from command import fxgraph, refusal
from litert_harness import Session, assert_equal
from run_plan import run_plan
from tflite_fixtures import Net

INPUTS = [np.full((1, 8), i / 10, "float32") for i in range(12)]


def converting(fault):
    script = Path(__file__).with_name("mock_converter.py")
    return "--convert", sys.executable, "--convert-arg", script, "--convert-arg", fault


@pytest.fixture
def command(tmp_path):
    """Splits a model of twelve inputs, whose order matters, in two."""
    net = Net()
    inputs = [net.input([1, 8]) for _ in INPUTS]
    x = inputs[0]
    for other in inputs[1:]:
        x = net.apply("SUB", other, x)
    net.returns(net.dense(net.dense(x)), signature="main")
    words = ["split", net.save(tmp_path / "model.tflite"), "--budget", 256, "-o", tmp_path / "out"]
    for i, example in enumerate(INPUTS):
        example.tofile(tmp_path / f"{i}.bin")
        words += ["--example", f"in{i}={tmp_path}/{i}.bin"]
    return words


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_names_are_in_natural_order_and_errors_are_recorded(command, tmp_path):
    fxgraph(*command[:6])
    expected = run_plan(tmp_path / "out", INPUTS)
    plan = json.loads(fxgraph(*command, *converting("slight"), "--json").stdout)
    first, second = plan["actions"]
    assert [port["name"] for port in first["inputs"]] == [f"args_{i}" for i in range(12)]
    assert first["signature"] == "converted"
    assert first["cpuMaxAbsErrors"] == [0]
    assert second["cpuMaxAbsErrors"] == [pytest.approx(0.0005, rel=0.01)]
    assert set(contents(tmp_path / "out")) == {"plan.json", "shard-0.tflite", "shard-1.tflite"}
    assert_equal(Session(plan, tmp_path / "out")(INPUTS), expected)
    assert_equal(run_plan(tmp_path / "out", INPUTS), expected)


FAULTS = {
    "crash": "failed with status 3",
    "hang": "time limit",
    "nothing": "did not write it",
    "format": "not a TFLite file",
    "size": "2 GB",
    "signatures": "2 signatures",
    "names": "'first' does not end in its position",
    "counts": "0 inputs in place of 1",
    "types": "float32 [2, 8]",
    "short": "takes 32 bytes",
    "nan": "not finite",
    "wrong": "but the source gives",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_leaves_the_earlier_output_whole(command, tmp_path, fault):
    fxgraph(*command[:6])
    before = contents(tmp_path / "out")
    message = refusal(1, *command, *converting(fault), "--convert-timeout", 5 if fault == "hang" else 300)
    assert FAULTS[fault] in message
    assert fault == "hang" or "shard-1.tflite (main, step 0)" in message
    assert contents(tmp_path / "out") == before


def test_mistakes_in_the_arguments(command, tmp_path):
    assert "cannot start" in refusal(2, *command, "--convert", f"touch {tmp_path}/made")
    assert "example of the input 'in11'" in refusal(2, *command[:-2], *converting("none"))
    assert "did you mean 'in1'" in refusal(2, *command, "--example", "In1=x", *converting("none"))
    (tmp_path / "3.bin").write_bytes(b"1234")
    assert "3.bin: the example for 'in3' has 4 bytes" in refusal(2, *command, *converting("none"))
    assert not (tmp_path / "out").exists() and not (tmp_path / "made").exists()


def test_a_pipeline_is_run_until_every_shard_is_checked(tmp_path):
    net = Net()
    net.returns(net.dense(net.input([1, 8])), signature="main")
    net.save(tmp_path / "layer.tflite")
    step = {"inputs": ["x"], "outputs": ["x"], "repeat": 2}
    pipeline = {
        "models": {"a": "layer.tflite", "b": "layer.tflite"},
        "inputs": {"x": {"example": 0.5}},
        "steps": [{"call": "a", **step}, {"call": "b", **step}],
        "outputs": ["x"],
    }
    (tmp_path / "pipeline.json").write_text(json.dumps(pipeline))
    fxgraph("compose", tmp_path / "pipeline.json", "-o", tmp_path / "plain")
    done = fxgraph("compose", tmp_path / "pipeline.json", "-o", tmp_path / "out", *converting("none"))
    said = [line.split(maxsplit=1)[1] for line in done.stderr.splitlines() if line.endswith(".tflite")]
    assert said == ["converting a-0.tflite", "checking a-0.tflite", "converting b-0.tflite"]
    assert_equal(run_plan(tmp_path / "out", INPUTS[3:4]), run_plan(tmp_path / "plain", INPUTS[3:4]))
