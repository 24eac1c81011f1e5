"""Where LiteRT reads a file in a way that its schema does not tell."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from command import refusal, size_of
from counts import analysis_of
from litert_harness import Session, assert_equal, check_splits, every_split, noise, split
from tflite_fixtures import Net, branches, table


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.tflite"


def test_data_in_buffer_zero_belongs_to_no_tensor(path):
    net = Net()
    net.returns(net.dense(net.dense(net.input([1, 8]))))
    net.model.buffers[0].data = np.ones(32, "uint8")
    sections = size_of(net.save(path))["sections"]
    assert (sections["tensors"], sections["unreferenced"]) == (512, 32)
    check_splits(every_split(path), path, [noise(1, 8)])


def handle_to_variable(net):
    made = net.tensor([], "resource")
    net.op("VAR_HANDLE", [], [made], table("VarHandleOptions", container="", sharedName="kept"))
    return made


def number_of_variable(net):
    return net.constant(np.int32([3]))


@pytest.mark.parametrize("strategy", ["greedy", "ordered", "best"])
@pytest.mark.parametrize("variable", [handle_to_variable, number_of_variable])
def test_a_read_stays_after_the_write_before_it(path, variable, strategy):
    net = Net()
    x, handle = net.input([1, 8]), variable(net)
    first = net.dense(x)
    net.op("ASSIGN_VARIABLE", [handle, net.dense(first)], [])
    kept = net.like(x)
    net.op("READ_VARIABLE", [handle], [kept])
    net.returns(net.dense(net.apply("ADD", net.dense(kept), first)), signature="run")
    splits = every_split(net.save(path), "--strategy", strategy)
    assert len(splits) > 2
    expected = Interpreter(str(path)).get_signature_runner()(in0=noise(1, 8)).values()
    for written in splits:
        assert_equal(Session(*written)([noise(1, 8)]), expected)


def test_a_filter_without_data_is_not_mistaken_for_its_bias(path):
    net = Net()
    net.op("FULLY_CONNECTED", [net.input([2, 3]), net.tensor([5, 3]), net.weight(5)], [net.tensor([2, 5])])
    found = analysis_of(net.save(path), "multiply_accumulates")
    assert (found["total"], len(found["uncounted"])) == (0, 1)


def test_a_composite_is_counted_and_a_branch_is_not(path):
    found = analysis_of(branches().save(path), "multiply_accumulates")
    assert (found["total"], found["uncounted"]) == (2 * 8 * 8, {"IF": 1})


def test_shared_large_options_are_written_once(path):
    net = Net()
    net.returns(net.apply("large", net.apply("large", net.input([1, 8]))))
    for op in net.graph.operators:
        op.largeCustomOptionsOffset, op.largeCustomOptionsSize = 4096, 10_000
    path.write_bytes(net.save(path).read_bytes().ljust(14_096, b"\0"))
    assert size_of(split(path, "--shards", 1)[1] / "shard-0.tflite")["sections"]["custom_options"] == 10_000


def long_operator_name(net):
    net.apply("c" * 2000, net.input([1]))


def high_rank(net):
    net.input([1] * 65)


def long_module(net):
    result = net.tensor([1], name="m" * 300_000 + "/sum")
    net.op("ADD_N", [net.tensor([1], buffer=net.buffer(bytes(4))) for _ in range(2000)], [result])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (long_operator_name, "over 1024 letters"),
        (high_rank, "over 64 dimensions"),
        (long_module, "long name"),
    ],
)
def test_a_small_file_cannot_ask_for_much(path, damage, cause):
    net = Net()
    damage(net)
    assert cause in refusal(2, "size", net.save(path))
