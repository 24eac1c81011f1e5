"""What onnx.proto allows and the onnx package never writes, and what no file should get away with."""

import numpy as np
import onnx
import pytest
from command import refusal, size_of
from onnx import TensorProto, helper
from onnx_harness import expose_every_value, model_of, randoms, share_known


def all_known(model, tmp_path, *inputs):
    onnx.save(expose_every_value(model), tmp_path / "model.onnx")
    return share_known(tmp_path / "model.onnx", inputs) == 1


def test_a_zero_may_be_left_out_as_proto3_does(tmp_path):
    model = model_of("""g (float[2, 3] x) => () {
        zero = Constant<value_int = 0>()
        row = Gather<axis = 0>(x, zero)
        y = Flatten<axis = 0>(x) }""")
    for node in model.graph.node:
        node.attribute[0].ClearField("i")
    assert all_known(model, tmp_path, randoms(2, 3))


def test_only_a_function_imports_the_standard_operators(tmp_path):
    text = """g (float[2] x) => () { y, mask = local.drop(x) }
        <domain: "local", opset_import: ["": 21]> drop (p) => (q, m) { q, m = Dropout(p) }"""
    assert all_known(model_of(text, '<ir_version: 10, opset_import: ["local": 1]>'), tmp_path, randoms(2))


def test_multinomial(tmp_path):
    body = "a = Multinomial(x)\n b = Multinomial<dtype = 7, sample_size = 5>(x)"
    assert all_known(model_of(f"g (float[2, 3] x) => () {{ {body} }}"), tmp_path, randoms(2, 3))


def test_an_external_length_of_zero_is_unstated(tmp_path):
    model = model_of("g (float[300] x) => () { y = Add(x, w) }")
    stored = model.graph.initializer.add(name="w", data_type=1, dims=[300], data_location="EXTERNAL")
    stored.external_data.add(key="location", value="data")
    stored.external_data.add(key="length", value="0")
    (tmp_path / "data").write_bytes(randoms(300).tobytes())
    assert all_known(model, tmp_path, randoms(300))
    assert size_of(tmp_path / "model.onnx")["sections"]["tensors"] == 1200


def relus(count):
    return [helper.make_node("Relu", ["x"], [f"y{i}"]) for i in range(count)]


def unpaid_elements(model):
    model.graph.initializer.add(name="w", data_type=TensorProto.INT64, dims=[2**40], int64_data=[1])


def many_attributes(model):
    model.graph.node.append(helper.make_node("Relu", ["x"], ["y"], **{f"a{i}": i for i in range(300)}))


def many_outputs(model):
    model.graph.node.append(helper.make_node("Split", ["x"], [""] * 70_000))


def long_symbol(model):
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "n" * 200_000
    model.graph.node.extend(relus(2000))


def long_module(model):
    names = [f"w{i}" for i in range(2000)]
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.float32(1), name) for name in names)
    model.graph.node.append(helper.make_node("Sum", names, ["y"], "m" * 200_000 + "/Sum"))


def many_empty_bodies(model):
    holder = helper.make_node("Holder", ["p"], ["q"], bodies=[onnx.GraphProto()] * 1100)
    model.functions.append(helper.make_function("local", "f", ["p"], ["q"], [holder], []))
    model.graph.node.extend(helper.make_node("f", ["x"], [f"y{i}"], domain="local") for i in range(1000))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (unpaid_elements, "needs at least 1099511627776 bytes"),
        (many_attributes, "over 256 attributes"),
        (many_outputs, "over 65536 outputs"),
        (long_symbol, "names and shapes unfold"),
        (long_module, "names and shapes unfold"),
        (many_empty_bodies, "expand to over"),
    ],
)
def test_a_small_file_cannot_ask_for_much(tmp_path, damage, cause):
    model = model_of("g (float[2] x) => () { }")
    damage(model)
    onnx.save(model, tmp_path / "model.onnx")
    assert cause in refusal(2, "size", tmp_path / "model.onnx")
