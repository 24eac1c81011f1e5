"""`cuts`, on device and server shards that then run."""

import itertools
import json

import pytest
import torch
from command import FIXTURES, fxgraph, refusal
from harness import Pipeline, stored_weights
from torch import nn


def cuts_of(model, *options):
    return json.loads(fxgraph("cuts", model, "--json", *options).stdout)


def figures(point):
    return point["device_bytes"], point["sent_bytes"]


def write_and_run(original, *options):
    """Writes the chosen cut, compares it with the original, and weighs the device's file."""
    result = cuts_of(original.path, *options, "-o", original.folder)
    chosen = result["chosen"]
    assert result["plan"]["files"] == [side for side in (chosen["device"], chosen["server"]) if side]
    original.compare(Pipeline(original.folder))
    if chosen["device"]:
        assert sum(stored_weights(original.folder / chosen["device"])[0].values()) == chosen["device_bytes"]
    return chosen


@pytest.fixture
def bottleneck(saved):
    widths = [256, 512, 8, 512, 10]
    layers = [nn.Linear(a, b, bias=False) for a, b in itertools.pairwise(widths)]
    return saved(torch.export.export(nn.Sequential(*layers), (torch.randn(1, 256),)))


def test_the_narrow_layer_is_chosen(bottleneck):
    result = cuts_of(bottleneck.path)
    assert result["proven"]
    assert figures(result["baseline"]) == (0, 1024)
    assert [figures(point) for point in result["front"]] == [(0, 1024), (540_672, 32)]
    chosen = write_and_run(bottleneck, "--device-budget", "528KiB")
    assert (*figures(chosen), chosen["server_bytes"]) == (540_672, 32, 36_864)
    assert "* sends 32 B" in fxgraph("cuts", bottleneck.path).stdout


def test_a_device_that_is_too_small_sends_the_raw_input(bottleneck):
    remote = write_and_run(bottleneck, "--device-budget", 540_671)
    assert (remote["device"], remote["sent_bytes"]) == (None, 1024)
    assert "the device runs nothing" in fxgraph("cuts", bottleneck.path, "--device-budget", 0).stdout


def test_a_model_that_narrows_to_its_end_runs_on_the_device(saved):
    local = write_and_run(saved(torch.export.export(nn.Linear(8, 2), (torch.randn(1, 8),))))
    assert (local["server"], local["sent_bytes"]) == (None, 8)


def test_every_cut_of_a_convolutional_net_runs(saved):
    stages = [(nn.Conv2d(3, 3, 3, stride=2), nn.BatchNorm2d(3), nn.ReLU(inplace=True)) for _ in range(3)]
    net = nn.Sequential(nn.AvgPool2d(2), *(layer for stage in stages for layer in stage)).eval()
    original = saved(torch.export.export(net, (torch.randn(1, 3, 64, 64),)))
    front = cuts_of(original.path)["front"]
    assert [point["sent_bytes"] for point in front] == [12 * side * side for side in (32, 15, 7, 3)]
    for point in front:
        assert figures(write_and_run(original, "--device-budget", point["device_bytes"])) == figures(point)


def test_without_effort_the_front_is_unproven(bottleneck):
    result = cuts_of(bottleneck.path, "--effort", 0)
    assert not result["proven"]
    assert figures(result["chosen"]) == (540_672, 32)


def test_bad_options_are_named(bottleneck):
    assert "--device-budget" in refusal(2, "cuts", bottleneck.path, "--device-budget", "lots")
    assert "no module matches" in refusal(2, "cuts", bottleneck.path, "--keep", "missing")


def test_a_checkpoint_is_refused():
    assert "tied.safetensors: a checkpoint has no" in refusal(2, "cuts", FIXTURES / "tied.safetensors")


def test_unknown_sizes_are_not_called_proved(tmp_path):
    graph = json.loads((FIXTURES / "layer.json").read_text())
    assert "proved complete" in fxgraph("cuts", FIXTURES / "layer.json").stdout
    del graph["values"][0]["bytes"]
    (tmp_path / "graph.json").write_text(json.dumps(graph))
    assert "only if the unknown sizes" in fxgraph("cuts", tmp_path / "graph.json").stdout
