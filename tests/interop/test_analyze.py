"""The analyze command against torch's own counts, and a user's version of it."""

import json
import shutil
import statistics
import subprocess

import numpy as np
import onnx
import pytest
import torch
from command import FIXTURES, ROOT, fxgraph, refusal
from counts import analysis_of, counted_macs
from onnx import helper, numpy_helper
from torch import nn
from torch.nn import functional


class Calls(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def attention(query, key, value):
    return functional.scaled_dot_product_attention(query, key, value, enable_gqa=True)


def grouped(rows, experts):
    return torch._grouped_mm(rows, experts, torch.tensor([3, 12], dtype=torch.int32))


# A module or function, and the shapes of its inputs. No two sizes that could be confused are equal.
OPERATIONS = {
    "linear": (nn.Linear(5, 7), [(2, 3, 5)]),
    "grouped": (nn.Conv2d(6, 10, (3, 2), stride=2, groups=2), [(2, 6, 9, 11)]),
    "depthwise": (nn.Conv1d(6, 12, 3, groups=6), [(2, 6, 9)]),
    "transposed": (nn.ConvTranspose2d(6, 10, 3, stride=2, groups=2), [(2, 6, 5, 7)]),
    "addmm": (torch.addmm, [(7,), (3, 5), (5, 7)]),
    "baddbmm": (torch.baddbmm, [(7,), (2, 3, 5), (2, 5, 7)]),
    "broadcast": (torch.matmul, [(2, 1, 3, 5), (4, 5, 7)]),
    "no_grad": (torch.no_grad()(lambda a, b: (a @ b).relu()), [(3, 5), (5, 7)]),
    "resized": (nn.Sequential(nn.Upsample(scale_factor=2), nn.Conv2d(3, 5, 1)), [(1, 3, 4, 6)]),
    "attention": (attention, [(2, 4, 3, 8), (2, 2, 5, 8), (2, 2, 5, 6)]),
}


def export(function, shapes):
    inputs = tuple(torch.randn(shape) for shape in shapes)
    return torch.export.export(Calls(function), inputs), inputs


@pytest.mark.parametrize("decomposed", [False, True])
@pytest.mark.parametrize("name", OPERATIONS)
def test_multiply_accumulates_equal_torchs(tmp_path, name, decomposed):
    program, inputs = export(*OPERATIONS[name])
    torch.export.save(program.run_decompositions() if decomposed else program, tmp_path / "model.pt2")
    found = analysis_of(tmp_path / "model.pt2", "multiply_accumulates")
    assert found["total"] == counted_macs(program.module(), inputs) > 0
    assert found["uncounted"] == {}


def test_what_cannot_be_counted_is_listed(tmp_path):
    program, _ = export(lambda a, b: torch.einsum("ij,jk", a, b), [(3, 5), (5, 7)])
    torch.export.save(program, tmp_path / "model.pt2")
    assert analysis_of(tmp_path / "model.pt2", "multiply_accumulates")["uncounted"] == {
        "aten.einsum.default": 1
    }


@pytest.mark.parametrize(("experts", "total"), [((2, 16, 8), 12 * 16 * 8), ((16, 8), 0)])
def test_each_row_meets_one_expert(tmp_path, experts, total):
    inputs = (torch.randn(12, 16).bfloat16(), torch.randn(experts).bfloat16())
    torch.export.save(torch.export.export(Calls(grouped), inputs), tmp_path / "model.pt2")
    found = analysis_of(tmp_path / "model.pt2", "multiply_accumulates")
    assert (found["total"], "aten._grouped_mm.default" in found["uncounted"]) == (total, total == 0)


@pytest.mark.parametrize("key", ["multiply_accumulates", "operator_counts", "peak_activations"])
def test_a_checkpoint_says_nothing_of_a_run(key):
    assert analysis_of(FIXTURES / "tied.safetensors", key) is None


def test_buffers_are_not_parameters(tmp_path):
    program, _ = export(nn.BatchNorm1d(4).eval(), [(2, 4)])
    torch.export.save(program, tmp_path / "model.pt2")
    found = analysis_of(tmp_path / "model.pt2", "parameters")
    assert (found["total"], found["buffers"]) == (8, 9)
    assert analysis_of(tmp_path / "model.pt2", "unused_weights")["names"] == ["function.num_batches_tracked"]


def test_copies_among_initializers_a_constant_and_a_branch(tmp_path):
    square, table = np.random.default_rng(0).random((2, 1000, 256), np.float32)
    square, table = square[:256], table[:, :64]

    def graph(name, nodes, inputs, weights):
        result = helper.make_tensor_value_info(nodes[-1].output[0], onnx.TensorProto.FLOAT, None)
        stored = [numpy_helper.from_array(array, key) for key, array in weights.items()]
        return helper.make_graph(nodes, name, inputs, [result], stored)

    copies = {f"copy{i}": square for i in range(10)}
    branches = {
        "then_branch": graph("a", [helper.make_node("Neg", ["inner"], ["x"])], [], {"inner": square}),
        "else_branch": graph("b", [helper.make_node("Sum", ["constant", *copies], ["y"])], [], {}),
    }
    nodes = [
        helper.make_node("Constant", [], ["constant"], value=numpy_helper.from_array(square)),
        helper.make_node("If", ["flag"], ["z"], **branches),
    ]
    flag = helper.make_tensor_value_info("flag", onnx.TensorProto.BOOL, [])
    model = helper.make_model(graph("main", nodes, [flag], copies | {"table": table, "flipped": table.T}))
    onnx.save(model, tmp_path / "model.onnx")
    found = analysis_of(tmp_path / "model.onnx", "duplicate_weights")
    assert (found["copy_bytes"], found["transposed_bytes"]) == (2_883_584, 256_000)
    assert analysis_of(tmp_path / "model.onnx", "parameters")["total"] == 12 * square.size + 2 * table.size
    assert analysis_of(tmp_path / "model.onnx", "unused_weights")["names"] == ["table", "flipped"]


def keys_in(done):
    return [row["key"] for row in json.loads(done.stdout)]


def test_choosing_analyzers():
    model = FIXTURES / "tiny_lm.pt2"
    listed = keys_in(fxgraph("analyze", "--list", "--json"))
    assert keys_in(fxgraph("analyze", model, "--json", "--with", *listed)).count("FileSizeAnalyzer") == 1
    for words in (["model_bits", "parameters"], ["model_bits,parameters"]):
        assert keys_in(fxgraph("analyze", model, "--json", "--with", *words)) == ["model_bits", "parameters"]
    on_request = {"duplicate_weights", "FileSizeAnalyzer", "FileSizeAccumulator"}
    assert set(keys_in(fxgraph("analyze", model, "--json"))) == set(listed) - on_request
    assert ", ".join(listed) in refusal(2, "analyze", model, "--with", "nothing")


def test_a_folder_of_samples(tmp_path):
    sizes = [0, 100, 2500, 7000]
    for size in sizes:
        (tmp_path / "samples" / str(size)).mkdir(parents=True)
        (tmp_path / "samples" / str(size) / "sample").write_bytes(bytes(size))
    config = tmp_path / "config.json"
    config.write_text('[{"key": "FileSizeAnalyzer", "kwargs": {"unit": "B"}}]')
    (found,) = json.loads(fxgraph("analyze", tmp_path / "samples", "--config", config, "--json").stdout)
    spread = {"mean": statistics.mean(sizes), "deviation": statistics.pstdev(sizes)}
    assert found["result"].pop("unit") == "B"
    assert found["result"] == pytest.approx({"count": 4} | spread)


def test_a_users_command_built_outside_the_tree(tmp_path):
    def run(*command):
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)

    project, build = shutil.copytree(ROOT / "examples/own_command", tmp_path / "project"), tmp_path / "build"
    run("cmake", "-S", project, "-B", build, "-GNinja", f"-DFXGRAPH_SOURCE={ROOT}")
    run("cmake", "--build", build)

    config = tmp_path / "config.json"
    config.write_text('[{"key": "wide_nodes", "kwargs": {"least": 2}}]')
    options = ["--config", config, "--with", "largest", "total_weight", "--json"]
    found = json.loads(run(build / "own_command", FIXTURES / "layer.json", *options).stdout)
    assert [row["result"] for row in found] == [
        ["fc"],
        [{"name": "fc.weight", "value": 4096}],
        {"bytes": 4096, "unknown": 0},
    ]
