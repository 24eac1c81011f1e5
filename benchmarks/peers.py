"""What users of the Python tools run for the same jobs:  peers.py FUNCTION MODEL PLAN FOLDER

Each imports what it needs. measure.py takes all imports off the time that is printed here.
"""

# mypy: disable-error-code="import-untyped, import-not-found"

import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any


def torch_export_load() -> Any:
    import torch

    return torch.export.load(model)


def onnx_load() -> Any:
    import onnx

    return onnx.load(model)


def read_model() -> Any:
    from ai_edge_litert.tools import flatbuffer_utils

    return flatbuffer_utils.read_model(str(model))


def deserialize_pte_binary() -> Any:
    from executorch.exir._serialize import _program

    return _program.deserialize_pte_binary(model.read_bytes())


def FlatTensorSerializer() -> Any:
    from executorch.exir._serialize._cord import Cord
    from executorch.extension.flat_tensor.serialize import serialize

    return serialize.FlatTensorSerializer().deserialize(Cord(model.read_bytes()))


def parse_etrecord() -> Any:
    from executorch import devtools

    return devtools.parse_etrecord(str(model))


def torch_load() -> Any:
    import torch

    return torch.load(model)


def load_file() -> Any:
    import safetensors.torch

    return safetensors.torch.load_file(model)


def json_load() -> Any:
    return json.loads(model.read_bytes())


def sc2bench() -> Any:
    from sc2bench.analysis import analyze_model_size

    state = torch_load() if model.suffix == ".pth" else load_file()
    bits = analyze_model_size(SimpleNamespace(state_dict=lambda: state), ["encoder"])
    print(json.dumps({"model": int(bits["model"])}))
    return state


def gen_oplist() -> None:
    from executorch.codegen.tools.gen_oplist import main

    main([f"--model_file_path={model}", f"--output_path={folder / 'result'}"])


def size_analysis_tool() -> None:
    from executorch.devtools.size_analysis_tool.size_analysis_tool import main

    sys.argv[1:] = [f"--etrecord_path={model}", f"--output_path={folder / 'result'}"]
    main()  # type: ignore[no-untyped-call, unused-ignore]


def FXOperatorGraph() -> Any:
    from executorch.devtools.debug_format import et_schema

    return et_schema.FXOperatorGraph.gen_operator_graph(parse_etrecord().edge_dialect_program.graph_module)


def write_model() -> None:
    """LiteRT has no splitter. Any that is built on its tools must at least read and write the model."""
    from ai_edge_litert.tools import flatbuffer_utils

    flatbuffer_utils.write_model(read_model(), str(folder / model.name))


def Extractor() -> None:
    """As onnx.utils.extract_model, but loads once for all shards, and is told the names at the cuts."""
    import onnx.utils

    extractor = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(onnx_load()))
    for action in plan["actions"]:
        inputs, outputs = ([port["name"] for port in action[side]] for side in ("inputs", "outputs"))
        onnx.save(extractor.extract_model(inputs, outputs), folder / action["model"])


def split_module() -> None:
    """Cuts where the plan does, and saves each part with its weights inside."""
    import torch
    from torch.fx.passes.split_module import split_module as split

    program = torch_export_load()
    whole = program.module(check_guards=False)
    shard_of: dict[str, int] = {}
    for index, shard in enumerate(plan["shards"]):
        shard_of = dict.fromkeys(shard["nodes"], index) | shard_of
    placed: dict[Any, int] = {}
    for node in whole.graph.nodes:  # The plan lists no getitem, and may run a constant part late.
        placed[node] = max([shard_of.get(node.name, 0), *(placed[each] for each in node.all_input_nodes)])
    parent = split(whole, whole, placed.__getitem__, keep_original_order=True)

    class Saver(torch.fx.Interpreter):
        def call_module(self, target: Any, args: Any, kwargs: Any) -> Any:
            part = self.fetch_attr(target)
            weights = {i: given for i, given in enumerate(args) if isinstance(given, torch.nn.Parameter)}

            class Bound(torch.nn.Module):
                def __init__(self) -> None:
                    super().__init__()
                    self.part, self.weights = part, torch.nn.ParameterList(weights.values())

                def forward(self, *inputs: Any) -> Any:
                    held, given = iter(self.weights), iter(inputs)
                    return self.part(*(next(held if i in weights else given) for i in range(len(args))))

            inputs = tuple(given for i, given in enumerate(args) if i not in weights)
            torch.export.save(torch.export.export(Bound(), inputs), folder / f"{target}.pt2")
            return part(*args)

    with torch.no_grad():
        Saver(parent).run(*program.example_inputs[0])


if __name__ == "__main__":
    model, plan, folder = Path(sys.argv[2]), json.loads(Path(sys.argv[3]).read_text()), Path(sys.argv[4])
    function = globals()[sys.argv[1].replace(".", "_")]
    print("timing", file=sys.stderr, flush=True)
    start = time.perf_counter()
    result = function()  # Kept, so that freeing it is not timed.
    print(f"\nseconds: {time.perf_counter() - start}", file=sys.stderr, flush=True)
