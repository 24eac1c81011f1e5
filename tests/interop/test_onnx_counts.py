"""Parameters and multiply-accumulates of ONNX operators that pack or fuse their work."""

import numpy as np
import onnx
import pytest
from command import size_of
from counts import analysis_of
from onnx_harness import expose_every_value, model_of, randoms, share_known, split_and_compare


def saved(tmp_path, body, inputs, **weights):
    """Also requires that onnxruntime runs it, and gives the shapes that were inferred."""
    ports = ", ".join(f"float{list(shape)} {name}" for name, shape in inputs.items())
    model = model_of(f"g ({ports}) => () {{ {body} }}", **weights)
    model.opset_import[0].version = 23
    onnx.save(expose_every_value(model), tmp_path / "model.onnx")
    assert share_known(tmp_path / "model.onnx", [randoms(*shape) for shape in inputs.values()]) > 0
    return tmp_path / "model.onnx"


def macs(path):
    found = analysis_of(path, "multiply_accumulates")
    return None if found["uncounted"] else found["total"]


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhid,bhjd->bhij", [(2, 3, 5, 7), (2, 3, 4, 7)]),
        ("bind, ndh -> bih", [(2, 3, 5, 7), (5, 7, 4)]),
        ("abcd,bd->ac", [(2, 3, 5, 7), (3, 7)]),
        ("...ij,...jk->...ik", [(2, 1, 5, 7), (1, 3, 7, 4)]),
        ("kj,ja", [(5, 7), (7, 4)]),
        ("...j,ji", [(2, 5, 7), (7, 4)]),
        ("i,i", [(5,), (5,)]),
    ],
)
def test_einsum(tmp_path, equation, shapes):
    path = saved(tmp_path, f'y = Einsum<equation = "{equation}">(a, b)', dict(zip("ab", shapes, strict=True)))
    assert macs(path) == np.einsum(equation, *map(np.ones, shapes)).sum()


@pytest.mark.parametrize(
    ("equation", "shapes", "count"),
    [
        ("ij->ji", [(2, 3)], 0),
        ("i,j->ij", [(2,), (3,)], 0),
        ("ij,jk,kl->il", [(2, 3), (3, 4), (4, 5)], None),  # It depends on the order.
        ("ijk,kl->il", [(2, 3, 4), (4, 5)], None),
        ("aib,ajb->ij", [(2, 3, 4), (2, 5, 4)], None),
    ],
)
def test_einsum_that_is_no_plain_product(tmp_path, equation, shapes, count):
    inputs = dict(zip("abc", shapes, strict=False))
    assert macs(saved(tmp_path, f'y = Einsum<equation = "{equation}">({", ".join(inputs)})', inputs)) == count


def scores(keys, queries=5, width=32):
    """Of a batch of two: queries by keys, and the result by values."""
    return 2 * 2 * queries * keys * width


Q, KV, PAST = (2, 5, 32), (2, 7, 32), (2, 2, 3, 16)
GROUPED = "y, k2, v2 = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2>"
ATTENTIONS = {
    "projected": (
        "y = com.microsoft.Attention<num_heads = 2>(x, w, bias)",
        {"x": Q},
        2 * 5 * 32 * 96 + scores(5),
    ),
    "projected_with_cache": (
        'y, c2 = com.microsoft.Attention<num_heads = 2>(x, w, bias, "", c)',
        {"x": Q, "c": (2, *PAST)},
        2 * 5 * 32 * 96 + scores(8),
    ),
    "projected_unevenly": (
        "y = com.microsoft.Attention<num_heads = 2, qkv_hidden_sizes = [16, 16, 64]>(x, w, bias)",
        {"x": Q},
        None,
    ),
    "cross": (
        "y = com.microsoft.MultiHeadAttention<num_heads = 2>(q, k, v)",
        {"q": Q, "k": KV, "v": KV},
        scores(7),
    ),
    "heads_with_cache": (
        'y, k2, v2 = com.microsoft.MultiHeadAttention<num_heads = 2>(q, q, q, "", "", "", k, v)',
        {"q": Q, "k": PAST, "v": PAST},
        scores(8),
    ),
    "standard_with_cache": (
        'y, k2, v2 = Attention<q_num_heads = 2, kv_num_heads = 2>(q, q, q, "", k, v)',
        {"q": Q, "k": PAST, "v": PAST},
        scores(8),
    ),
    "grouped_and_packed": (
        GROUPED + '(x, "", "", "", "", fours, five)',
        {"x": (2, 5, 128)},
        scores(5, width=64),
    ),
    "grouped_with_cache": (
        GROUPED + "(q, n, n, k, v, threes, four)",
        {"q": (2, 1, 64), "n": (2, 1, 32), "k": PAST, "v": PAST},
        scores(4, queries=1, width=64),
    ),
}


@pytest.mark.parametrize(("body", "inputs", "count"), ATTENTIONS.values(), ids=ATTENTIONS)
def test_attention(tmp_path, body, inputs, count):
    lengths = {
        "threes": np.int32([3, 3]),
        "four": np.int32(4),
        "fours": np.int32([4, 4]),
        "five": np.int32(5),
    }
    assert macs(saved(tmp_path, body, inputs, w=randoms(32, 96), bias=randoms(96), **lengths)) == count


def test_a_quantised_lstm(tmp_path):
    body = """y = com.microsoft.DynamicQuantizeLSTM<hidden_size = 4>(
        x, w, r, "", "", "", "", "", scale, zero, scale, zero)"""
    weights = {"w": np.ones((1, 6, 16), np.int8), "r": np.ones((1, 4, 16), np.int8)}
    path = saved(tmp_path, body, {"x": (5, 2, 6)}, scale=np.float32([1]), zero=np.int8([0]), **weights)
    assert macs(path) == 5 * 2 * (weights["w"].size + weights["r"].size)


def weight_row(path):
    (row,) = (row for row in size_of(path)["tensor_data"] if row["name"] == "w")
    return row["dtype"], row["shape"], row["num_bytes"]


@pytest.mark.parametrize("bits", [2, 4, 8])
def test_packed_weights_count_as_what_they_hold(tmp_path, bits):
    body = f"y = com.microsoft.MatMulNBits<K = 40, N = 8, bits = {bits}, block_size = 32>(x, w, scales)"
    packed = np.ones((8, 2, 4 * bits), np.uint8)  # The second block is mostly padding.
    path = saved(tmp_path, body, {"x": (3, 40)}, w=packed, scales=randoms(8, 2))
    assert analysis_of(path, "parameters")["total"] == 8 * 40 + 8 * 2
    assert weight_row(path) == (f"uint{bits}", [8, 40], packed.size)
    assert macs(path) == 3 * 40 * 8


def test_a_packed_weight_that_a_branch_captures(tmp_path):
    text = """g (float[3, 32] x, bool c) => (float[3, 32] y) {
        y = If(c) <else_branch = e () => (r) { r = Identity(x) }, then_branch = t () => (r) {
            r = com.microsoft.MatMulNBits<K = 32, N = 32, block_size = 32>(x, w, scales) }> }"""
    model, path = (
        model_of(text, w=np.ones((32, 1, 16), np.uint8), scales=randoms(32)),
        tmp_path / "model.onnx",
    )
    onnx.save(model, path)
    assert weight_row(path) == ("uint4", [32, 32], 512)
    split_and_compare(path, tmp_path / "out", ["--shards", 1], [randoms(3, 32), np.array(True)])

    model.graph.output.add(name="w")  # The caller gets its bytes.
    onnx.save(model, path)
    assert weight_row(path) == ("uint8", [32, 1, 16], 512)


@pytest.mark.parametrize(("transposed", "width"), [(1, 32), (0, 8)])
def test_bitsandbytes_weights(tmp_path, transposed, width):
    settings = f"K = 32, N = 8, block_size = 32, quant_type = 1, transB = {transposed}"
    body = f"y = com.microsoft.MatMulBnb4<{settings}>(x, w, scales)"
    path = saved(tmp_path, body, {"x": (3, width)}, w=np.ones(128, np.uint8), scales=randoms(8))
    assert weight_row(path) == ("uint4", [8, 32], 128)
    assert macs(path) == 3 * 32 * 8


def test_a_packed_embedding(tmp_path):
    body = "y = com.microsoft.GatherBlockQuantized<block_size = 32>(w, ids, scales)"
    path = saved(tmp_path, body, {}, w=np.ones((9, 16), np.uint8), ids=np.int64([1, 2]), scales=randoms(9, 1))
    assert weight_row(path) == ("uint4", [9, 32], 144)


def test_each_call_of_a_function_counts_at_its_own_size(tmp_path):
    model = model_of("""
        g (float[2, 3] a, float[3, 5] b, float[5, 7] c) => (float[2, 7] z) {
            y = local.product(a, b)
            z = local.product(y, c)
        }
        <domain: "local", opset_import: ["": 21]> product (p, q) => (r) { r = MatMul(p, q) }""")
    onnx.save(model, tmp_path / "model.onnx")
    assert macs(tmp_path / "model.onnx") == 2 * 3 * 5 + 2 * 5 * 7
