"""Inferred types, against the node tests of the onnx package and against onnxruntime."""

import collections
import warnings

import numpy as np
import onnx
import pytest
from onnx.backend.test.case.node import collect_testcases
from onnx_harness import expose_every_value, inferred, judge, model_of, randoms, share_known


@pytest.fixture(scope="module")
def node_tests():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some compute infinities on purpose.
        return [case for case in collect_testcases() if case.model.graph.node]


def as_array(data):
    if isinstance(data, onnx.TensorProto):
        return onnx.numpy_helper.to_array(data)
    return np.asarray(data) if isinstance(data, np.ndarray | np.generic) else None


def as_given(model, inputs):
    return {}


def with_constants(model, inputs):
    """Small inputs become initializers, as axes and shapes are in real models."""
    for port, array in zip(model.graph.input, inputs, strict=False):
        if array is not None and array.size <= 64 and array.dtype.kind in "ifb":
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, port.name))
    return {}


def with_symbols(model, inputs):
    """The first input's sizes are symbols, which are assumed to be twice what the test uses."""
    with_constants(model, [None, *inputs[1:]])
    assumed = {}
    for port in model.graph.input[:1]:
        for axis, dim in enumerate(port.type.tensor_type.shape.dim):
            assumed[f"d{axis}"] = 2 * dim.dim_value
            dim.dim_param = f"d{axis}"
    return assumed


def spell_as_shape(model, name):
    """Adds an output whose dimensions tell the elements of `name`, so that folding can be seen."""
    text = f"""g () => () {{
        _flat = Constant<value = int64[1] {{-1}}>()
        _seven = Constant<value = int64 {{7}}>()
        _one = Constant<value = int64 {{1}}>()
        _a = Reshape("{name}", _flat)
        _b = Cast<to = 7>(_a)
        _c = Abs(_b)
        _d = Mod(_c, _seven)
        _e = Add(_d, _one)
        _spelt = ConstantOfShape(_e) }}"""
    model.graph.node.extend(onnx.parser.parse_graph(text).node)
    model.graph.output.add(name="_spelt")


@pytest.mark.parametrize(
    ("prepare", "least"), [(as_given, 0.75), (with_constants, 0.85), (with_symbols, 0.5)]
)
def test_node_tests(node_tests, tmp_path, prepare, least, capsys):
    verdicts = collections.Counter()
    folded = 0
    for case in node_tests:
        inputs, outputs = ([as_array(data) for data in side] for side in case.data_sets[0])
        model = onnx.ModelProto()
        model.CopyFrom(case.model)
        expected = dict(zip((port.name for port in model.graph.output), outputs, strict=False))
        del model.graph.value_info[:]
        for port in model.graph.output:
            port.ClearField("type")
        dims = prepare(model, inputs)
        first = outputs[0]
        spells = not dims and first is not None and first.dtype.kind in "ifb" and 0 < first.size <= 16
        if spells:
            spell_as_shape(model, model.graph.output[0].name)
        onnx.save(model, tmp_path / f"{case.name}.onnx")
        ports = inferred(tmp_path / f"{case.name}.onnx", **dims)
        (tmp_path / f"{case.name}.onnx").unlink()
        try:
            for name, array in expected.items():
                if array is not None:
                    verdicts[judge(ports[name], array, assumed=not dims)] += 1
            if spells and ports["_spelt"]["shape"] and any(ports["_spelt"]["shape"]):
                folded += 1
                for size, element in zip(ports["_spelt"]["shape"], first.flat, strict=True):
                    assert size is None or size == abs(int(element)) % 7 + 1
        except AssertionError as wrong:
            pytest.fail(f"{case.name}: {wrong}")
    with capsys.disabled():
        print(f"\n{len(node_tests)} node tests, {prepare.__name__}: {dict(verdicts)}, {folded} folded")
    assert verdicts["known"] >= least * verdicts.total()
    assert folded >= 50 or prepare is not with_constants


def ints(*items):
    return np.array(items, dtype=np.int64)


def saved(tmp_path, body, inputs, **weights):
    model = expose_every_value(model_of(f"g ({inputs}) => () {{ {body} }}", **weights))
    onnx.save(model, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


CHAIN = """
    shape = Shape(x)
    batch = Gather(shape, zero)
    front = Unsqueeze(batch, first)
    middle = Slice(shape, second, third)
    target = Concat<axis = 0>(front, middle, heads)
    y = Reshape(x, target)
    length = Squeeze(middle)
    places = Range(zero, length, one)
    rows = Mul(front, middle)
    flat_shape = Concat<axis = 0>(rows, rest)
    flat = Reshape(y, flat_shape)
    squeezed = Squeeze(x)
"""


def test_shape_chains_resolve_and_assumptions_stay_apart(tmp_path):
    scalars = {"zero": np.int64(0), "one": np.int64(1)}
    lists = {"first": ints(0), "second": ints(1), "third": ints(2), "heads": ints(-1, 4), "rest": ints(-1)}
    path = saved(tmp_path, CHAIN, "float[b, s, 12] x", **scalars, **lists)
    assert share_known(path, [randoms(1, 5, 12)], b=1, s=5) == 11 / 12
    ports = inferred(path, b=1, s=5)
    assert (ports["y"]["shape"], ports["y"]["symbols"]) == ([1, 5, 3, 4], ["b", "s", None, None])
    assert ports["places"]["symbols"] == ["s"]
    assert ports["flat"]["symbols"] == ["?", "?"]
    assert ports["squeezed"]["shape"] is None


def test_remainders_of_negative_sizes(tmp_path):
    body = """size = Shape(x)\n minus = Neg(size)\n up = Mod(minus, eight)\n y = ConstantOfShape(up)
        down = Mod<fmod = 1>(minus, eight)\n rest = Neg(down)\n z = ConstantOfShape(rest)"""
    assert share_known(saved(tmp_path, body, "float[n] x", eight=ints(8)), [randoms(11)], n=11) == 1


def test_unnamed_dimensions_can_be_given(tmp_path):
    path = saved(tmp_path, "y = Relu(x)", "float[?, 3] x")
    assert inferred(path, **{"x.0": 9})["y"]["shape"] == [9, 3]


def test_a_stale_declaration_is_not_believed(tmp_path):
    text = "g (float[n, 4] x) => (float[4] y) <float[1, 4] h> { h = Relu(x)\n y = Reshape(h, flat) }"
    onnx.save(model_of(text, flat=ints(-1)), tmp_path / "model.onnx")
    assert inferred(tmp_path / "model.onnx")["y"]["shape"] == [None]


def test_random_windows_and_slices(tmp_path):
    random = np.random.default_rng(0)
    lines, weights = [], {}
    for i in range(150):
        kernel, stride, dilation = random.integers(1, [4, 4, 3], endpoint=True)
        pads = f"pads = {random.integers(0, kernel, 2).tolist()}"
        window = f"kernel_shape = [{kernel}], strides = [{stride}]"
        fitted = 'auto_pad = "SAME_UPPER"' if kernel >= stride else pads  # onnxruntime refuses the rest.
        padding = random.choice([pads, pads, fitted, 'auto_pad = "VALID"'])
        dilated = f"{window}, {padding}, dilations = [{1 if 'SAME' in padding else dilation}]"
        weights[f"w{i}"] = randoms(2, 2, kernel)
        ends = random.choice([*range(-20, 20), 2**63 - 1, -(2**63)], 2)
        weights |= {f"a{i}": ends[:1], f"b{i}": ends[1:], f"s{i}": ints(random.choice([-3, -1, 1, 2]))}
        lines += [
            f"max{i} = MaxPool<{dilated}, ceil_mode = {i % 2}>(x)",
            f"mean{i} = AveragePool<{dilated}, ceil_mode = {i % 2}>(x)",
            f"conv{i} = Conv<{dilated}>(x, w{i})",
            f"up{i} = ConvTranspose<{dilated}>(x, w{i})",
            f"cut{i} = Slice(x, a{i}, b{i}, axis, s{i})",
        ]
    path = saved(tmp_path, "\n".join(lines), "float[1, 2, n] x", axis=ints(2), **weights)
    for length in (13, 16):
        assert share_known(path, [randoms(1, 2, length)], n=length) > 0.95
    share_known(path, [randoms(1, 2, 17)], assumed=False, n=13)


FUSED = """
    e, mask, sum = com.microsoft.EmbedLayerNormalization(ids, "", table, table, "", v, v)
    a = com.microsoft.Attention<num_heads = 2>(x, qkv, v3)
    m = com.microsoft.MultiHeadAttention<num_heads = 2>(x, a, a)
    n, "", "", skipped = com.microsoft.SkipLayerNormalization(m, x, v, v)
    r = com.microsoft.SkipSimplifiedLayerNormalization(n, x, v)
    s = SimplifiedLayerNormalization(r, v)
    g1 = com.microsoft.FastGelu(s)
    g2 = com.microsoft.BiasGelu(g1, v)
    g3 = com.microsoft.QuickGelu(g2)
    scores = com.microsoft.FusedMatMul<transB = 1>(g3, x)
    packed = com.microsoft.MatMulNBits<K = 32, N = 8, bits = 4, block_size = 32>(x, nibbles, scales)
    dynamic = com.microsoft.DynamicQuantizeMatMul(x, bytes, scale)
    q, q_scale, q_zero = DynamicQuantizeLinear(x)
    back = com.microsoft.MatMulIntegerToFloat(q, bytes, q_scale, scale, q_zero)
    added = com.microsoft.QLinearAdd(q, scale, q_zero, q, scale, q_zero, scale, q_zero)
    both = com.microsoft.QLinearConcat<axis = 1>(scale, q_zero, q, scale, q_zero, added, scale, q_zero)
    pooled = com.microsoft.QLinearAveragePool<kernel_shape = [3]>(both, scale, q_zero, scale, q_zero)
    attended = com.microsoft.QAttention<num_heads = 2>(q, qkv8, v3, q_scale, scale)
"""


def test_onnxruntimes_fused_operators(tmp_path):
    weights = {
        "table": randoms(9, 32),
        "v": randoms(32),
        "v3": randoms(96),
        "qkv": randoms(32, 96),
        "qkv8": randoms(32, 96, dtype=np.int8),
        "nibbles": np.ones((8, 1, 16), np.uint8),
        "scales": randoms(8),
        "bytes": randoms(32, 6, dtype=np.int8),
        "scale": np.float32(0.5),
    }
    path = saved(tmp_path, FUSED, "float[2, s, 32] x, int32[2, s] ids", **weights)
    assert share_known(path, [randoms(2, 5, 32), np.ones((2, 5), np.int32)], s=5) == 1


def test_grouped_attention_leaves_its_cache_open(tmp_path):
    body = """y, keys, values = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2>(
        x, "", "", "", "", lengths, total)"""
    weights = {"lengths": np.array([4], np.int32), "total": np.array(5, np.int32)}
    path = saved(tmp_path, body, "float[1, 5, 128] x", **weights)
    assert share_known(path, [randoms(1, 5, 128)]) == pytest.approx(1 / 3)
