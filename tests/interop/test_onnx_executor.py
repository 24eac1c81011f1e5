"""The C++ executor on the real ONNX Runtime: examples/onnx_runtime."""

import json
import subprocess

import onnx
import pytest
from command import ROOT, fxgraph
from onnx_harness import model_of, randoms

SKIP = """g (int64[2, 3] tokens, float[2, 3, 8] offset) => (float[2, 3, 8] y, int64[2, 3, 1] best) {
    a = Gather(table, tokens)
    b = MatMul(a, w1)
    c = Tanh(b)
    d = MatMul(c, w2)
    e = Sum(d, a, offset)
    y = MatMul(e, w3)
    best = ArgMax<axis = -1>(y)
}"""


@pytest.fixture(scope="module")
def run_onnx(tmp_path_factory):
    build = tmp_path_factory.mktemp("build")
    prefix = subprocess.check_output([ROOT / "scripts/onnxruntime-env"], text=True).strip()
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wconversion -Werror"]
    subprocess.check_call(["cmake", "-S", ROOT / "examples/onnx_runtime", "-B", build, *settings])
    subprocess.check_call(["cmake", "--build", build])
    return lambda *words: subprocess.run([build / "run_onnx", *words], capture_output=True, text=True)


def save(path, text=SKIP, **changed):
    weights = {name: randoms(8, 8, 4)[..., i] / 16 for i, name in enumerate(("table", "w1", "w2", "w3"))}
    onnx.save(model_of(text, '<ir_version: 10, opset_import: ["": 21]>', **weights | changed), path)
    return path


@pytest.fixture
def shards(tmp_path):
    fxgraph("split", save(tmp_path / "model.onnx"), "--budget", 256, "-o", tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.parametrize("resident", ["0", "512", "1MiB"])
def test_the_shards_agree_with_the_whole_model(run_onnx, shards, resident):
    done = run_onnx(shards, shards.parent / "model.onnx", resident)
    assert (done.returncode, done.stdout.count("4 actions agree")) == (0, 3), done.stderr


def test_another_model_differs(run_onnx, shards, tmp_path):
    done = run_onnx(shards, save(tmp_path / "other.onnx", w2=randoms(8, 8)))
    assert (done.returncode, done.stdout) == (1, "run 0: 4 actions differ from the whole model\n")


def test_a_constant_is_read_from_its_file(run_onnx, shards, tmp_path):
    offset = randoms(2, 3, 8)
    plan = json.loads((shards / "plan.json").read_text())
    plan["externals"][1] |= {"kind": "constant", "path": "offset.bin"}
    (shards / "plan.json").write_text(json.dumps(plan))
    whole = save(tmp_path / "fixed.onnx", SKIP.replace(", float[2, 3, 8] offset", ""), offset=offset)
    offset.tofile(shards / "offset.bin")
    assert run_onnx(shards, whole).returncode == 0
    offset[0].tofile(shards / "offset.bin")
    done = run_onnx(shards, whole)
    assert done.returncode == 2 and "offset.bin has 96 bytes" in done.stderr
