"""fxgraph against the executorch package: its exporter, its tools, and those that read their output."""

import copy
import csv
import io
import json
import shutil
import sys
import zipfile
from pathlib import Path

import export_executorch
import pytest
import torch
import yaml
from command import fxgraph, refusal
from counts import analysis_of, counted_macs
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.codegen import gen
from executorch.codegen.tools import gen_all_oplist, gen_oplist, gen_selected_op_variants
from executorch.devtools import generate_etrecord, parse_etrecord
from executorch.devtools.size_analysis_tool.size_analysis_tool import generate_model_size_information
from executorch.exir import EdgeCompileConfig, schema, to_edge, to_edge_transform_and_lower
from executorch.exir._serialize._program import PTEFile, serialize_pte_binary
from export_executorch import PROGRAMS, lower, traced
from operator_graphs import assert_matches_reference, graph_of
from torch import nn

KERNELS = Path(gen.__file__).parent.parent / "kernels" / "portable" / "functions.yaml"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("executorch")


@pytest.fixture(scope="module")
def exported(folder):
    return {name: export_executorch.save(name, folder) for name in PROGRAMS}


def printed(*arguments):
    return json.loads(fxgraph(*arguments, "--json").stdout)


def both_lists(tmp_path, *flags):
    flags = [str(flag) for flag in flags]
    fxgraph("oplist", "--output_path", tmp_path / "ours.yaml", *flags)
    gen_oplist.main(["--output_path", str(tmp_path / "theirs.yaml"), *flags])
    return [yaml.safe_load((tmp_path / name).read_text()) for name in ("ours.yaml", "theirs.yaml")]


def saved_program(path, module, *inputs, **options):
    result = lower({"forward": traced(module.eval(), *inputs)}, **options)
    path.write_bytes(result.manager.buffer)
    return result


@pytest.mark.parametrize("name", PROGRAMS)
def test_operator_list_equals_upstreams(exported, folder, tmp_path, name):
    ours, theirs = both_lists(tmp_path, "--model_file_path", folder / f"{name}.pte")
    if name == "mixed":  # Upstream sees only the first tensor of a list.
        theirs["et_kernel_metadata"]["aten::cat.out"].append("v1/6;0|6;0|6;0")
    assert ours == theirs


def test_kernels_with_several_results_and_optional_lists(tmp_path):
    class Several(nn.Module):
        def forward(self, x, rows):
            values, places = x[:, rows].topk(2)
            return *values.split(1, dim=1), places

    saved_program(tmp_path / "a.pte", Several(), torch.randn(3, 4), torch.tensor([0, 2, 1]))
    ours, theirs = both_lists(tmp_path, "--model_file_path", tmp_path / "a.pte")
    assert ours == theirs
    assert "aten::topk.values" in ours["operators"]


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--include-all-operators"],
        ["--include_all_operators", "--root_ops", "aten::add.out  mul.out"],
        ["--root_ops", "aten::add.out, true,1.5,,a b,null,#x,a::"],
        ["--ops_dict", '{"aten::add.out": ["Float", "v1/3;0,1", "Bool"], "aten::mul.out": []}'],
        ["--ops_schema_yaml_path", KERNELS.with_name("custom_ops.yaml")],
        ["--ops_schema_yaml_path", KERNELS, "--model_file_path", "portable.pte"],
        ["--model_file_path", "./portable.pte", "--root_ops", "aten::relu.out,aten::sin.out"],
    ],
)
def test_flags_mean_what_upstreams_do(exported, folder, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(folder)
    ours, theirs = both_lists(tmp_path, *flags)
    assert ours == theirs


def test_upstreams_consumers_accept_one_list_of_all_programs(exported, folder, tmp_path, monkeypatch):
    listed = tmp_path / "list.yaml"
    flags = [f"--model_file_path={folder / name}.pte" for name in PROGRAMS]
    fxgraph("oplist", "--output_path", listed, *reversed(flags))
    backwards = listed.read_bytes()
    fxgraph("oplist", "--output_path", listed, *flags)
    assert listed.read_bytes() == backwards

    gen_all_oplist.main([f"--output_dir={tmp_path}", f"--model_file_list_path={listed}"])
    merged = tmp_path / "selected_operators.yaml"
    assert (
        yaml.safe_load(merged.read_text())["operators"].keys()
        == yaml.safe_load(backwards)["operators"].keys()
    )

    gen_selected_op_variants.main([f"--yaml_file_path={listed}", f"--output_dir={tmp_path}"])
    variants = (tmp_path / "selected_op_variants.h").read_text()
    kept_for_cat = variants.split('"cat.out"')[1].split("operator_name")[0]
    assert "Long" in kept_for_cat and "Float" in kept_for_cat

    source = "RegisterCodegenUnboxedKernels.cpp"
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates" / source).write_text("${unboxed_kernels}\n")  # The package has no templates.
    arguments = [f"--source-path={tmp_path}", f"--install-dir={tmp_path}", "--generate", "sources"]
    arguments += [f"--functions-yaml-path={KERNELS}", f"--op-selection-yaml-path={listed}"]
    monkeypatch.setattr(sys, "argv", ["gen", *arguments])
    gen.main()
    registered = (tmp_path / source.replace(".cpp", "Everything.cpp")).read_text()
    assert '"aten::cumsum.out"' in registered
    assert '"aten::tan.out"' not in registered


@pytest.mark.parametrize("name", PROGRAMS)
def test_sizes_agree_with_the_source(exported, folder, name):
    files = sorted(folder.glob(f"{name}.pt[ed]"))
    size = printed("size", *files)
    assert sum(size["sections"].values()) == sum(file.stat().st_size for file in files)
    assert not size["missing_keys"]

    weights = {key: t for source in exported[name].sources.values() for key, t in source.state_dict.items()}
    expected = sum(tensor.nbytes for tensor in weights.values())
    # Lowering stores scalars as tensors, and XNNPACK keeps a bias and two scales for each channel.
    expected += 8 if name == "control_flow" else 0
    if name == "quantised":
        expected = sum(
            t.numel() + 12 * len(t) for t in weights.values() if t.dtype == torch.int8 and t.ndim == 2
        )
    assert size["overview"]["total_tensor_data_size"] == expected == size["sections"]["tensors"]

    plans = exported[name].manager.executorch_program.execution_plan
    assert {row["name"]: row["planned_memory_bytes"] for row in size["methods"]} == {
        plan.name: sum(plan.non_const_buffer_sizes[1:]) for plan in plans
    }
    fxgraph("ops", folder / f"{name}.pte", "--against", KERNELS)


def test_the_size_tools_list(exported, folder, tmp_path):
    source = exported["portable"].sources["forward"]
    edge = to_edge(source)
    stages = {
        "edge": edge,
        "lowered": to_edge_transform_and_lower(source, partitioner=[XnnpackPartitioner()]),
    }
    generate_etrecord(tmp_path / "record.bin", edge, to_edge(source).to_executorch(), None, stages)
    fxgraph("size", "--etrecord_path", "record.bin", cwd=tmp_path)
    ours = json.loads((tmp_path / "model_size_information.json").read_text())
    graphs = parse_etrecord(str(tmp_path / "record.bin")).graph_map
    theirs = [generate_model_size_information(graphs[row["name"]]) for row in ours]

    def fields(rows, names):
        return [[row[name] for name in names] for row in rows]

    assert len(ours) == len(graphs) == 2
    assert ours[0]["overview"] == theirs[0]["overview"]
    described = ("numel", "dtype", "element_size", "shape", "num_bytes")
    assert fields(ours[0]["tensor_data"], described) == fields(theirs[0]["tensor_data"], described)
    described = ("name", "backend_id", "num_bytes")
    assert fields(ours[1]["delegate_blob_data"], described) == fields(
        theirs[1]["delegate_blob_data"], described
    )
    assert len(ours[1]["delegate_blob_data"]) == 2


def compare_operator_graphs(path):
    record = parse_etrecord(str(path))
    programs = {"edge_dialect_exported_program/forward": record.edge_dialect_program, **record.graph_map}
    if record.exported_program:
        programs["exported_program"] = record.exported_program
    for name, program in programs.items():
        assert assert_matches_reference(graph_of(path, "--method", name), program) > 0


@pytest.mark.parametrize("name", ["portable", "control_flow", "mutable", "dynamic", "quantised"])
def test_operator_graph_equals_upstreams(exported, tmp_path, name):
    source, manager = exported[name].sources["forward"], exported[name].manager
    edge = to_edge(source, compile_config=EdgeCompileConfig(_check_ir_validity=False))
    last = {"last": manager.exported_program()} if name == "portable" else None  # It has alloc nodes.
    generate_etrecord(tmp_path / "record.bin", edge, manager, source, last)
    compare_operator_graphs(tmp_path / "record.bin")


def test_operator_graph_of_delegates(exported, folder):
    compare_operator_graphs(folder / "lowered.etrecord")


def test_operator_graph_of_several_results_and_stack_traces(tmp_path):
    class Pooled(nn.Module):
        def __init__(self):
            super().__init__()
            self.stem = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.MaxPool2d(2))

        def forward(self, x, rows):
            values, places = self.stem(x)[:, rows].topk(2)
            return torch.cat(values.split(1, dim=1)), places

    source = torch.export.export(Pooled().eval(), (torch.randn(1, 3, 8, 8), torch.tensor([0, 2])))
    lower({"forward": source}, record=True).manager.get_etrecord().save(tmp_path / "record.bin")
    compare_operator_graphs(tmp_path / "record.bin")
    for form in ("json", "model-explorer"):
        command = ("graph", tmp_path / "record.bin", "--format", form)
        assert "test_executorch.py" in fxgraph(*command).stdout
        assert "test_executorch.py" not in fxgraph(*command, "--skip-stack-trace").stdout


def test_a_record_of_the_last_stage_with_a_buffer(tmp_path):
    manager = lower({"forward": traced(export_executorch.Counter(), torch.randn(64))}, record=True).manager
    record = manager.get_etrecord()
    record.add_extra_export_modules({"last": manager.exported_program()})
    record.save(tmp_path / "record.bin")
    size = printed("size", tmp_path / "record.bin")
    assert not size["overview"]["partial"]
    assert [(row["name"], row["stored_bytes"]) for row in size["tensor_data"]] == [("total", 256)] * 3


def test_a_record_of_2023_reads_tensors_by_name(tmp_path):
    meta = {
        "dtype": 7,
        "sizes": [{"as_int": 3}],
        "strides": [{"as_int": 1}],
        "storage_offset": 0,
        "layout": 7,
    }
    x, scale, y = ({"as_none": None, "as_tensor": {"name": name}} for name in ("x", "_constant0", "y"))
    call = {"target": "torch.ops.aten.mul.Tensor", "outputs": [y]}
    call["inputs"] = [{"name": "self", "arg": x}, {"name": "other", "arg": scale}]
    graph = {"inputs": [x], "outputs": [y], "nodes": [call], "constants": {}}
    graph["tensor_values"] = {"x": {"meta": meta}, "y": {"meta": meta}}
    signature = {"input_specs": [{"user_input": {"arg": x}}], "output_specs": [{"user_output": {"arg": y}}]}
    weights = io.BytesIO()
    torch.save({"_constant0": torch.ones(3)}, weights)
    with zipfile.ZipFile(tmp_path / "record.bin", "w") as record:
        record.writestr("ETRECORD_V0", "")
        program = {"graph_module": {"graph": graph, "signature": signature}, "schema_version": 1}
        record.writestr("edge_dialect_exported_program", json.dumps(program))
        record.writestr("edge_dialect_exported_program_state_dict", weights.getvalue())
    [row] = printed("size", tmp_path / "record.bin")["tensor_data"]
    assert (row["name"], row["shape"], row["stored_bytes"]) == ("_constant0", [3], 12)
    assert printed("split", tmp_path / "record.bin", "--shards", "1")["shards"][0]["weight_bytes"] == 12


class Convolutions(nn.Module):
    def __init__(self):
        super().__init__()
        self.full = nn.Conv2d(3, 4, 3)
        self.depthwise = nn.Conv2d(4, 4, 3, groups=4)
        self.transposed = nn.ConvTranspose2d(4, 5, 3, stride=2)
        self.line = nn.Conv1d(5, 6, 3)
        self.depthwise_line = nn.Conv1d(6, 12, 3, groups=6)
        self.head = nn.Linear(21, 2)

    def forward(self, x):
        image = self.transposed(self.depthwise(self.full(x)))
        lines = self.depthwise_line(self.line(image.flatten(2)))
        return self.head(lines), lines @ lines.transpose(1, 2)


@pytest.mark.parametrize("xnnpack", [False, True])
def test_names_and_multiply_accumulates_survive_lowering(tmp_path, xnnpack):
    module, example = Convolutions(), torch.randn(1, 3, 6, 6)
    result = saved_program(tmp_path / "a.pte", module, example, xnnpack=xnnpack)
    torch.export.save(result.sources["forward"], tmp_path / "a.pt2")
    size = printed("size", tmp_path / "a.pte", "--names", tmp_path / "a.pt2")
    assert {row["name"]: row["num_bytes"] for row in size["tensor_data"]} == {
        name: tensor.nbytes for name, tensor in module.state_dict().items()
    }
    counted = analysis_of(tmp_path / "a.pte", "multiply_accumulates")
    assert counted["total"] == counted_macs(module, [example])
    assert (set(counted["by_operator"]) == {"executorch_call_delegate"}) == xnnpack


def test_a_record_is_not_compared_with_kernels(exported, folder):
    assert "give --against the .pte" in refusal(2, "ops", folder / "default.etrecord", "--against", KERNELS)
    assert printed("ops", folder / "default.etrecord")["operators"]


def test_a_program_that_returns_a_long_list_many_times_is_refused(exported, tmp_path):
    program = copy.deepcopy(exported["mixed"].manager.executorch_program)
    (plan,) = program.execution_plan
    plan.values.append(schema.EValue(schema.TensorList([plan.inputs[0]] * 1000)))
    plan.outputs = [len(plan.values) - 1] * 1000
    (tmp_path / "a.pte").write_bytes(bytes(serialize_pte_binary(PTEFile(program))))
    assert "over 64 times" in refusal(2, "size", tmp_path / "a.pte")


def test_diff_of_two_versions(tmp_path):
    class Widened(nn.Module):
        def __init__(self, weight):
            super().__init__()
            self.weight = nn.Buffer(weight)

        def forward(self, x):
            return x @ self.weight.float()

    narrow = [torch.randn(32, 32).half() for _ in range(4)]
    layers = [torch.randn(8, 32).half(), *narrow[:2], narrow[2].float(), narrow[3]]
    old, new = tmp_path / "old.pte", tmp_path / "new.pte"
    saved_program(old, nn.Sequential(*map(Widened, narrow)), torch.randn(1, 32))
    saved_program(new, nn.Sequential(*map(Widened, layers)), torch.randn(1, 8))
    growth = new.stat().st_size - old.stat().st_size

    diff = printed("diff", old, new)
    assert [row["change"] for row in diff["tensors"] if not row["section"]] == [2048, 512]
    rows = list(csv.DictReader(io.StringIO(fxgraph("diff", old, new, "--format", "csv").stdout)))
    for by in ("tensor", "module", "operator"):
        assert sum(int(row["change"]) for row in rows if row["by"] == by) == growth
    fxgraph("diff", old, new, "--max-growth", growth)
    fxgraph("diff", new, old, "--max-growth", "0%")
    assert str(growth) in refusal(1, "diff", old, new, "--max-growth", growth - 1)
    refusal(1, "diff", old, new, "--max-growth", "1.5%")
    refusal(2, "diff", old, new, "--max-growth", "nan%")


def test_gates_and_failures(exported, folder, tmp_path):
    program = folder / "dynamic.pte"
    fxgraph("size", program, "--max", program.stat().st_size)
    refusal(1, "size", program, "--max", program.stat().st_size - 1)
    (tmp_path / "kernels.yaml").write_text("- op: mul.out\n")
    message = refusal(1, "ops", program, "--against", tmp_path / "kernels.yaml")
    assert "aten::sin.out" in message and "forward" in message
    assert "prim" not in message and "sym_size" not in message

    cut, output = tmp_path / "cut.pte", tmp_path / "list.yaml"
    cut.write_bytes((folder / "xnnpack.pte").read_bytes()[:-10])
    output.write_text("earlier")
    assert "segment" in refusal(2, "size", cut)
    assert "cut.pte" in refusal(2, "oplist", "--model_file_path", cut, "--output_path", output)
    assert output.read_text() == "earlier"
    shutil.copy(program, cut)
    refusal(2, "oplist", "--model_file_path", cut, "--output_path", cut)
