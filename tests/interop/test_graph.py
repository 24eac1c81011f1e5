"""The operator graph in each format, as Graphviz and NetworkX read it; and tables on a terminal."""

import json
import os
import pty
import re
import subprocess
import termios
from xml.etree import ElementTree

import networkx
import pytest
import torch
from command import FIXTURES, command_line, fxgraph, plan_for, refusal, size_of
from operator_graphs import graph_of, groups_of, nodes_of
from torch import nn

SVG = "{http://www.w3.org/2000/svg}"
FORMATS = ("json", "dot", "graphml", "model-explorer")
MODELS = [
    "control_flow.pt2",
    "torch-2.4.pt2",
    "mixed.onnx",
    "dynamo.onnx",
    "branches.tflite",
    "executorch/control_flow.pte",
    "executorch/xnnpack.pte",
    "executorch/lowered.etrecord",
    "layer.json",
    "tied.safetensors",
    "training.pth",
]


def written(model, form, *options):
    return fxgraph("graph", model, "--format", form, *options).stdout


def drawing(model, *options):
    """The lines of text in each node, edge and cluster that Graphviz draws."""
    source = written(model, "dot", *options)
    done = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, text=True, check=True)
    assert not done.stderr
    parts = {"node": [], "edge": [], "cluster": []}
    for part in ElementTree.fromstring(done.stdout).iter(SVG + "g"):
        parts.get(part.get("class"), []).append([text.text for text in part.iter(SVG + "text")])
    return parts


def chain(path, names, modules):
    values = [{"name": f"t{i}", "bytes": 4} for i in range(len(names) + 1)]
    values[0]["kind"] = "input"
    nodes = [
        {"name": name, "module": module, "inputs": [f"t{i}"], "outputs": [f"t{i + 1}"]}
        for i, (name, module) in enumerate(zip(names, modules, strict=True))
    ]
    path.write_text(
        json.dumps({"fxgraph": 1, "values": values, "nodes": nodes, "outputs": [values[-1]["name"]]})
    )
    return path


@pytest.mark.parametrize("options", [(), ("--depth", 1)])
@pytest.mark.parametrize("name", MODELS)
def test_the_four_formats_show_one_graph(name, options):
    model = FIXTURES / name
    nodes = nodes_of(graph_of(model, "--modules", *options))
    names = sorted(node["name"] for node in nodes)
    edges = sorted((source, node["name"]) for node in nodes for source in node["inputs"])
    assert names and len(set(names)) == len(names)

    read = networkx.parse_graphml(written(model, "graphml", *options), force_multigraph=True)
    name_of = dict(read.nodes(data="name"))
    assert sorted(name_of.values()) == names
    assert sorted((name_of[source], name_of[target]) for source, target in read.edges()) == edges

    literals = {node["name"] for node in nodes if node["kind"] == "constant" and not node["output_bytes"]}
    assert len(drawing(model, *options)["node"]) == len(names) - len(literals)
    graphs = json.loads(written(model, "model-explorer", *options))["graphs"]
    shown = [node for graph in graphs for node in graph["nodes"]]
    assert sorted((edge["sourceNodeId"], node["id"]) for node in shown for edge in node["incomingEdges"]) == [
        edge for edge in edges if edge[0] not in literals
    ]
    assert sorted(body for node in shown for body in node["subgraphIds"]) == sorted(
        g["id"] for g in graphs[1:]
    )


def test_branches_keywords_and_modules_of_a_default_export(saved):
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.heads = nn.ModuleDict({"a[1,2]": nn.Sequential(nn.Linear(4, 4), nn.ReLU())})

        def forward(self, x, order):
            y = self.heads["a[1,2]"](x).clone(memory_format=torch.contiguous_format)
            chosen = torch.cond(x.sum() > 0, lambda z: z.sin(), lambda z: z.cos(), (y,))
            return torch.searchsorted(chosen, x, sorter=order)

    net = Net()
    model = saved(torch.export.export(net, (torch.randn(4), torch.arange(4)))).path
    graph = graph_of(model, "--modules")
    groups, nodes = groups_of(graph), {node["name"]: node for node in nodes_of(graph)}
    for path, module in list(net.named_modules())[2:]:
        facts = groups[path]["metadata"]
        assert facts["module_type"].endswith("." + type(module).__name__)
        assert facts["weight_bytes"] == sum(weight.nbytes for weight in module.parameters())
    assert list(groups_of(groups["heads"])) == ["heads.a[1,2]", "heads.a[1,2].0", "heads.a[1,2].1"]
    assert nodes["cond"] in groups["(no module)"]["elements"]
    for body, op in (("true_graph_0", "aten.sin.default"), ("false_graph_0", "aten.cos.default")):
        assert groups[body]["metadata"]["owner"] == "cond"
        assert [node["op"] for node in nodes_of(groups[body], "operator")] == [op]
    search = nodes["searchsorted"]
    assert dict(zip(search["input_args"], search["inputs"], strict=True))["sorter"] == "order"
    assert nodes[nodes["clone"]["inputs"][1]]["val"] == "contiguous_format"
    focused = graph_of(model, "--focus", "heads.a[1,2]")
    assert [node["name"] for node in nodes_of(focused, "operator")] == ["linear", "relu"]


def test_module_types_of_onnx_and_a_focus_inside_a_delegate():
    groups = groups_of(graph_of(FIXTURES / "dynamo.onnx", "--modules"))
    assert groups["blocks.0"]["metadata"]["module_type"] == "torch.nn.modules.linear.Linear"
    focused = graph_of(FIXTURES / "executorch/lowered.etrecord", "--focus", "encoder.1")
    assert [node["name"] for node in nodes_of(focused, "operator")] == [
        "executorch_call_delegate",
        "aten_relu_default",
    ]


@pytest.mark.parametrize("options", [(), ("--depth", 1)])
def test_shards_and_crossings_are_those_of_split(options):
    model, options = FIXTURES / "tiny_lm.pt2", ("--budget", "64KiB", *options)
    plan = plan_for(model, "--budget", "64KiB")
    graph = graph_of(model, *options)
    nodes = nodes_of(graph, "operator", "module")
    for index, shard in enumerate(plan["shards"]):
        held = [node["metadata"].get("node_count", 1) for node in nodes if index in node["shards"]]
        assert sum(held) == len(shard["nodes"])
    crossings = [(node["shards"], crossing) for node in nodes for crossing in node.get("crossings", [])]
    received = {(index, each["tensor"], each["bytes"]) for shards, each in crossings for index in shards}
    assert sum(size for *_, size in received) == plan["traffic_bytes"] > 0
    assert graph["elements"][1]["metadata"]["weight_bytes"] == size_of(model)["sections"]["tensors"]
    labels = [lines[0] for lines in drawing(model, *options)["edge"] if lines and lines[0].endswith("B")]
    assert len(labels) == len(crossings)
    assert (
        len(set(re.findall(r'fillcolor="(#\w+)"', written(model, "dot", *options))) - {"#ffffff", "#dddddd"})
        == 3
    )


def test_odd_names_stay_text(tmp_path):
    names = ['a"]; n0 -> n0; "', "<b>&amp;</b>]]>", "back\\N\\", "=cmd|'x'", "{a|b}/é模", "esc\x1b[2J\n\x9b"]
    model = chain(tmp_path / "odd.json", names, names)
    spelt = [*names[:-1], r"esc\x1b[2J\x0a\x9b"]
    assert [node["name"] for node in nodes_of(graph_of(model), "operator")] == names
    drawn = drawing(model)
    assert {lines[0] for lines in drawn["node"]} == {*spelt, "t0", "output"}
    assert {lines[0] for lines in drawn["cluster"]} == set(spelt)
    assert len(drawn["edge"]) == len(names) + 1
    read = networkx.parse_graphml(written(model, "graphml"))
    assert [name for _, name in read.nodes(data="name")][: len(names)] == spelt
    [graph] = json.loads(written(model, "model-explorer"))["graphs"]
    assert [node["label"] for node in graph["nodes"]][: len(names)] == names
    assert not any(re.search(r"(?<!\\)/", node["namespace"]) for node in graph["nodes"])
    for form in FORMATS:
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", written(model, form))
    for name in names:
        assert [node["name"] for node in nodes_of(graph_of(model, "--focus", name), "operator")] == [name]
    assert len(drawing(chain(model, ["&" * 20_000], ["m"]))["node"]) == 3


def test_a_chain_of_200000_nodes(tmp_path):
    count = 200_000
    model = chain(
        tmp_path / "a.json", [f"n{i}" for i in range(count)], [f"m{i // 2000}.x" for i in range(count)]
    )
    boxes = graph_of(model, "--depth", 1)["elements"][1]["elements"]
    assert [(box["kind"], box["metadata"]["node_count"]) for box in boxes] == [("module", 2000)] * 100
    assert len(drawing(model, "--depth", 1)["node"]) == 100 + 2
    marks = ('"kind":"operator"', "filled,rounded", ">operator<", '"value":"operator"')
    for form, mark in zip(FORMATS, marks, strict=True):
        assert written(model, form).count(mark) == count


def test_output_files_and_refusals(tmp_path):
    model, output = chain(tmp_path / "a.json", ["fc"], ["encoder.fc"]), tmp_path / "a.graphml"
    assert fxgraph("graph", model, "-o", output).stdout == ""
    assert "did you mean 'encoder.fc'" in refusal(2, "graph", model, "--focus", "fc", "-o", output)
    assert output.read_text() == written(model, "graphml")
    assert "replace the input" in refusal(2, "graph", model, "-o", model)
    assert "model-explorer" in refusal(2, "graph", model, "--format", "svg")
    assert "--budget" in refusal(2, "graph", model, "--strategy", "greedy")
    assert "no operators" in refusal(2, "graph", FIXTURES / "tied.safetensors", "--budget", "1M")
    refusal(1, "graph", FIXTURES / "tiny_lm.pt2", "--budget", "1KiB")


def on_terminal(width, *arguments, **settings):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, width))
    environment = {"LANG": "C.UTF-8", "TERM": "xterm", **settings}
    with subprocess.Popen(command_line(*arguments), stdout=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError, match="Input/output"):
            while True:  # Linux ends a terminal with an error.
                shown += screen.read(4096)
    assert process.returncode == 0
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.parametrize(
    "command",
    [
        ("size", FIXTURES / "tiny_lm.pt2"),
        ("ops", FIXTURES / "tiny_lm.pt2"),
        ("diff", FIXTURES / "tied.pt2", FIXTURES / "tiny_lm.pt2"),
    ],
)
def test_tables_on_a_terminal(command):
    piped = fxgraph(*command).stdout
    assert piped.isascii() and "\x1b" not in piped
    plain = on_terminal(200, *command, NO_COLOR="1")
    assert "█" in plain and re.sub("[█-▏]", "", plain).split() == piped.split()
    coloured = on_terminal(200, *command)
    assert coloured != plain == re.sub(r"\x1b\[\d+m", "", coloured)
    assert "\x1b" not in on_terminal(200, *command, TERM="dumb")
    narrow = on_terminal(50, *command, NO_COLOR="1", LANG="C")
    assert narrow.isascii() and "..." in narrow
    assert max(map(len, narrow.splitlines())) <= 50 < max(map(len, piped.splitlines()))
    assert on_terminal(20, *command, "--format", "csv") == fxgraph(*command, "--format", "csv").stdout
