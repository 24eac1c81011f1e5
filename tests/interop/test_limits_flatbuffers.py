"""The limits on TFLite and ExecuTorch files."""

import struct

import numpy as np
import pytest
from command import MIB, fxgraph
from flatbuffers import flexbuffers
from limits import GIB, Repeated, capped, flatbuffer
from tflite_fixtures import Net, pack, table

# TFLite


def branching(levels, callee):
    """Each subgraph but the last calls another twice."""
    net = Net()
    for level in range(levels):
        options = table("IfOptions", thenSubgraphIndex=callee(level), elseSubgraphIndex=callee(level))
        net.op("IF", [net.input([1], "bool")], [], options)
        net.begin()
    return pack(net.model)


def test_tflite_nesting(refuses):
    refuses(branching(100, lambda level: level + 1), "32 deep")
    refuses(branching(1, lambda level: level), "call themselves")
    refuses(branching(30, lambda level: level + 1), "the tables unfold")


def test_tflite_of_too_many_tensors(refuses):
    count = 2**21
    model = {0: np.uint32(3), 2: [{0: Repeated({1: np.uint8(0)}, count)}]}
    refuses(flatbuffer(model, b"TFL3"), f"{count} tensors", memory=512 * MIB)


def test_tflite_sizes(refuses):
    net = Net()
    net.returns(net.input([2**31 - 1] * 3))
    refuses(pack(net.model), "1 EiB")
    net = Net()
    net.returns(net.constant(np.zeros(4, "int8"), outside=True))
    net.model.buffers[-1].offset, net.model.buffers[-1].size = 2**64 - 2, 4
    refuses(pack(net.model), "cut off")


def test_tflite_names_and_ranks(refuses):
    net = Net()
    net.input([1] * 65)
    refuses(pack(net.model), "64 dimensions")
    net = Net()
    net.apply("c" * 1025, net.input([1]))
    refuses(pack(net.model), "over 1024")
    net = Net()
    net.op("ADD_N", [net.weight(1) for _ in range(2000)], [net.tensor([1], name="m" * 300_000 + "/sum")])
    refuses(pack(net.model), "long name", memory=GIB)


def test_tflite_dispatch_options(refuses, tmp_path):
    def dispatching(name):
        net = Net()
        net.returns(net.apply("DISPATCH_OP", net.input([1])))
        options = flexbuffers.Dumps({"bytecode_offset": 0, "bytecode_size": 0, "name": name})
        net.graph.operators[0].customOptions = np.frombuffer(options, "uint8")
        return pack(net.model)

    (tmp_path / "short").write_bytes(dispatching("n" * 4000))
    fxgraph("size", tmp_path / "short", **capped())
    refuses(dispatching("n" * 4096), "over 4 KiB")


@pytest.mark.parametrize("identifier", [b"TFL3", b"ET12"])
def test_a_table_lies_past_2_gib(refuses, identifier):
    refuses(struct.pack("<I", 2 * GIB) + identifier, "limit of 2 GiB", length=3 * GIB)


# ExecuTorch


def program(plan):
    """An ExecuTorch program of one method."""
    return flatbuffer({1: [{0: "forward"} | plan]}, b"ET12")


def program_tensor(shape, dtype=6):
    return {0: np.uint8(5), 1: {0: np.uint8(dtype), 2: np.array(shape, "int32")}}


def test_executorch(refuses):
    refuses(program({0: "f" * 1025}), "1024 bytes")
    refuses(program({2: [program_tensor([1] * 65)]}), "64 dimensions")
    refuses(program({2: [program_tensor([2**31 - 1] * 3)]}), "1 EiB")
    refuses(program({8: np.array([0, 2**63, 2**63], "uint64")}), "1 EiB")
    refuses(program({2: Repeated(program_tensor([1] * 64), 20_000)}), "16 times")
    jumps = [{0: np.uint8(4), 1: {1: np.int32(200 - level)}} for level in range(100)]
    jumps += [{0: np.uint8(5), 1: {0: np.int32(0)}}] * 100  # Frees, for the branches to end on.
    refuses(program({2: [{0: np.uint8(3), 1: {0: np.uint8(1)}}], 5: [{2: jumps}]}), "32 deep")


def calls_with_a_list(tensors, count, arguments=1):
    values = [*tensors, {0: np.uint8(10), 1: {0: np.arange(len(tensors), dtype="int32")}}]
    call = {0: np.uint8(1), 1: {1: np.array([len(tensors)] * arguments + [0], "int32")}}
    return program({2: values, 5: [{2: Repeated(call, count)}], 6: [{0: "aten::cat", 1: "out"}]})


def test_executorch_lists(refuses, tmp_path):
    refuses(calls_with_a_list([program_tensor([1])] * 1000, 1000), "64 times")
    tensors = [program_tensor([1]), program_tensor([1], dtype=3)]
    oplist = ["oplist", "-o", tmp_path / "list.yaml", "--model_file_path"]
    refuses(calls_with_a_list(tensors, 1, arguments=257), "256 kernel keys", oplist)


def calls_to_xnnpack(count, nodes, shape=(1,)):
    """A program that calls one delegate `count` times, whose nodes are of no known kind."""
    value = {0: np.uint8(1), 1: {0: np.uint16(1), 2: np.array(shape, "uint32")}}
    graph = {1: Repeated({0: np.uint8(0)}, nodes), 2: [value], 4: np.zeros(1, "uint32")}
    blob = {0: np.frombuffer(flatbuffer(graph, b"XN01"), "uint8")}
    call = {0: np.uint8(2), 1: {1: np.zeros(1, "int32")}}
    plan = {0: "forward", 2: [program_tensor([1])], 3: np.zeros(1, "int32"), 5: [{2: Repeated(call, count)}]}
    plan[7] = [{0: "XnnpackBackend", 1: {0: np.uint8(0)}}]
    return flatbuffer({1: [plan], 3: [blob]}, b"ET12")


def test_executorch_delegates(refuses, tmp_path):
    (tmp_path / "modest").write_bytes(calls_to_xnnpack(10, 1000, shape=[1] * 16))
    fxgraph("size", tmp_path / "modest", **capped())
    refuses(calls_to_xnnpack(1, 1, shape=[1] * 17), "16 dimensions")
    refuses(calls_to_xnnpack(10_000, 1000), "delegate calls unfold", memory=512 * MIB)
