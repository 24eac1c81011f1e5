"""Bad input is named, with its cause."""

import json
import resource

import pytest
from command import FIXTURES, MIB, fxgraph, refusal, weights_of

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


@pytest.mark.parametrize("command", [["size"], ["compose"], ["analyze", FIXTURES / "layer.json", "--config"]])
@pytest.mark.parametrize(("content", "cause"), [("{}".encode("utf-16"), "UTF-16"), (b"", "empty")])
def test_json_as_an_editor_may_leave_it(tmp_path, command, content, cause):
    (tmp_path / "saved.json").write_bytes(content)
    assert cause in refusal(2, *command, tmp_path / "saved.json").replace(str(tmp_path), "")


def test_comments_may_come_first_but_no_fence(tmp_path):
    fxgraph("split", FIXTURES / "tied.safetensors", "--shards", 2, "-o", tmp_path)
    index = tmp_path / "model.safetensors.index.json"
    expected = fxgraph("bits", index).stdout
    index.write_text("// one\r\n/* two */ " + index.read_text())
    assert fxgraph("bits", index).stdout == expected
    index.write_text("```json\n" + index.read_text() + "```\n")
    assert "Markdown" in refusal(2, "bits", index)
