"""A write that fails or is killed leaves one whole result, little litter, and other files alone."""

import itertools
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import onnx
import pytest
from command import FIXTURES, command_line, fxgraph, refusal
from tflite_fixtures import Net

TINY_LM = FIXTURES / "tiny_lm.pt2"
LAYER = FIXTURES / "layer.json"
RECORDS = FIXTURES / "executorch"
MOCK = Path(__file__).with_name("mock_converter.py")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    values = [{"name": "v0", "bytes": 4, "kind": "input"}] + [
        {"name": f"v{i}", "bytes": 4} for i in (1, 2, 3)
    ]
    values += [{"name": f"w{i}", "bytes": 64, "kind": "weight"} for i in range(3)]
    nodes = [{"name": f"n{i}", "inputs": [f"v{i}", f"w{i}"], "outputs": [f"v{i + 1}"]} for i in range(3)]
    graph = {"fxgraph": 1, "values": values, "nodes": nodes, "outputs": ["v3"]}
    (folder / "graph.json").write_text(json.dumps(graph))

    weights = [onnx.numpy_helper.from_array(np.full((32, 32), i, "float32"), f"w{i}") for i in range(3)]
    nodes = [onnx.helper.make_node("MatMul", [f"v{i}", f"w{i}"], [f"v{i + 1}"]) for i in range(3)]
    first, last = (onnx.helper.make_tensor_value_info(name, 1, [1, 32]) for name in ("v0", "v3"))
    model = onnx.helper.make_model(onnx.helper.make_graph(nodes, "chain", [first], [last], weights))
    onnx.save(model, folder / "inline.onnx")
    onnx.save(model, folder / "apart.onnx", save_as_external_data=True, location="apart.data")

    net = Net()
    net.returns(net.dense(net.dense(net.dense(net.input([1, 8])))), signature="main")
    net.save(folder / "model.tflite")
    np.ones(8, "float32").tofile(folder / "example.bin")

    for value in (1, 2):
        pipeline = {
            "models": {"m": {"file": "inline.onnx", "shards": value}},
            "constants": {"x": {"dtype": "float32", "shape": [1, 32], "value": value}},
            "steps": [{"call": "m", "inputs": ["x"], "outputs": ["y"]}],
            "outputs": ["y"],
        }
        (folder / f"pipeline-{value}.json").write_text(json.dumps(pipeline))
    return folder


def splits(model, *options):
    return [["split", model, *options, "--shards", count, "-o", "."] for count in (2, 1)]


CONVERT = ["--convert", sys.executable, "--convert-arg", MOCK, "--convert-arg", "none"]
CONVERT += ["--example", "in0=../example.bin"]

# Two commands for each writer, which give different results in the current folder.
WRITERS = {
    "pt2": splits(FIXTURES / "tied.pt2"),
    "onnx": splits("../inline.onnx"),
    "onnx with data": splits("../apart.onnx"),
    "tflite": splits("../model.tflite"),
    "graph json": splits("../graph.json"),
    "safetensors": splits(FIXTURES / "tied.safetensors"),
    "compose": [["compose", f"../pipeline-{value}.json", "-o", "."] for value in (1, 2)],
    "convert": [splits("../model.tflite")[0], splits("../model.tflite", *CONVERT)[1]],
    "cuts": [["split", "../graph.json", "-o", "."], ["cuts", "../graph.json", "-o", "."]],
    "report": [["report", model, "-o", "result"] for model in (LAYER, "../graph.json")],
    "graph": [["graph", model, "-o", "result"] for model in (LAYER, "../graph.json")],
    "oplist": [["oplist", "--root_ops", name, "-o", "result"] for name in ("aten::add", "aten::mul")],
    "record sizes": [
        ["size", "--etrecord_path", RECORDS / f"{name}.etrecord", "--output_path", "result"]
        for name in ("default", "lowered")
    ],
}


class Folder:
    """Holds the result of the command `old`, which `new` is to replace, and files of the user's."""

    def __init__(self, path, old, new):
        self.path, self.old, self.new = path, old, new
        (path / "constants").mkdir(parents=True)
        self.others = [path / "notes.txt", path / "constants" / "notes.txt", path / ".hidden"]
        for other in self.others:
            other.write_text("mine")
        fxgraph(*new, cwd=path)
        self.new_result, self.new_files = self.result(), self.files()
        self.largest = max(file.stat().st_size for file in path.iterdir() if file.is_file())
        fxgraph(*old, cwd=path)
        self.old_result, self.old_files = self.result(), self.files()
        assert self.old_result != self.new_result
        shutil.copytree(path, f"{path}-saved")

    def restore(self):
        shutil.rmtree(self.path)
        shutil.copytree(f"{self.path}-saved", self.path)

    def files(self):
        return {str(path.relative_to(self.path)) for path in self.path.rglob("*")}

    def result(self):
        """The file; or the index, with a digest of each file that it names in place of the path."""
        assert all(other.read_text() == "mine" for other in self.others)
        if (self.path / "result").exists():
            return (self.path / "result").read_bytes()
        (path,) = (
            self.path.glob("*.index.json") if "safetensors" in str(self.new) else [self.path / "plan.json"]
        )
        index = json.loads(path.read_text())
        index.pop("replacing", None)
        text = json.dumps(index)
        for name in set(index.get("files") or index["weight_map"].values()):
            text = text.replace(json.dumps(name), str(zlib.crc32((self.path / name).read_bytes())))
        return text

    def interrupt(self, call, number, fault="signal=KILL", words=None):
        """Runs the command with a fault in one system call. Returns None if it made too few."""
        log = self.path.with_suffix(".log")
        tracer = ["strace", "-o", log, f"--trace=/^{call}", f"--inject=/^{call}:{fault}:when={number}"]
        done = subprocess.run(
            [*tracer, *command_line(*words or self.new)], cwd=self.path, capture_output=True
        )
        if done.returncode == -signal.SIGKILL or "INJECTED" in log.read_text():
            return done
        assert done.returncode == 0, done.stderr
        return None

    def each_fault(self, calls, fault):
        """Yields the run with a fault in each of these calls in turn, starting from the saved state."""
        for call in calls:
            for number in itertools.count(1):
                self.restore()
                if not (done := self.interrupt(call, number, fault)):
                    break
                yield done

    def assert_recovers(self):
        fxgraph(*self.new, cwd=self.path)
        assert (self.result(), self.files()) == (self.new_result, self.new_files)


@pytest.fixture
def prepared(inputs, tmp_path):
    return lambda writer: Folder(inputs / tmp_path.name, *WRITERS[writer])


def no_file_over(limit):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_leaves_the_earlier_result(prepared, writer):
    folder = prepared(writer)
    for limit in (0, folder.largest // 2):
        assert "too large" in refusal(2, *folder.new, cwd=folder.path, **no_file_over(limit))
        assert (folder.result(), folder.files()) == (folder.old_result, folder.old_files)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_kill_at_any_step_leaves_one_result_or_the_other(prepared, writer):
    folder, seen = prepared(writer), set()
    calls = ["rename"] if writer == "convert" else ["write", "rename", "unlink"]  # A converter is slow.
    for _ in folder.each_fault(calls, "signal=KILL"):
        seen.add(folder.result())
        if writer != "convert":
            folder.assert_recovers()
    assert folder.old_result in seen
    assert seen <= {folder.old_result, folder.new_result}
    folder.assert_recovers()


@pytest.mark.parametrize("writer", ["compose", "safetensors", "graph"])
def test_no_call_that_finds_the_disk_full_loses_anything(prepared, writer):
    folder, failures = prepared(writer), 0
    for done in folder.each_fault(["mkdir", "link", "fsync", "rename"], "error=ENOSPC"):
        if done.returncode == 0:
            assert folder.result() == folder.new_result
            continue
        assert (done.returncode, b"No space left" in done.stderr) == (2, True)
        assert folder.result() in (folder.old_result, folder.new_result)
        failures += 1
    assert failures >= 2


@pytest.mark.parametrize("writer", ["compose", "safetensors"])
def test_failures_in_a_row_lose_nothing(prepared, writer):
    """Each kill comes just after the index has switched to the hidden folder."""
    folder = prepared(writer)
    for words, result in [(folder.new, folder.new_result), (folder.old, folder.old_result)] * 2:
        assert folder.interrupt("rename", 2, words=words)
        assert folder.result() == result
        refusal(2, *words, cwd=folder.path, **no_file_over(0))
        assert folder.result() == result
        assert folder.interrupt("rename", 2, words=words)
        refusal(2, *words, cwd=folder.path, **no_file_over(0))
        assert folder.result() == result
    folder.assert_recovers()


@pytest.mark.parametrize("writer", ["pt2", "graph"])
def test_litter_does_not_grow(prepared, writer):
    folder, litter = prepared(writer), []
    for _ in range(3):
        assert folder.interrupt("rename", 1)
        litter.append(folder.files() - folder.old_files)
    assert litter[0] == litter[1] == litter[2] != set()
    folder.assert_recovers()


def test_a_checkpoint_leaves_an_interrupted_plan_alone(prepared):
    folder = prepared("graph json")
    assert folder.interrupt("rename", 2)
    fxgraph(*WRITERS["safetensors"][0], cwd=folder.path)
    assert folder.result() == folder.new_result


def test_a_file_in_place_of_a_folder_is_found_before_writing(inputs, tmp_path):
    (tmp_path / "constants").write_text("mine")
    assert "in the way" in refusal(2, "compose", inputs / "pipeline-1.json", "-o", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["constants"]


def test_splitting_a_shard_into_its_own_folder_is_refused(prepared):
    folder = prepared("pt2")
    assert "would replace the input" in refusal(2, "split", "shard-0.pt2", "-o", ".", cwd=folder.path)
    assert (folder.result(), folder.files()) == (folder.old_result, folder.old_files)


@pytest.mark.parametrize("writer", ["graph json", "graph"])
def test_writers_at_the_same_time_take_turns(prepared, writer):
    folder = prepared(writer)
    commands = [command_line(*words) for words in [folder.old, folder.new] * 8]
    runs = [subprocess.Popen(words, cwd=folder.path, stdout=subprocess.DEVNULL) for words in commands]
    assert [run.wait() for run in runs] == [0] * 16
    whole = [(folder.old_result, folder.old_files), (folder.new_result, folder.new_files)]
    assert (folder.result(), folder.files()) in whole


def test_a_file_keeps_its_permissions_and_its_links(tmp_path):
    target, link = tmp_path / ("n" * 255), tmp_path / "link"
    link.symlink_to(target.name)
    fxgraph("graph", LAYER, "-o", link)
    target.chmod(0o640)
    fxgraph("graph", TINY_LM, "-o", link)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o640
    assert target.read_text() == fxgraph("graph", TINY_LM, "-o", "/dev/stdout").stdout


@pytest.mark.parametrize(
    "words",
    [
        ["size", LAYER, "--format", "csv"],
        ["split", LAYER, "--json"],
        ["graph", LAYER],
        ["graph", LAYER, "-o", "/dev/stdout"],
        ["--help"],
    ],
    ids=["csv", "json", "graph", "device", "help"],
)
def test_standard_output_that_takes_nothing_is_no_success(words):
    with open("/dev/full", "w") as full:
        done = subprocess.run(command_line(*words), stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "No space left" in done.stderr) == (2, True)
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(command_line(*words), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")
