"""`fxgraph size` on ONNX files, sound and damaged."""

import numpy as np
import onnx
import pytest
from command import KIB, refusal, size_of
from onnx import TensorProto, helper
from onnx_harness import model_of, randoms

IDENTITY = "g (float[2] x) => (float[2] y) { y = Identity(x) }"


def measured(model, tmp_path):
    """The report, and its tensors by name."""
    onnx.save(model, tmp_path / "model.onnx")
    report = size_of(tmp_path / "model.onnx")
    on_disk = sum(file.stat().st_size for file in tmp_path.iterdir())
    assert sum(report["sections"].values()) == report["overview"]["model_size"] == on_disk
    stored = sum(row["stored_bytes"] for row in report["tensor_data"])
    assert stored == report["sections"]["tensors"] == report["overview"]["total_tensor_data_size"]
    return report, {row["name"]: row for row in report["tensor_data"]}


def external(name, count, **place):
    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=[count], data_location="EXTERNAL")
    for key, text in place.items():
        tensor.external_data.add(key=key, value=str(text))
    return tensor


def holding(*tensors):
    model = model_of(IDENTITY)
    model.graph.initializer.extend(tensors)
    return model


def test_packed_and_typed_elements(tmp_path):
    _, rows = measured(
        holding(
            helper.make_tensor("nibbles", TensorProto.INT4, [7], bytes(4), raw=True),
            helper.make_tensor("pairs", TensorProto.UINT2, [9], bytes(3), raw=True),
            helper.make_tensor("varints", TensorProto.INT8, [3], [-1, -1, 1]),
            helper.make_tensor("floats", TensorProto.FLOAT, [3], [1, 2, 3]),
            helper.make_tensor("words", TensorProto.STRING, [1], [b"hello"]),
        ),
        tmp_path,
    )
    sizes = {name: (row["dtype"], row["num_bytes"], row["stored_bytes"]) for name, row in rows.items()}
    assert sizes == {
        "nibbles": ("int4", 4, 4),
        "pairs": ("uint2", 3, 3),
        "varints": ("int8", 3, 21),
        "floats": ("float32", 12, 12),
        "words": ("string", 5, 5),
    }


def test_every_dtype_has_its_name_and_width(tmp_path):
    codes = sorted(helper.get_all_tensor_dtypes() - {TensorProto.STRING})
    arrays = {str(code): np.zeros(8, helper.tensor_dtype_to_np_dtype(code)) for code in codes}
    model = model_of(IDENTITY, **arrays)
    _, rows = measured(model, tmp_path)
    for tensor in model.graph.initializer:
        row = rows[tensor.name]
        assert (row["dtype"], row["num_bytes"]) == (arrays[tensor.name].dtype.name, len(tensor.raw_data))


def test_weights_outside_the_initializers(tmp_path):
    model = model_of("""
        g (float[1, 2] x, bool c) => (float[1, 2] y) {
            constant = Constant<value = float[2] {1, 2}>()
            listed = Constant<value_ints = [1, 2, 3]>()
            a = local.twice(x)
            b = local.twice(a)
            line = ai.onnx.ml.LinearRegressor<coefficients = [1.0, 2.0]>(x)
            y = If(c) <then_branch = t () => (r) <float[3] in_branch = {1, 2, 3}> { r = Identity(b) },
                       else_branch = e () => (r) { r = Identity(a) }> }
        <domain: "local", opset_import: ["": 21]>
        twice (p) => (q) { in_function = Constant<value = float[2] {2, 2}>()\n q = Mul(p, in_function) }
        <domain: "local", opset_import: ["": 21]>
        never (p) => (q) { q = Constant<value = double[5] {1, 2, 3, 4, 5}>() }""")
    values = onnx.numpy_helper.from_array(randoms(2), "sparse")
    indices = onnx.numpy_helper.from_array(np.array([3, 70]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [10, 10]))
    _, rows = measured(model, tmp_path)
    sizes = {name: row["num_bytes"] for name, row in rows.items()}
    expected = {"constant": 8, "listed": 24, "in_function": 8, "in_branch": 12, "line.coefficients": 8}
    assert sizes.items() >= expected.items()
    assert sorted(sizes[name] for name in sizes.keys() - expected.keys()) == [40, 400]
    assert rows["sparse"]["stored_bytes"] == 2 * 4 + 2 * 8


def test_unreferenced_padded_and_shared_external_data(tmp_path):
    (tmp_path / "data").write_bytes(bytes(512 * KIB))
    report, rows = measured(
        holding(
            external("a", 1000, location="data", offset=256 * KIB),
            external("tied", 1000, location="./data", offset=256 * KIB, length=4000),
            external("b", 63 * KIB, location="data", offset=260 * KIB),
        ),
        tmp_path,
    )
    assert (report["sections"]["unreferenced"], report["sections"]["padding"]) == (256 * KIB, 96)
    assert rows["a"]["aliases"] == ["tied"]


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ({"location": "absent"}, "is missing"),
        ({"location": "../outside"}, "leaves the model's folder"),
        ({"location": "ABSOLUTE"}, "leaves the model's folder"),
        ({"location": "link"}, "leaves the model's folder"),
        ({"location": "up/outside"}, "leaves the model's folder"),
        ({"location": "model.onnx"}, "the model itself"),
        ({"location": "data", "offset": 8}, "cut off"),
        ({"location": "data", "offset": "-1"}, "not a number"),
        ({"location": "data", "length": 12}, "needs 16 bytes"),
    ],
)
def test_bad_external_data(tmp_path, place, cause):
    folder = tmp_path / "model"
    folder.mkdir()
    for path in (tmp_path / "outside", folder / "data"):
        path.write_bytes(bytes(16))
    (folder / "link").symlink_to(tmp_path / "outside")
    (folder / "up").symlink_to(tmp_path)
    place = {key: str(text).replace("ABSOLUTE", str(tmp_path / "outside")) for key, text in place.items()}
    (folder / "model.onnx").write_bytes(holding(external("w", 4, **place)).SerializeToString())
    message = refusal(2, "size", folder / "model.onnx")
    assert cause in message and "'w'" in message and "model.onnx" in message


def test_links_into_a_download_cache(tmp_path):
    for folder in ("blobs", "snapshot"):
        (tmp_path / folder).mkdir()
    (tmp_path / "blobs/1").write_bytes(holding(external("w", 4, location="data")).SerializeToString())
    (tmp_path / "blobs/2").write_bytes(bytes(16))
    (tmp_path / "snapshot/model.onnx").symlink_to("../blobs/1")
    (tmp_path / "snapshot/data").symlink_to("../blobs/2")
    assert size_of(tmp_path / "snapshot/model.onnx")["sections"]["tensors"] == 16


FUNCTION = '<domain: "local", opset_import: ["local": 1]> f{0} (p) => (q) {{ {1} }}\n'
CALLER = "g (float[2] x) => (float[2] y) { y = local.f0(x) }\n"
DOUBLING = "".join(FUNCTION.format(i, f"r = local.f{i + 1}(p)\n q = local.f{i + 1}(r)") for i in range(40))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("g (float x) => (float y) { y = Add(x, z) }", "'z' is used, but nothing defines it"),
        ("g (float x) => (float y) { y = Relu(x)\n y = Relu(x) }", "'y' is defined twice"),
        ("g (float x) => (float y) { y = Relu(z)\n z = Relu(y) }", "cycle"),
        (CALLER + FUNCTION.format(0, "q = local.f0(p)"), "call themselves"),
        (CALLER + DOUBLING, "expand to over"),
    ],
    ids=["undefined", "twice", "cycle", "recursion", "doubling"],
)
def test_bad_graphs(tmp_path, text, cause):
    onnx.save(model_of(text), tmp_path / "model.onnx")
    assert cause in refusal(2, "size", tmp_path / "model.onnx")


def test_half_a_download(tmp_path):
    whole = model_of(IDENTITY, w=randoms(1000)).SerializeToString()
    (tmp_path / "model.onnx").write_bytes(whole[:2000])
    message = refusal(2, "size", tmp_path / "model.onnx")
    assert "cut off" in message and "has 2000" in message
