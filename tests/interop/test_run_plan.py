"""scripts/run_plan, which users keep."""

import json
import re
import subprocess
import sys
import weakref

import pytest
import run_plan
import torch
from command import FIXTURES, ROOT, fxgraph
from layers import batch, exported

VIEW_WRITE = FIXTURES / "view_write.pt2"


@pytest.fixture
def shards(tmp_path):
    fxgraph("split", VIEW_WRITE, "--shards", 3, "-o", tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture
def status_of(monkeypatch):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["fxgraph-run", *map(str, arguments)])
        return run_plan.main()

    return call


def test_as_a_program(tmp_path):
    model = FIXTURES / "tiny_lm.pt2"
    fxgraph("split", model, "--budget", "64KiB", "-o", tmp_path / "out")
    script = [sys.executable, ROOT / "scripts" / "fxgraph-run", tmp_path / "out", "--compare", model]
    assert "equal the original" in subprocess.check_output(script, text=True)


def test_given_inputs(shards, tmp_path, status_of, capsys):
    torch.save((torch.randn(4, 16),), tmp_path / "inputs.pt")
    assert status_of(shards / "plan.json", "--inputs", tmp_path / "inputs.pt") == 0
    assert capsys.readouterr().out == "output 0: torch.float32 [4, 16]\n"
    assert status_of(shards, "--inputs", tmp_path / "inputs.pt", "--compare", VIEW_WRITE) == 0


def test_a_difference_gives_status_1(shards, status_of, capsys):
    assert status_of(shards, "--compare", FIXTURES / "control_flow.pt2") == 1
    assert "output 0 differs" in capsys.readouterr().out


def test_the_wrong_inputs_give_status_2(shards, tmp_path, status_of, capsys):
    torch.save([batch(), batch()], tmp_path / "inputs.pt")
    assert status_of(shards, "--inputs", tmp_path / "inputs.pt") == 2
    assert "takes 1 inputs, but 2" in capsys.readouterr().err


@pytest.mark.parametrize("comment", ["// why\n", "/* why */"])
@pytest.mark.parametrize("after", ["^", "{", '"actions"', '"actions":', r"\[", ",", r"\Z"])
def test_a_comment_is_named_as_the_cause(tmp_path, status_of, capsys, after, comment):
    text = (FIXTURES / "plan-1.json").read_text()
    at = re.search(after, text).end()
    (tmp_path / "plan.json").write_text(text[:at] + comment + text[at:])
    assert status_of(tmp_path) == 2
    message = capsys.readouterr().err
    line = text[:at].count("\n") + 1
    assert f"{tmp_path / 'plan.json'}: line {line}," in message
    assert "does not read comments" in message


def test_slashes_in_a_string_are_no_comment(tmp_path):
    (tmp_path / "plan.json").write_text('{"note": "http://x /* y */" "fxgraph_plan": 1}')
    with pytest.raises(ValueError, match=r"plan\.json: Expecting ','"):
        run_plan.read_plan(tmp_path)


def test_each_side_gets_its_own_inputs_and_random_numbers(saved, status_of):
    def forward(m, x, *, shift):
        return m.b(m.a(x.add_(shift)) + torch.rand_like(x))

    original = saved(exported(forward, kwargs={"shift": batch()}))
    original.split("--shards", 2)
    assert status_of(original.folder, "--compare", original.path) == 0


@pytest.mark.parametrize("route", ["relative", "absolute", "link"])
def test_a_path_may_not_leave_the_folder(shards, route):
    plan = json.loads((shards / "plan.json").read_text())
    outside = (shards / plan["actions"][-1]["model"]).rename(shards.parent / "outside.pt2")
    (shards / "link.pt2").symlink_to(outside)
    names = {"relative": "../outside.pt2", "absolute": str(outside), "link": "link.pt2"}
    plan["actions"][-1]["model"] = names[route]
    (shards / "plan.json").write_text(json.dumps(plan))
    with pytest.raises(ValueError, match="outside its folder"):
        run_plan.run_plan(shards, [torch.randn(4, 16)], lambda *_: pytest.fail("a shard ran"))


def test_one_shard_and_only_live_tensors_are_in_memory(shards, monkeypatch):
    weights, results, load = [], [], torch.export.load

    def watched_load(path):
        assert not any(weight() is not None for weight in weights)
        program = load(path)
        weights.extend(map(weakref.ref, program.state_dict.values()))
        return program

    def watched_run(path, inputs):
        assert sum(result() is not None for result in results) <= len(inputs)
        outputs = run_plan.run_with_torch(path, inputs)
        results.extend(map(weakref.ref, outputs))
        return outputs

    monkeypatch.setattr(torch.export, "load", watched_load)
    run_plan.run_plan(shards, [torch.randn(4, 16)], watched_run)
    assert (len(weights), len(results)) == (6, 3)


def test_a_tolerance_can_be_given(shards, status_of, capsys):
    other = ("--compare", FIXTURES / "control_flow.pt2")
    assert status_of(shards, *other, "--atol", "1e-6") == 1
    assert status_of(shards, *other, "--atol", "1e6") == 0
    assert "within rtol 0 and atol 1000000.0" in capsys.readouterr().out


def test_a_runtimes_error_names_the_file_that_was_running(shards, tmp_path, status_of, capsys):
    torch.save([torch.randn(4, 3)], tmp_path / "inputs.pt")
    assert status_of(shards, "--inputs", tmp_path / "inputs.pt") == 2
    assert "running " + str(shards / "shard-0.pt2") in capsys.readouterr().err
    assert status_of(shards, "--inputs", tmp_path / "inputs.pt", "--compare", VIEW_WRITE) == 2
    assert f"running {VIEW_WRITE}" in capsys.readouterr().err
