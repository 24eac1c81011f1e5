"""Bad input is named, and a failed write leaves an earlier result whole."""

import json
import resource
import signal
import subprocess
import time
import zlib

import pytest
import torch
from command import FIXTURES, MIB, command_line, fxgraph, refusal, size_of, weights_of
from harness import Pipeline
from torch import nn

WHOLE = (FIXTURES / "tiny_lm.pt2").read_bytes()
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 123456789\n"


@pytest.mark.parametrize("verb", ["size", "split"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (WHOLE[: len(WHOLE) // 2], "cut off"),
        (WHOLE[:-1], "cut off"),
        (POINTER.encode(), "git lfs"),
        (b"<!DOCTYPE html>\n<html><body>404 Not Found</body></html>", "html"),
        (b"", "empty"),
    ],
    ids=["half", "all but a byte", "pointer", "page", "nothing"],
)
def test_a_failed_download_is_recognised(tmp_path, verb, content, cause):
    path = tmp_path / "model.pt2"
    path.write_bytes(content)
    message = refusal(2, verb, path)
    assert str(path) in message
    assert cause in message.replace(str(path), "").lower()


def test_a_pointer_tells_the_expected_length(tmp_path):
    (tmp_path / "model.pt2").write_text(POINTER)
    assert "123456789" in refusal(2, "size", tmp_path / "model.pt2").replace(",", "")


@pytest.mark.parametrize("verb", ["size", "split"])
def test_paths_that_are_no_file(tmp_path, verb):
    message = refusal(2, verb, tmp_path).replace(str(tmp_path), "")
    assert "folder" in message or "directory" in message
    assert "absent.pt2" in refusal(2, verb, tmp_path / "absent.pt2")


def test_a_damaged_graph_is_refused(tmp_path):
    (tmp_path / "model.pt2").write_bytes(WHOLE.replace(b'"nodes": [', b'"nodes": {'))
    assert "model.json" in refusal(2, "split", tmp_path / "model.pt2")


def test_a_long_chain_overflows_no_stack(tmp_path):
    count, modules = 200_000, 100
    values = [{"name": f"v{i}", "bytes": 64} for i in range(count + 1)]
    values[0]["kind"] = "input"
    values += [{"name": f"w{i}", "bytes": 1024, "kind": "weight"} for i in range(modules)]
    nodes = [
        {"name": f"n{i}", "module": f"m{m}", "inputs": [f"v{i}", f"w{m}"], "outputs": [f"v{i + 1}"]}
        for i in reversed(range(count))
        for m in [i * modules // count]
    ]
    path = tmp_path / "chain.json"
    path.write_text(json.dumps({"fxgraph": 1, "values": values, "nodes": nodes, "outputs": [f"v{count}"]}))

    def small_stack():
        resource.setrlimit(resource.RLIMIT_STACK, (MIB, MIB))

    fxgraph("size", path, preexec_fn=small_stack)
    plan = json.loads(fxgraph("split", path, "--budget", "10KiB", "--json", preexec_fn=small_stack).stdout)
    assert weights_of(plan) == [10 * 1024] * 10
    assert plan["traffic_bytes"] == 9 * 64


@pytest.fixture
def written(saved):
    """A model of 1, 1, 4 and 4 MiB, already split in two."""
    sizes = [(512, 512), (512, 512), (512, 2048), (2048, 512)]
    layers = nn.Sequential(*(nn.Linear(*size, bias=False) for size in sizes))
    original = saved(torch.export.export(layers, (torch.randn(1, 512),)))
    original.split("--shards", 2)
    return original


def result_in(folder):
    """The plan's actions, each with a digest of its shard in place of the path."""
    actions = json.loads((folder / "plan.json").read_text())["actions"]
    return [action | {"model": zlib.crc32((folder / action["model"]).read_bytes())} for action in actions]


@pytest.mark.parametrize("limit", [100, 3 * MIB], ids=["in the first shard", "in a later shard"])
def test_a_full_disk_leaves_the_earlier_result(written, limit):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    before, files = result_in(written.folder), set(written.folder.parent.rglob("*"))
    message = refusal(2, "split", written.path, "--shards", 4, "-o", written.folder, preexec_fn=fill_disk)
    assert "too large" in message
    assert result_in(written.folder) == before
    assert set(written.folder.parent.rglob("*")) == files


def test_a_killed_split_leaves_one_result_or_the_other(written, tmp_path):
    def arguments(count, folder):
        return "split", written.path, "--shards", count, "-o", folder

    start = time.monotonic()
    fxgraph(*arguments(4, tmp_path / "other"))
    duration = time.monotonic() - start
    whole = [result_in(written.folder), result_in(tmp_path / "other")]
    statuses = set()
    for step in range(40):
        process = subprocess.Popen(command_line(*arguments(4, written.folder)), stdout=subprocess.DEVNULL)
        time.sleep(duration * step / 30)
        process.kill()
        statuses.add(process.wait())
        assert result_in(written.folder) in whole
        fxgraph(*arguments(2, written.folder))
    assert -signal.SIGKILL in statuses
    written.compare(Pipeline(written.folder))


def test_fewer_shards_replace_more_and_other_files_stay(written):
    (written.folder / "notes.txt").write_text("mine")
    fxgraph("split", written.path, "--shards", 1, "-o", written.folder)
    assert (written.folder / "notes.txt").read_text() == "mine"
    (written.folder / "notes.txt").unlink()
    written.compare(Pipeline(written.folder))


def test_splitting_a_shard_into_its_own_folder_loses_nothing(written):
    before = result_in(written.folder)
    shard = written.folder / "shard-0.pt2"
    weight = size_of(shard)["overview"]["total_tensor_data_size"]
    if fxgraph("split", shard, "--shards", 2, "-o", written.folder, status=(0, 2)).returncode == 2:
        assert result_in(written.folder) == before
    else:
        assert sum(weights_of(Pipeline(written.folder).plan)) == weight
