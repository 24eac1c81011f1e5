"""The limits on ONNX files, written by hand since protobuf will not nest so deep."""

from command import MIB
from limits import DEEP, GIB


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(tag, content):
    if isinstance(content, int):
        return varint(tag << 3) + varint(content)
    content = content.encode() if isinstance(content, str) else content
    return varint(tag << 3 | 2) + varint(len(content)) + content


def onnx_model(graph, functions=b""):
    opsets = field(8, field(2, 18)) + field(8, field(1, "own") + field(2, 1))
    return field(1, 8) + field(7, graph) + opsets + functions


def onnx_weight(dims, rest=b""):
    return field(5, b"".join(field(1, size) for size in dims) + field(2, 1) + field(8, "w") + rest)


def onnx_call(level):
    return field(4, f"f{level}") + field(7, "own")


def onnx_functions(count, callees):
    def function(level):
        calls = b"".join(field(7, onnx_call(callee)) for callee in callees(level))
        return field(25, field(1, f"f{level}") + field(10, "own") + calls)

    return onnx_model(field(1, onnx_call(0)), b"".join(map(function, range(count))))


def test_onnx_sizes(refuses, tmp_path):
    refuses(onnx_model(b""), "2 GiB", length=2 * GIB)
    refuses(onnx_model(onnx_weight([1] * 65)), "64 dimensions")
    refuses(onnx_model(onnx_weight([2**32, 2**32])), "1 EiB")
    (tmp_path / "data").write_bytes(bytes(4))
    entries = {"location": "data", "offset": str(2**64 - 2), "length": "4"}
    outside = b"".join(field(13, field(1, key) + field(2, text)) for key, text in entries.items())
    refuses(onnx_model(onnx_weight([1], outside + field(14, 1))), "cut off")


def test_onnx_nesting(refuses):
    graph = b""
    for _ in range(DEEP):
        graph = field(1, field(4, "If") + field(5, field(1, "then_branch") + field(6, graph) + field(20, 5)))
    refuses(onnx_model(graph), "64 deep")
    refuses(onnx_functions(DEEP, lambda level: [level + 1]), "64 deep")
    refuses(onnx_functions(1, lambda level: [level]), "call themselves")
    refuses(onnx_functions(60, lambda level: [level + 1] * 2), "1000000 nodes")


def test_onnx_nodes(refuses):
    attributes = b"".join(field(5, field(1, f"a{i}") + field(3, 0) + field(20, 2)) for i in range(257))
    refuses(onnx_model(field(1, field(4, "Relu") + attributes)), "256 attributes")
    refuses(onnx_model(field(1, field(4, "Split") + field(2, "") * 65_537)), "65536 outputs")


def test_onnx_shapes_that_are_copied(refuses):
    shape = field(2, field(1, field(2, "n" * 200_000)))
    source = field(11, field(1, "x") + field(2, field(1, field(1, 1) + shape)))
    nodes = b"".join(field(1, field(1, "x") + field(2, f"y{i}") + field(4, "Relu")) for i in range(20_000))
    refuses(onnx_model(source + nodes), "names and shapes unfold", memory=512 * MIB)


def test_onnx_sparse_tensor_with_external_data(refuses):
    outside = field(13, field(1, "location") + field(2, "data")) + field(14, 1)
    values = field(1, 1) + field(2, 1) + field(8, "w") + outside
    refuses(onnx_model(field(15, field(1, values) + field(3, 4))), "save it inline")
