"""TFLite files that the tests build, split by the command and run by LiteRT."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import tflite_fixtures
from ai_edge_litert.interpreter import Interpreter
from command import FIXTURES, ROOT, fxgraph, plan_for, refusal, size_of, weights_of
from flatbuffers import flexbuffers
from litert_harness import Session, assert_equal, check_splits, every_split, noise, split, unpack
from tflite_fixtures import Net, pack, scaled, schema, table


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.tflite"


def crossing(plan):
    """What later shards take from earlier ones."""
    taken = {port["tensor"] for action in plan["actions"] for port in action["inputs"]}
    return [port for action in plan["actions"] for port in action["outputs"] if port["tensor"] in taken]


def plain(item):
    """An unpacked table as data that can be compared."""
    if isinstance(item, list | tuple | np.ndarray):
        return [plain(element) for element in item]
    return {name: plain(field) for name, field in vars(item).items()} if hasattr(item, "__dict__") else item


def test_inline_offset_and_shared_buffers_at_two_batch_sizes(tmp_path):
    model = FIXTURES / "buffers.tflite"
    splits = every_split(model, under=tmp_path)
    assert len(splits) == 4
    check_splits(splits, model, [noise(1, 8)], [noise(5, 8)])
    assert sorted(len(b.data) for b in unpack(splits[0][1] / "shard-0.tflite").buffers[1:]) == [
        6,
        256,
        256,
        256,
    ]


def test_appended_files_go_with_the_models_inputs_and_outputs(tmp_path):
    _, folder = split(FIXTURES / "buffers.tflite", "--shards", 3, under=tmp_path)
    for index in (0, 2):
        assert zipfile.ZipFile(folder / f"shard-{index}.tflite").read("labels") == b"cat\ndog\n"
    assert not zipfile.is_zipfile(folder / "shard-1.tflite")


@pytest.mark.parametrize("strategy", ["greedy", "ordered", "best"])
def test_only_the_small_tensor_crosses(tmp_path, strategy):
    model = FIXTURES / "quantised.tflite"
    written = split(model, "--budget", 64, "--strategy", strategy, under=tmp_path)
    assert [(port["name"], port["dtype"]) for port in crossing(written[0])] == [("narrow0", "int8")]
    check_splits([written], model, [(noise(1, 8) * 40).astype("int8")])


def test_a_shard_holds_just_the_subgraphs_that_it_calls(tmp_path):
    model = FIXTURES / "branches.tflite"
    splits = every_split(model, under=tmp_path)
    plan, folder = splits[-1]
    assert weights_of(plan) == [256, 512, 256]
    assert [len(unpack(folder / name).subgraphs) for name in plan["files"]] == [1, 3, 2]
    check_splits(splits, model, *([noise(1, 8), np.array([flag])] for flag in (True, False)))


def test_a_loop_with_a_weight_in_its_body(path):
    net = Net()
    x, count = net.dense(net.input([1, 8])), net.input([1], "int32")
    y, left = net.like(x), net.tensor([1], "int32")
    net.op("WHILE", [x, count], [y, left], table("WhileOptions", condSubgraphIndex=2, bodySubgraphIndex=1))
    net.returns(net.dense(y))
    net.begin()
    x, count, left = net.input([1, 8]), net.input([1], "int32"), net.tensor([1], "int32")
    net.op("SUB", [count, net.constant(np.int32([1]))], [left])
    net.returns(net.dense(x), left)
    net.begin()
    x, count, goes_on = net.input([1, 8]), net.input([1], "int32"), net.tensor([1], "bool")
    net.op("GREATER", [count, net.constant(np.int32([0]))], [goes_on])
    net.returns(goes_on)
    splits = every_split(net.save(path))
    assert weights_of(splits[-1][0]) == [256, 264, 256]
    check_splits(splits, path, [noise(1, 8), np.int32([3])])


def test_odd_outputs_and_repeated_names(path):
    net = Net()
    x, late = net.input([1, 8]), net.input([1, 8])
    first = net.dense(x)
    net.dense(first)  # Nothing reads this.
    last = net.apply("ADD", net.apply("ADD", net.dense(net.dense(first)), first), late)
    net.returns(last, x, net.weight(3), last, first)
    for tensor in net.graph.tensors:
        tensor.name = "same"
    check_splits(every_split(net.save(path)), path, [noise(1, 8), noise(1, 8) + 1])


def test_each_signature_splits_alone(path):
    net = Net()
    net.returns(net.dense(net.dense(net.input([1, 8]))), signature="encode")
    net.begin()
    shared = net.tensor([8, 8], buffer=1)
    net.returns(net.apply("TANH", net.dense(net.dense(net.input([1, 8]), shared))), signature="decode")
    assert size_of(net.save(path))["overview"]["total_tensor_data_size"] == 3 * 256
    assert "encode, decode" in refusal(2, "split", path, "--shards", 2)
    for name in ("encode", "decode"):
        plan, folder = split(path, "--method", name, "--shards", 2)
        assert [port["name"] for port in plan["externals"] + plan["outputs"]] == ["in0", "out0"]
        expected = Interpreter(str(path)).get_signature_runner(name)(in0=noise(1, 8))
        assert_equal(Session(plan, folder)([noise(1, 8)]), expected.values())


def with_resource_variable():
    def handle():
        made = net.tensor([], "resource")
        net.op("VAR_HANDLE", [], [made], table("VarHandleOptions", container="", sharedName="total"))
        return made

    net = Net()
    net.op("CALL_ONCE", [], [], table("CallOnceOptions", initSubgraphIndex=1))
    x = net.dense(net.input([1, 8]))
    old = net.like(x)
    net.op("READ_VARIABLE", [handle()], [old])
    new = net.dense(net.apply("ADD", old, x))
    net.op("ASSIGN_VARIABLE", [handle(), new], [])
    net.returns(net.dense(new), signature="run")
    net.begin()
    net.op("ASSIGN_VARIABLE", [handle(), net.weight(1, 8)], [])
    return net


def with_variable_tensor():
    net = Net()
    x, state = net.dense(net.input([1, 8])), net.tensor([1, 8], isVariable=True)
    for _ in range(2):
        weights = net.weight(8, 8), net.weight(8, 8), net.weight(8)
        x = net.apply("RNN", x, *weights, state, options=table("RNNOptions"))
    net.returns(net.dense(x), signature="run")
    return net


@pytest.mark.parametrize("build", [with_resource_variable, with_variable_tensor])
def test_state_stays_in_one_shard_and_lasts_over_three_calls(path, build):
    splits = every_split(build().save(path))
    assert len(splits) == 3
    assert "must stay loaded" in fxgraph("split", path).stderr
    original = Interpreter(str(path)).get_signature_runner()
    expected = [original(in0=noise(1, 8))["out0"] for _ in range(3)]
    assert not np.array_equal(expected[0], expected[2])
    for written in splits:
        session = Session(*written)
        assert_equal([session([noise(1, 8)])[0] for _ in range(3)], expected)


def test_sparse_and_per_channel_weights(path):
    net = Net()
    rows = table("DimensionMetadata", format=schema.DimensionType.DENSE, denseSize=8)
    columns = table("DimensionMetadata", format=schema.DimensionType.SPARSE_CSR)
    columns.arraySegmentsType, columns.arraySegments = 2, table("Uint16Vector", values=list(range(9)))
    columns.arrayIndicesType, columns.arrayIndices = 3, table("Uint8Vector", values=[3, 1, 4, 1, 5, 0, 2, 6])
    sparsity = table("SparsityParameters", traversalOrder=[0, 1], dimMetadata=[rows, columns])
    sparse = net.tensor([8, 8], buffer=net.buffer(noise(8).tobytes()), sparsity=sparsity)
    x = net.dense(net.dense(net.input([1, 8])), net.apply("DENSIFY", sparse))
    channels = scaled(*np.linspace(0.01, 0.02, 8))
    net.returns(net.dense(x, net.constant((noise(8, 8) * 30).astype("int8"), quantization=channels)))
    sections = size_of(net.save(path))["sections"]
    assert sections["tensors"] == 256 + 32 + 64
    assert sections["sparse_indices"] == 2 * 4 + 9 * 2 + 8
    assert sections["quantization"] == 8 * 4 + 8 * 8
    splits = every_split(path)
    assert weights_of(splits[-1][0]) == [256, 32, 64]
    check_splits(splits, path, [noise(1, 8)])


def filled(name):
    """Options in which no field has its default."""
    made = table(name)
    for field, default in vars(made).items():
        getter = getattr(getattr(schema, name), field[0].upper() + field[1:]).__code__.co_names
        if "Subgraph" in field or field in ("subgraph", "calledComputations"):
            content = [1] if default is None else 1
        elif default is None:
            content = "text" if "String" in getter else [1, 0, 1]
        else:
            content = not default if isinstance(default, bool) else default + 2
        setattr(made, field, content)
    return made


def test_every_field_of_every_kind_of_options_is_kept(path):
    net = Net()
    x = net.input([1, 8])
    for union in (schema.BuiltinOptions, schema.BuiltinOptions2):
        for name in vars(union):
            if name.endswith("Options"):
                x = net.apply("ABS", x, options=filled(name))
    net.returns(x)
    net.begin()
    _, folder = split(net.save(path), "--shards", 1)
    before, after = (
        [plain([op.builtinOptions, op.builtinOptions2]) for op in unpack(file).subgraphs[0].operators]
        for file in (path, folder / "shard-0.tflite")
    )
    assert len(before) > 140
    assert after == before


def test_custom_options_are_kept_inline_and_at_an_offset(path):
    net = Net()
    y = net.apply("large", net.dense(net.apply("small", net.input([1, 8]))))
    small, _, large = net.graph.operators
    small.customOptions, large.largeCustomOptionsSize = list(b"few"), 4
    net.outside.append((large, "largeCustomOptionsOffset", b"many"))
    net.returns(y)
    assert size_of(net.save(path))["sections"]["custom_options"] == 7
    shard = split(path, "--shards", 1)[1] / "shard-0.tflite"
    small, _, large = unpack(shard).subgraphs[0].operators
    assert bytes(small.customOptions) == b"few"
    assert shard.read_bytes()[large.largeCustomOptionsOffset :][: large.largeCustomOptionsSize] == b"many"


def refused_before_writing(path):
    message = refusal(2, "split", path, "-o", path.parent / "out", "--method", "main")
    assert not (path.parent / "out").exists()
    return message


def test_compiled_code_is_measured_and_not_split(path):
    net = Net()
    net.returns(net.apply("DISPATCH_OP", net.input([1, 8])))
    options = flexbuffers.Dumps({"bytecode_offset": 4096, "bytecode_size": 1000, "name": "f"})
    net.graph.operators[0].customOptions = list(options)
    path.write_bytes(pack(net.model).ljust(4096, b"\0") + b"x" * 1000)
    size = size_of(path)
    assert size["sections"]["delegates"] == size["delegate_blob_data"][0]["num_bytes"] == 1000
    assert size["sections"]["padding"] > 3000
    assert "split it before compiling" in refused_before_writing(path)


def test_external_buffers_are_planned_and_not_written(path):
    net = Net()
    net.returns(net.dense(net.input([1, 8]), net.tensor([8, 8], externalBuffer=77, name="far")))
    net.model.externalBuffers = [table("ExternalBuffer", id=77, length=256)]
    assert weights_of(plan_for(net.save(path))) == [256]
    assert "'far' is in an external buffer" in refused_before_writing(path)


def test_options_of_a_later_schema_are_measured_and_not_written(path):
    for choice in (200, schema.BuiltinOptions.AbsOptions):  # An unknown table, and unknown fields.
        net = Net()
        net.returns(net.apply("ABS", net.dense(net.input([1, 8])), options=filled("Conv2DOptions")))
        net.graph.operators[1].builtinOptionsType = choice
        assert size_of(net.save(path))["sections"]["tensors"] == 256
        assert "newer than this fxgraph" in refused_before_writing(path)


def test_a_subgraph_that_a_custom_operator_may_call_is_not_dropped(path):
    net = Net()
    net.returns(net.apply("FlexWhile", net.input([1, 8])))
    net.begin()
    net.returns(net.dense(net.input([1, 8])))
    assert len(size_of(net.save(path))["tensor_data"]) == 1
    assert "subgraph 1" in refused_before_writing(path)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda m: setattr(m, "version", 4), "schema version is 4"),
        (lambda m: setattr(m.subgraphs[0].tensors[1], "buffer", 99), "buffer 99"),
        (lambda m: setattr(m.subgraphs[0].tensors[1], "shape", [9, 8]), "needs 288 bytes"),
        (lambda m: setattr(m.subgraphs[0].operators[0], "inputs", [99]), "tensor 99"),
        (lambda m: setattr(m.subgraphs[0].operators[0], "opcodeIndex", 99), "operator code 99"),
        (lambda m: setattr(m.subgraphs[0].operators[1].builtinOptions, "thenSubgraphIndex", 9), "subgraph 9"),
        (lambda m: setattr(m.subgraphs[0].operators[1].builtinOptions, "thenSubgraphIndex", 0), "themselves"),
        (lambda m: m.buffers.append(table("Buffer", offset=2**40, size=8)), "cut off"),
    ],
)
def test_damage_is_named(path, damage, cause):
    net = tflite_fixtures.branches()
    damage(net.model)
    message = refusal(2, "size", net.save(path))
    assert cause in message
    assert path.name in message


def test_subgraphs_that_double_at_each_level_are_refused(path):
    net = Net()
    for level in range(1, 31):
        options = table("IfOptions", thenSubgraphIndex=level, elseSubgraphIndex=level)
        net.returns(net.apply("IF", net.input([1]), options=options))
        net.begin()
    assert "unfold" in refusal(2, "size", net.save(path))


def test_the_plan_script_compares_with_the_original(tmp_path):
    model = FIXTURES / "buffers.tflite"
    _, folder = split(model, "--shards", 2, under=tmp_path)
    np.savez(tmp_path / "inputs.npz", noise(2, 8))
    other = tflite_fixtures.buffers()
    other.model.buffers[1].data = np.zeros(256, "uint8")
    for original, status in ((model, 0), (other.save(tmp_path / "other.tflite"), 1)):
        script = [sys.executable, ROOT / "scripts" / "fxgraph-run", folder, "--compare", original]
        assert subprocess.run([*script, "--inputs", tmp_path / "inputs.npz"]).returncode == status


@pytest.mark.parametrize("strategy", ["greedy", "best"])
def test_float_ends_around_an_int8_model_and_a_shared_float16_weight(path, strategy):
    net = Net()
    x, half = net.input([1, 8]), net.apply("DEQUANTIZE", net.constant(noise(8, 8).astype("float16")))
    small = net.tensor([1, 8], "int8", quantization=scaled(0.1))
    net.op("QUANTIZE", [net.dense(net.dense(x, half))], [small])
    wide = net.apply("DEQUANTIZE", small)
    net.returns(wide, net.dense(net.dense(wide), half))
    splits = every_split(net.save(path), "--strategy", strategy)
    assert len(splits) > 2
    assert all(port["shape"] == [1, 8] for plan, _ in splits for port in crossing(plan))
    check_splits(splits, path, [noise(1, 8)])


def test_a_hash_table_stays_with_what_fills_it(path):
    def handle():
        made = net.tensor([1], "resource")
        options = table("HashtableOptions", tableId=5, keyDtype=types.INT64, valueDtype=types.STRING)
        net.op("HASHTABLE", [], [made], options)
        return made

    def strings(text):
        return net.tensor(
            [1], "string", buffer=net.buffer(np.int32([1, 12, 12 + len(text)]).tobytes() + text)
        )

    net, types = Net(), schema.TensorType
    net.op("CALL_ONCE", [], [], table("CallOnceOptions", initSubgraphIndex=1))
    x, key, found = net.dense(net.input([1, 8])), net.input([1], "int64"), net.tensor([1], "string")
    net.op("HASHTABLE_FIND", [handle(), key, strings(b"none")], [found])
    net.returns(net.dense(x), found)
    net.begin()
    net.op("HASHTABLE_IMPORT", [handle(), net.constant(np.int64([7])), strings(b"seven")], [])
    splits = every_split(net.save(path))
    assert len(splits) == 3
    for written in splits:
        assert Session(*written)([noise(1, 8), np.int64([7])])[1] == [b"seven"]


def test_a_returned_variable_is_refused(path):
    net = with_variable_tensor()
    net.returns(next(i for i, tensor in enumerate(net.graph.tensors) if tensor.isVariable))
    net.model.signatureDefs = []
    assert "is a variable" in refused_before_writing(net.save(path))


@pytest.mark.parametrize(
    ("name", "inputs", "output", "count"),
    [
        ("FULLY_CONNECTED", [[2, 3], [5, 3]], [2, 5], 2 * 5 * 3),
        ("BATCH_MATMUL", [[7, 3, 2], [7, 3, 5]], [7, 2, 5], 7 * 2 * 5 * 3),
        ("CONV_2D", [[1, 6, 6, 2], [5, 3, 3, 2]], [1, 4, 4, 5], 16 * 5 * 9 * 2),
        ("DEPTHWISE_CONV_2D", [[1, 6, 6, 2], [1, 3, 3, 2]], [1, 4, 4, 2], 16 * 2 * 9),
        ("TRANSPOSE_CONV", [[4], [5, 3, 3, 2], [1, 4, 4, 2]], [1, 6, 6, 5], 16 * 2 * 9 * 5),
        ("CONV_3D", [[1, 4, 4, 4, 2], [3, 3, 3, 2, 5]], [1, 2, 2, 2, 5], 8 * 5 * 27 * 2),
        ("CONV_3D_TRANSPOSE", [[5], [3, 3, 3, 5, 2], [1, 2, 2, 2, 2]], [1, 4, 4, 4, 5], 8 * 2 * 27 * 5),
    ],
)
def test_multiply_accumulates(path, name, inputs, output, count):
    net = Net()
    options = table("BatchMatMulOptions", adjX=True) if name == "BATCH_MATMUL" else None
    net.op(name, [net.input(shape) for shape in inputs], [net.tensor(output)], options)
    printed = fxgraph("analyze", net.save(path), "--with", "multiply_accumulates", "--json").stdout
    assert json.loads(printed)[0]["result"]["total"] == count
