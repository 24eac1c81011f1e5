"""The limits on graph JSON, pipelines and YAML."""

import json

import pytest
from command import MIB, fxgraph
from limits import DEEP, GIB, LAYER, capped, chain

# JSON

JSON_READERS = {
    "graph": ('{"fxgraph": 1, "x": ', ["size"]),
    "index": ('{"weight_map": ', ["size"]),
    "pipeline": ('{"steps": ', ["compose"]),
    "analyzers": ("[", ["analyze", LAYER, "--config"]),
}


@pytest.mark.parametrize(("start", "command"), JSON_READERS.values(), ids=JSON_READERS)
def test_json_too_deep_or_too_long(refuses, start, command):
    refuses(start + "[" * DEEP, "256 levels", command)
    refuses(start, "1 GiB", command, length=GIB + 1)


@pytest.mark.parametrize(
    "value",
    [
        {"bytes": 2**60 + 1},
        {"bytes": "99999999999999999999 GiB"},
        {"dtype": "float32", "shape": [2**32, 2**32]},
    ],
    ids=str,
)
def test_a_size_in_a_graph_overflows(refuses, value):
    refuses(chain(value), "1 EiB")


@pytest.mark.parametrize("number", [2**63, 2**64 + 1, 1e300])
def test_a_number_in_a_graph_overflows(refuses, number):
    refuses(chain({"bytes": number}), "too large")
    refuses(chain({"shape": [number]}), "too large")


@pytest.mark.parametrize("verb", ["size", "split", "cuts", "analyze", "bits"])
def test_a_sum_of_weights_overflows(refuses, verb):
    refuses(chain(*[{"bytes": 2**60}] * 16), "1 EiB", [verb])


@pytest.mark.parametrize("command", [["split", "--budget", 1], ["cuts"], ["analyze"]], ids=str)
def test_a_sum_of_activations_overflows(refuses, command):
    refuses(chain(*[{"bytes": 1}] * 17, bytes=2**60), "1 EiB", command)


# Pipelines


def pipeline(steps, **fields):
    return {"models": {"m": str(LAYER)}, "inputs": {"x": {}}, "steps": steps, "outputs": ["y"]} | fields


CALL = {"call": "m", "inputs": ["x"], "outputs": ["y"]}


def test_a_pipeline_repeats_without_bound(refuses):
    refuses(pipeline([CALL | {"repeat": 2**62}]), "100000 calls", ["compose"])
    refuses(pipeline([CALL | {"repeat": 2**64}]), "steps[0].repeat", ["compose"])
    refuses(pipeline([{"repeat": 1000, "steps": [CALL | {"repeat": 1000}]}]), "100000 calls", ["compose"])
    idle = [{"repeat": 50_000, "steps": [{"repeat": 50_000, "steps": []}]}]
    refuses(pipeline(idle), "100000 calls", ["compose"])


@pytest.mark.parametrize(("shape", "cause"), [([256 * MIB + 1], "256 MiB"), ([2**32, 2**32], "1 EiB")])
def test_a_typed_constant_is_too_large(refuses, shape, cause):
    constants = {"c": {"dtype": "int8", "shape": shape, "value": 0}}
    refuses(pipeline([CALL], constants=constants), cause, ["compose"])


def test_a_pipelines_budget_is_too_large(refuses):
    refuses(pipeline([CALL], budget=2**62), "1 EiB", ["compose"])


def test_typed_constants_are_too_large_together(refuses):
    sizes = {"a": MIB, "b": 256 * MIB}
    constants = {name: {"dtype": "int8", "shape": [size], "value": 0} for name, size in sizes.items()}
    refuses(pipeline([CALL], constants=constants), "256 MiB in all", ["compose"])


def test_a_typed_example_is_too_large(refuses):
    inputs = {"x": {}, "z": {"dtype": "int8", "shape": [256 * MIB + 1], "example": 0}}
    refuses(pipeline([CALL], inputs=inputs), "256 MiB", ["compose"])


# YAML

KERNELS = ["ops", LAYER, "--against"]


def test_yaml_too_deep_or_too_long(refuses):
    refuses("- op: add.out\n", "4 MiB", KERNELS, length=4 * MIB + 1)
    refuses("[" * DEEP, "levels deep", KERNELS)
    refuses("- " * DEEP + "x", "levels deep", KERNELS)
    wide = json.dumps({f"k{i}": 0 for i in range(65)})
    refuses(f"- {wide}", "64 fields", KERNELS)
    refuses(f"operators: {{add: {wide}}}", "64 fields", KERNELS)


def test_yaml_aliases_are_never_unfolded(refuses, tmp_path):
    lines = ["- &a0 {op: add.out}"]
    lines += [f"- &a{i + 1} {{op: add.out, x: [*a{i}, *a{i}, *a{i}]}}" for i in range(100)]
    (tmp_path / "kernels.yaml").write_text("\n".join(lines))
    output = tmp_path / "list.yaml"
    fxgraph("oplist", "--ops_schema_yaml_path", tmp_path / "kernels.yaml", "-o", output, **capped())
    assert "aten::add.out" in output.read_text()
    refuses("\n".join([*lines, "- [*a100, *a100]"]), "line 102", KERNELS)
    refuses("&loop [*loop]", "line 1", KERNELS)
