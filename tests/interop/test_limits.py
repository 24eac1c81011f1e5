"""Input past a limit of docs/formats.md is refused, by name and cause, in little memory and time."""

import collections
import json
import resource
import struct
import zipfile
import zlib

import flatbuffers
import numpy as np
import pytest
from command import FIXTURES, MIB, fxgraph, refusal
from tflite_fixtures import Net, pack, table

GIB = 1024 * MIB
DEEP = 10_000
LAYER = FIXTURES / "layer.json"
TINY_LM = FIXTURES / "tiny_lm.pt2"


def capped(memory=128 * MIB):
    """Options for a run. A mapped file does not count as data, so it may be of any length."""

    def apply():
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        resource.setrlimit(resource.RLIMIT_STACK, (2 * MIB, 2 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    return {"preexec_fn": apply}


@pytest.fixture
def refuses(tmp_path):
    """Writes a file, stretched to `length` by a hole, and requires `command` to refuse it."""

    def check(content, cause, command=("size",), length=None, memory=128 * MIB):
        path = tmp_path / "input"
        if isinstance(content, dict):
            content = json.dumps(content)
        with path.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.truncate(length)
        message = refusal(2, *command, path, **capped(memory))
        assert str(path) in message
        assert cause in message.replace(str(path), "")
        assert len(message) < 2000

    return check


# JSON

JSON_READERS = {
    "graph": ('{"fxgraph": 1, "x": ', ["size"]),
    "index": ('{"weight_map": ', ["size"]),
    "pipeline": ('{"steps": ', ["compose"]),
    "analyzers": ("[", ["analyze", LAYER, "--config"]),
}


@pytest.mark.parametrize(("start", "command"), JSON_READERS.values(), ids=JSON_READERS)
def test_json_too_deep_or_too_long(refuses, start, command):
    refuses(start + "[" * DEEP, "256 levels", command)
    refuses(start, "1 GiB", command, length=GIB + 1)


def chain(*values, **fields):
    """A graph whose nodes each read one of `values`, and the result before."""
    values = [{"name": f"w{i}", "kind": "weight"} | value for i, value in enumerate(values)]
    count = len(values)
    values += [{"name": f"v{i}", "bytes": 1} | fields for i in range(count + 1)]
    values[count]["kind"] = "input"
    nodes = [{"name": f"n{i}", "inputs": [f"v{i}", f"w{i}"], "outputs": [f"v{i + 1}"]} for i in range(count)]
    return {"fxgraph": 1, "values": values, "nodes": nodes, "outputs": [f"v{count}"]}


@pytest.mark.parametrize(
    "value",
    [
        {"bytes": 2**60 + 1},
        {"bytes": "99999999999999999999 GiB"},
        {"dtype": "float32", "shape": [2**32, 2**32]},
    ],
    ids=str,
)
def test_a_size_in_a_graph_overflows(refuses, value):
    refuses(chain(value), "1 EiB")


@pytest.mark.parametrize("number", [2**63, 2**64 + 1, 1e300])
def test_a_number_in_a_graph_overflows(refuses, number):
    refuses(chain({"bytes": number}), "too large")
    refuses(chain({"shape": [number]}), "too large")


@pytest.mark.parametrize("verb", ["size", "split", "cuts", "analyze", "bits"])
def test_a_sum_of_weights_overflows(refuses, verb):
    refuses(chain(*[{"bytes": 2**60}] * 16), "1 EiB", [verb])


@pytest.mark.parametrize("command", [["split", "--budget", 1], ["cuts"], ["analyze"]], ids=str)
def test_a_sum_of_activations_overflows(refuses, command):
    refuses(chain(*[{"bytes": 1}] * 17, bytes=2**60), "1 EiB", command)


# Pipelines


def pipeline(steps, **fields):
    return {"models": {"m": str(LAYER)}, "inputs": {"x": {}}, "steps": steps, "outputs": ["y"]} | fields


CALL = {"call": "m", "inputs": ["x"], "outputs": ["y"]}


def test_a_pipeline_repeats_without_bound(refuses):
    refuses(pipeline([CALL | {"repeat": 2**62}]), "100000 calls", ["compose"])
    refuses(pipeline([CALL | {"repeat": 2**64}]), "steps[0].repeat", ["compose"])
    refuses(pipeline([{"repeat": 1000, "steps": [CALL | {"repeat": 1000}]}]), "100000 calls", ["compose"])
    idle = [{"repeat": 50_000, "steps": [{"repeat": 50_000, "steps": []}]}]
    refuses(pipeline(idle), "100000 calls", ["compose"])


@pytest.mark.parametrize(("shape", "cause"), [([256 * MIB + 1], "256 MiB"), ([2**32, 2**32], "1 EiB")])
def test_a_typed_constant_is_too_large(refuses, shape, cause):
    constants = {"c": {"dtype": "int8", "shape": shape, "value": 0}}
    refuses(pipeline([CALL], constants=constants), cause, ["compose"])


def test_a_pipelines_budget_is_too_large(refuses):
    refuses(pipeline([CALL], budget=2**62), "1 EiB", ["compose"])


def test_typed_constants_are_too_large_together(refuses):
    sizes = {"a": MIB, "b": 256 * MIB}
    constants = {name: {"dtype": "int8", "shape": [size], "value": 0} for name, size in sizes.items()}
    refuses(pipeline([CALL], constants=constants), "256 MiB in all", ["compose"])


# YAML

KERNELS = ["ops", LAYER, "--against"]


def test_yaml_too_deep_or_too_long(refuses):
    refuses("- op: add.out\n", "4 MiB", KERNELS, length=4 * MIB + 1)
    refuses("[" * DEEP, "levels deep", KERNELS)
    refuses("- " * DEEP + "x", "levels deep", KERNELS)
    wide = json.dumps({f"k{i}": 0 for i in range(65)})
    refuses(f"- {wide}", "64 fields", KERNELS)
    refuses(f"operators: {{add: {wide}}}", "64 fields", KERNELS)


def test_yaml_aliases_are_never_unfolded(refuses, tmp_path):
    lines = ["- &a0 {op: add.out}"]
    lines += [f"- &a{i + 1} {{op: add.out, x: [*a{i}, *a{i}, *a{i}]}}" for i in range(100)]
    (tmp_path / "kernels.yaml").write_text("\n".join(lines))
    output = tmp_path / "list.yaml"
    fxgraph("oplist", "--ops_schema_yaml_path", tmp_path / "kernels.yaml", "-o", output, **capped())
    assert "aten::add.out" in output.read_text()
    refuses("\n".join([*lines, "- [*a100, *a100]"]), "line 102", KERNELS)
    refuses("&loop [*loop]", "line 1", KERNELS)


# safetensors


def safetensors(shape, offsets):
    header = json.dumps({"w": {"dtype": "F32", "shape": shape, "data_offsets": offsets}}).encode()
    return struct.pack("<Q", len(header)) + header


def test_safetensors(refuses):
    refuses(struct.pack("<Q", 100_000_001) + b'{"w":', "100,000,000", length=200 * MIB)
    refuses(safetensors([2**31, 2**31], [0, 0]), "1 EiB")
    refuses(safetensors([1], [2**63 - 5, 2**63 - 1]), "cut off")
    header = b'{"w":' + b"[" * DEEP
    refuses(struct.pack("<Q", len(header)) + header, "256 levels")


# Zip archives: .pt2 and torch.save


def edited(suffix, edit, tmp_path, source=TINY_LM):
    """An archive, after `edit` has had the entry whose name ends in `suffix`."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(tmp_path / "edited", "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if name.endswith(suffix) else old.read(name))
    return (tmp_path / "edited").read_bytes()


@pytest.mark.parametrize(("source", "entry"), [(TINY_LM, "model.json"), (FIXTURES / "training.pth", ".pkl")])
@pytest.mark.parametrize(("stated", "cause"), [(2 * GIB, "64 times its length"), (1000, "does not inflate")])
def test_an_entry_inflates_without_bound(refuses, tmp_path, source, entry, stated, cause):
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(b" " * MIB) + packer.flush(zlib.Z_FULL_FLUSH)
    stream = block * 2048 + packer.flush()
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(tmp_path / "bomb", "w") as new:
        for name in old.namelist():
            new.writestr(name, stream if name.endswith(entry) else old.read(name))
            if name.endswith(entry):
                new.getinfo(name).compress_type = zipfile.ZIP_DEFLATED
                new.getinfo(name).file_size = stated
    refuses((tmp_path / "bomb").read_bytes(), cause)


SYMBOL = b"Symbol('s27', positive=True, integer=True)"


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (b"(" * DEEP + SYMBOL + b")" * DEEP, "symbolic size"),
        (b"-" * DEEP + SYMBOL, "symbolic size"),
        (b"1+" * 40_000 + SYMBOL, "symbolic size"),
        (b"Integer(1099511627776)", "1 EiB"),
    ],
    ids=["brackets", "signs", "length", "product"],
)
def test_a_formula_of_a_program(refuses, tmp_path, formula, cause):
    def edit(text):
        sized = b'"sizes": [{"as_expr": {"expr_str": "%s", "hint": {"as_int": %d}}}, {"as_int": %d}, '
        return text.replace(b'"sizes": [', sized % (formula, 2**40, 2**40), 1)

    refuses(edited("model.json", edit, tmp_path), cause)


def test_a_weight_of_a_program_overflows(refuses, tmp_path):
    def edit(text):
        return text.replace(b'[{"as_int": 256}, {"as_int": 24}]', b'[{"as_int": %d}, {"as_int": 24}]' % 2**62)

    refuses(edited("weights_config.json", edit, tmp_path), "1 EiB")


def pickled_tensor(shape):
    def numbers(items):
        return b"(" + b"".join(b"\x8a\x08" + struct.pack("<q", item) for item in items) + b"t"

    storage = b"(\x8c\x07storagectorch\nFloatStorage\n\x8c\x010\x8c\x03cpuK\x01tQ"
    layout = b"K\x00" + numbers(shape) + numbers([0] * len(shape))
    return b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + layout + b"\x89}tR"


PICKLES = {
    "tuples": (b"N" + b"\x85" * DEEP, "256 deep"),
    "lists": (b"]" * DEEP + b"a" * (DEEP - 1), "256 deep"),
    "itself": (b"]2a", "256 deep"),
    "repeats": (b"N" + b"2\x86" * 100, "repeats its objects"),
    "rank": (pickled_tensor([1] * 65), "64 dimensions"),
    "product": (pickled_tensor([2**32, 2**32]), "1 EiB"),
    "text": (b"\x8d" + struct.pack("<Q", 2**64 - 1), "cut off"),
}


def checkpoint(pickle, tmp_path):
    return edited(".pkl", lambda _: b"\x80\x04" + pickle + b".", tmp_path, FIXTURES / "training.pth")


@pytest.mark.parametrize(("pickle", "cause"), PICKLES.values(), ids=PICKLES)
def test_a_pickle(refuses, tmp_path, pickle, cause):
    refuses(checkpoint(pickle, tmp_path), cause)


def test_a_pickle_of_too_many_objects(refuses, tmp_path):
    refuses(checkpoint(b"]0" * (2**23 + 1), tmp_path), "2^23 objects", memory=2 * GIB)
    refuses(checkpoint(b"(" * (2**25 + 1), tmp_path), "2^25 references", memory=GIB)


# ONNX, written by hand since protobuf will not nest so deep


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


# Flatbuffers: TFLite and ExecuTorch

Repeated = collections.namedtuple("Repeated", "table count")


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


def flatbuffer(root, identifier):
    """A table is a dict by slot, and a numpy scalar a field. An object is stored once."""
    builder, built = flatbuffers.Builder(), {}

    def build(item):
        if id(item) not in built:
            built[id(item)] = item, build_new(item)
        return built[id(item)][1]

    def build_new(item):
        if isinstance(item, str):
            return builder.CreateString(item)
        if isinstance(item, np.ndarray):
            return builder.CreateNumpyVector(item)
        if isinstance(item, Repeated):
            target = build(item.table)
            builder.Prep(4, 0)
            distances = builder.Offset() - target + 4 * np.arange(item.count, 0, -1)
            return builder.CreateNumpyVector(distances.astype("uint32"))
        if isinstance(item, list):
            offsets = [build(each) for each in item]
            builder.StartVector(4, len(offsets), 4)
            for offset in reversed(offsets):
                builder.PrependUOffsetTRelative(offset)
            return builder.EndVector()
        offsets = {slot: build(each) for slot, each in item.items() if not isinstance(each, np.generic)}
        builder.StartObject(max(item) + 1)
        for slot, each in item.items():
            if slot in offsets:
                builder.PrependUOffsetTRelativeSlot(slot, offsets[slot], 0)
            else:
                getattr(builder, f"Prepend{each.dtype.name.title()}Slot")(slot, int(each), 0)
        return builder.EndObject()

    builder.Finish(build(root), identifier)
    return bytes(builder.Output())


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


# Options


@pytest.mark.parametrize(
    "words",
    [
        ["split", "--shards", 2**64],
        ["split", "--shards", "1e30"],
        ["split", "--budget", 2**64],
        ["split", "--budget", "1e30G"],
        ["split", "--effort", "1e999"],
        ["split", "--dim", f"s27={2**64}"],
        ["cuts", "--device-budget", 2**64],
        ["size", "--top", 2**64],
        ["size", "--max", 2**64],
        ["graph", "--depth", 2**64],
    ],
    ids=str,
)
def test_a_number_that_does_not_fit_names_its_option(words):
    assert words[1] in refusal(2, words[0], TINY_LM, *words[1:], **capped())


@pytest.mark.parametrize("size", [2**40, 2**64 - 1])
def test_a_dimension_that_overflows(size):
    assert str(TINY_LM) in refusal(2, "split", TINY_LM, "--dim", f"s27={size}", **capped())


@pytest.mark.parametrize("model", [LAYER, FIXTURES / "tied.safetensors"], ids=["graph", "checkpoint"])
@pytest.mark.parametrize("count", [2**31, 2**64 - 1])
def test_more_shards_than_could_ever_be(model, count):
    assert str(count) in refusal(1, "split", model, "--shards", count, **capped())


def test_the_largest_numbers_are_as_good_as_no_limit(tmp_path):
    (tmp_path / "graph.json").write_text(json.dumps(chain(*[{"bytes": 2**i} for i in range(59)])))

    def output(verb, *words):
        return fxgraph(verb, tmp_path / "graph.json", *words, **capped()).stdout

    assert output("size", "--top", 2**64 - 1) == output("size", "--top", 0)
    assert output("cuts", "--effort", "1e300") == output("cuts")
    assert output("split", "--shards", 3, "--effort", "1e300") == output("split", "--shards", 3)
    assert len(output("split", "--sweep").splitlines()) < 100


# Memory


@pytest.mark.parametrize(
    "command", [["size", "--json"], ["split", "--json"], ["analyze"], ["graph"]], ids=str
)
def test_running_out_of_memory_is_a_plain_message(tmp_path, command):
    """The cap rises until the command succeeds, so that memory runs out in every phase."""
    (tmp_path / "graph.json").write_text(json.dumps(chain(*[{"bytes": 64}] * 3000)))
    failures = 0
    for memory in range(2 * MIB, 128 * MIB, MIB // 2):
        done = fxgraph(*command, tmp_path / "graph.json", status=(0, 2), **capped(memory))
        if done.returncode == 0:
            break
        assert done.stderr.endswith("out of memory\n")
        failures += 1
    assert failures > 0
    assert done.returncode == 0
