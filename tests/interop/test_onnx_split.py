"""ONNX shards must pass the checker, and equal the original in onnxruntime."""

import json
import shutil
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from command import KIB, MIB, ROOT, fxgraph, refusal, strategies, weights_of
from onnx import helper
from onnx_harness import crossings, model_of, randoms, shards_of, split_and_compare

LAYER = 16 * 16 * 4
X = [randoms(2, 16)]
TRUE, FALSE = np.array(True), np.array(False)
CHAIN = """g (float[n, 16] x) => (float[n, 16] y) {
    a = MatMul(x, w0)
    b = MatMul(a, w1)
    y = MatMul(b, w2) }"""


def layers(count):
    return {f"w{i}": randoms(16, 16) / (i + 8) for i in range(count)}


@pytest.fixture(params=["greedy", "best"])
def split(request, tmp_path):
    assert request.param in strategies()

    def run(model, options, *input_sets, **saving):
        onnx.save(model, tmp_path / "model.onnx", **saving)
        options = ["--strategy", request.param, *options]
        plan = split_and_compare(tmp_path / "model.onnx", tmp_path / "out", options, *input_sets)
        return plan, shards_of(tmp_path / "out")

    return run


def test_shards_stay_dynamic_and_keep_metadata(split):
    model = model_of(CHAIN, **layers(3))
    helper.set_model_props(model, {"licence": "MIT"})
    model.graph.quantization_annotation.add(tensor_name="w2")
    plan, shards = split(model, ["--budget", LAYER, "--dim", "n=2"], X, [randoms(5, 16)])
    assert (plan["dims"], plan["traffic_bytes"], plan["traffic_partial"]) == ({"n": 2}, 256, False)
    assert [len(shard.graph.quantization_annotation) for shard in shards] == [0, 0, 1]
    for shard in shards:
        assert (shard.ir_version, shard.opset_import) == (model.ir_version, model.opset_import)
        assert shard.metadata_props == model.metadata_props
        assert shard.graph.input[0].type == model.graph.input[0].type


def test_unknown_sizes_are_reported(tmp_path):
    onnx.save(model_of(CHAIN, **layers(3)), tmp_path / "model.onnx")
    done = fxgraph("split", tmp_path / "model.onnx", "--shards", 2, "--json")
    assert "--dim n=" in done.stderr and json.loads(done.stdout)["traffic_partial"]
    assert "has n (dimension 0 of x)" in refusal(2, "split", tmp_path / "model.onnx", "--dim", "m=1")


def test_a_rank_that_was_only_assumed_does_not_cross(split):
    text = """g (float[n, 16] x) => (float[?, 16] y) {
        a = MatMul(x, w0)
        b = Squeeze(a)
        c = MatMul(b, w1)
        y = Reshape(c, rows) }"""
    model = model_of(text, rows=np.array([-1, 16]), **layers(2))
    plan, _ = split(model, ["--shards", 2, "--dim", "n=1"], X, [randoms(1, 16)])
    assert [port["name"] for port in crossings(plan)] == ["a"]


def test_odd_outputs_order_and_old_versions(split):
    text = """g (float[2, 16] x, float[16, 16] w0, float[16, 16] w1, float[2, 16] late)
            => (float[2, 16] y, float[2, 16] a, float[16, 16] w1, float[2, 16] x) {
        y = Add(b, late)
        b = MatMul(a, w1)
        a = MatMul(x, w0) }"""
    model = model_of(text, '<ir_version: 3, opset_import: ["": 8]>', **layers(2))
    model.graph.name = ""
    plan, _ = split(model, ["--budget", LAYER], [*X, *X])
    assert [external["name"] for external in plan["externals"]] == ["x", "late"]


BRANCH = """g (float[n, 16] x, bool c) => (float[n, 16] y) {
    a = MatMul(x, w0)
    b = MatMul(a, w1)
    y = If(c) <then_branch = t () => (r) { r = MatMul(a, w2) },
               else_branch = e () => (r) <float[4] own = {1, 2, 3, 4}> {
                   k = ReduceSum(own)
                   r = If(c) <then_branch = t () => (s) { s = Identity(b) },
                              else_branch = e () => (s) { s = Mul(b, k) }> }> }"""


def test_a_branch_takes_what_it_captures(split):
    plan, shards = split(model_of(BRANCH, **layers(3)), ["--budget", LAYER + 16], [*X, TRUE], [*X, FALSE])
    assert weights_of(plan) == [LAYER, LAYER, LAYER + 16]
    assert [tensor.name for tensor in shards[2].graph.initializer] == ["w2"]
    assert {port.name for port in shards[2].graph.input} == {"a", "b", "c"}


def test_a_loop_that_grows_its_state(split):
    text = """g (float[2, 16] x, int64 turns) => (float[?, 16] y, float[?, 2, 16] z) {
        a = MatMul(x, w0)
        grown, each = Loop(turns, "", a) <body = b (int64 i, bool go, float[2, 16] state) => (on, next, out) {
            on = Identity(go)
            out = MatMul(a, w1)
            next = Concat<axis = 0>(state, out) }>
        y = MatMul(grown, w2)
        z = MatMul(each, w2) }"""
    model = model_of(text, **layers(3))
    for dim in model.graph.node[1].attribute[0].g.input[2].type.tensor_type.shape.dim[:1]:
        dim.dim_param = "rows"
    plan, _ = split(model, ["--budget", LAYER], [*X, np.array(1)], [*X, np.array(3)])
    shapes = {port["name"]: port["shape"] for port in crossings(plan)}
    assert shapes["each"] == [None, 2, 16] and shapes["grown"][0] is None


FUNCTIONS = """
    <domain: "local", opset_import: ["": 21, "local": 1]>
    outer <order> (p, w, unused) => (q) { r = MatMul(p, w)\n q = local.inner<perm: ints = @order>(r) }
    <domain: "local", opset_import: ["": 21]>
    inner <perm> (p) => (q) {
        half = Constant<value = float {0.5}>()
        r = Mul(p, half)
        q = Transpose<perm: ints = @perm>(r) }"""


def test_functions_are_carried_and_an_unknown_type_moves_the_cut(split):
    text = """g (float[2, 16] x) => (float[16, 2] y) {
        a = local.outer<order = [1, 0]>(x, w0)
        b = MatMul(w1, a)
        custom = com.microsoft.Trilu(b)
        y = MatMul(w2, custom) }"""
    model = model_of(text + FUNCTIONS, **layers(3))
    plan, shards = split(model, ["--budget", LAYER + 4], X)
    assert weights_of(plan) == [LAYER + 4, LAYER, LAYER]
    assert [(port["name"], port["shape"]) for port in crossings(plan)] == [("a", [16, 2]), ("b", [16, 2])]
    assert [[function.name for function in shard.functions] for shard in shards] == [
        ["outer", "inner"],
        [],
        [],
    ]


def test_a_declared_type_lets_a_custom_result_cross(split):
    text = """g (float[2, 16] x) => (float[2, 16] y) <float[2, 16] custom> {
        a = MatMul(x, w0)
        custom = com.microsoft.Trilu(a)
        y = MatMul(custom, w1) }"""
    plan, _ = split(model_of(text, **layers(2)), ["--shards", 2, "--cut-after", "custom"], X)
    assert [port["name"] for port in crossings(plan)] == ["custom"]


QUANTISED = """g (float[2, 16] x) => (float[2, 16] y) {
    f0 = DequantizeLinear(w0, scale, zero)
    f1 = DequantizeLinear(w1, scale, zero)
    q0 = QuantizeLinear(x, scale, zero)
    d0 = DequantizeLinear(q0, scale, zero)
    m0 = MatMul(d0, f0)
    q1 = QuantizeLinear(m0, scale, zero)
    d1 = DequantizeLinear(q1, scale, zero)
    m1 = MatMul(d1, f1)
    q2 = QuantizeLinear(m1, scale, zero)
    y = DequantizeLinear(q2, scale, zero) }"""


def test_quantised_groups_stay_whole_and_still_fuse(split, tmp_path):
    weights = {name: (w * 4).astype(np.int8) for name, w in layers(2).items()}
    model = model_of(QUANTISED, scale=np.float32(0.25), zero=np.int8(0), **weights)
    plan, _ = split(model, ["--shards", 2], X)
    assert [(port["name"], port["dtype"]) for port in crossings(plan)] == [("q1", "int8")]
    for shard in plan["shards"]:
        options = onnxruntime.SessionOptions()
        options.optimized_model_filepath = str(tmp_path / "fused.onnx")
        options.add_session_config_entry("session.qdqisint8allowed", "1")
        onnxruntime.InferenceSession(tmp_path / "out" / shard["model"], options)
        assert "QLinearMatMul" in {node.op_type for node in onnx.load(tmp_path / "fused.onnx").graph.node}


def test_a_sequence_never_crosses_but_its_members_do(split):
    text = """g (float[n, 16] x) => (float[?, ?, 16] y) {
        a = MatMul(x, w0)
        rows = SplitToSequence<keepdims = 0>(a)
        first = SequenceAt(rows, zero)
        b = MatMul(first, w1)
        more = SequenceInsert(rows, b)
        stacked = ConcatFromSequence<axis = 0, new_axis = 1>(more)
        both = SequenceConstruct(stacked, stacked)
        c = ConcatFromSequence<axis = 1, new_axis = 1>(both)
        y = MatMul(c, w2) }"""
    model = model_of(text, zero=np.int64(0), **layers(3))
    plan, _ = split(model, ["--shards", 3, "--cut-after", "c"], X, [randoms(5, 16)])
    assert {port["name"]: port["shape"] for port in crossings(plan)}["c"] == [None, None, 16]


def test_random_nodes_are_never_copied(split):
    text = """g (float[2, 16] x) => (float[2, 16] y) {
        noise = RandomNormal<shape = [2, 16], seed = 1.0>()
        a = Gemm(x, w0, noise)
        y = Gemm(a, w1, noise) }"""
    plan, _ = split(model_of(text, **layers(2)), ["--shards", 2], X)
    assert {port["name"] for port in crossings(plan)} == {"noise", "a"}


def test_external_data_at_every_depth(split, tmp_path):
    model = model_of(BRANCH, **layers(2))
    branch = model.graph.node[2].attribute[0].g
    constant = helper.make_node("Constant", [], ["w2"], value=onnx.numpy_helper.from_array(randoms(16, 16)))
    branch.node.insert(0, constant)
    saving = {"save_as_external_data": True, "size_threshold": 0, "convert_attribute": True}
    plan, _ = split(model, ["--budget", LAYER + 16], [*X, TRUE], [*X, FALSE], **saving)
    data = [file for file in plan["files"] if file.endswith(".data")]
    assert [(tmp_path / "out" / file).stat().st_size for file in data] == [LAYER] * 3


def test_weights_past_4_gib_and_their_alignment(tmp_path):
    """tests/large has the same with gigabytes of weights."""
    weights = {"shape": np.array([-1, 520]), **{f"w{i}": randoms(520, 520) / (i + 99) for i in range(3)}}
    text = CHAIN.replace("16", "520").replace("a = MatMul(x,", "r = Reshape(x, shape)\n a = MatMul(r,")
    model = model_of(text, **weights)
    onnx.save(model, tmp_path / "inline.onnx")
    with (tmp_path / "data").open("wb") as data:
        data.seek(5 * 1024 * MIB + 1)
        for tensor in model.graph.initializer:
            onnx.external_data_helper.set_external_data(tensor, "data", data.tell())
            data.write(tensor.raw_data)
            tensor.ClearField("raw_data")
    onnx.save(model, tmp_path / "model.onnx")
    split_and_compare(tmp_path / "model.onnx", tmp_path / "out", ["--budget", "2.5MiB"])
    (tmp_path / "data").unlink()

    shards = shards_of(tmp_path / "out")
    tensors = [tensor for shard in shards for tensor in shard.graph.initializer]
    offsets = [int(entry.value) for t in tensors for entry in t.external_data if entry.key == "offset"]
    assert len(shards) == 2 and len(offsets) == 3 and all(offset % (64 * KIB) == 0 for offset in offsets)

    np.savez(tmp_path / "inputs.npz", randoms(2, 520))
    shutil.copy(ROOT / "scripts/fxgraph-run", tmp_path)
    shutil.copytree(ROOT / "scripts/run_plan", tmp_path / "run_plan")
    (tmp_path / "torch.py").write_text("raise ImportError('ONNX shards must run without torch')")
    script = [sys.executable, "fxgraph-run", "out", "--inputs", "inputs.npz", "--compare", "inline.onnx"]
    assert "equal the original" in subprocess.check_output(script, text=True, cwd=tmp_path)


def test_sparse_and_attribute_weights_go_with_their_nodes(split):
    text = """g (float[2, 16] x) => (float[2, 1] y) <float[2, 16] b> {
        a = MatMul(x, sparse)
        b = MatMul(a, w0)
        y = ai.onnx.ml.LinearRegressor(b) }"""
    model = model_of(text, **layers(1))
    values = onnx.numpy_helper.from_array(randoms(3), "sparse")
    indices = onnx.numpy_helper.from_array(np.array([3, 70, 200]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [16, 16]))
    model.graph.node[2].attribute.append(helper.make_attribute("coefficients", randoms(16).tolist()))
    plan, _ = split(model, ["--budget", LAYER], X)
    assert weights_of(plan) == [LAYER, LAYER, 64]
