"""Reads what `fxgraph graph` prints, and holds it against ExecuTorch's FXOperatorGraph."""

import json
import operator
import warnings

import torch
from command import fxgraph


def graph_of(model, *options):
    return json.loads(fxgraph("graph", model, *options).stdout)


def walk(group, enters_bodies=True):
    """Every group and node under a group."""
    for element in group["elements"]:
        if enters_bodies or "owner" not in element["metadata"]:
            yield element
            if "elements" in element:
                yield from walk(element, enters_bodies)


def nodes_of(group, *kinds, enters_bodies=True):
    nodes = (element for element in walk(group, enters_bodies) if "name" in element)
    return [node for node in nodes if not kinds or node["kind"] in kinds]


def groups_of(group):
    return {element["graph_name"]: element for element in walk(group) if "elements" in element}


def plain(literal):
    """A literal as the reference prints it."""
    return str(literal).removeprefix("torch.")


def assert_matches_reference(ours, program):
    """Each departure from equality here is a difference that docs/graph.md lists."""
    signature = program.graph_signature
    paths = signature.inputs_to_parameters | signature.inputs_to_buffers
    return assert_same_graph(ours, program.graph_module, paths | signature.inputs_to_lifted_tensor_constants)


def assert_same_graph(ours, module, paths):
    from executorch.devtools.debug_format.base_schema import OperatorNode
    from executorch.devtools.debug_format.et_schema import FXOperatorGraph

    with warnings.catch_warnings(action="ignore"):  # One for each keyword argument.
        theirs = FXOperatorGraph.gen_operator_graph(module)
    assert [group["graph_name"] for group in ours["elements"]] == [g.graph_name for g in theirs.elements]
    their_inputs, their_forward, [their_output] = (group.elements for group in theirs.elements)
    nodes = {node["name"]: node for node in nodes_of(ours, enters_bodies=False)}
    traced = {node.name + "_": node for node in module.graph.nodes}

    def their_tensors(node):
        sources = (traced[source.name] for source in node.inputs if source and source.name in traced)
        return [paths.get(source.name, source.name) for source in sources if source.op != "get_attr"]

    def our_inputs(node, is_literal, left_out=()):
        pairs = zip(node["inputs"], node["input_args"], strict=True)
        kept = (nodes[name] for name, argument in pairs if argument not in left_out)
        return [source for source in kept if (source["kind"] == "constant") == is_literal]

    def names(some):
        return [node["name"].partition("#")[0] for node in some]

    def assert_same_shapes(node, reference):
        shapes = [str(shape) for shape in reference.output_shapes or []]
        if shapes:
            assert shapes == node.get("symbolic_shapes", [str(shape) for shape in node["output_shapes"]])

    inputs = [node for node in ours["elements"][0]["elements"] if "/constant_" not in node["name"]]
    assert names(inputs) == [paths.get(node.name[:-1], node.name[:-1]) for node in their_inputs]
    for node, reference in zip(inputs, their_inputs, strict=True):
        assert_same_shapes(node, reference)
        assert reference.dtype == (f"[torch.{node['dtype']}]" if node["dtype"] else "")

    calls = nodes_of(ours, "operator", enters_bodies=False)
    their_calls = [node for node in their_forward if isinstance(node, OperatorNode)]
    assert [name + "_" for name in names(calls)] == [node.name for node in their_calls]
    compared = len(calls)
    for node, reference in zip(calls, their_calls, strict=True):
        source = traced[reference.name]
        assert ("." + node["op"]).endswith("." + reference.op)
        assert_same_shapes(node, reference)
        notes = {key: note for key, note in node["metadata"].items() if key != "backend_id"}
        assert notes == {
            key: note for key, note in json.loads(json.dumps(reference.metadata)).items() if note != {}
        }

        # The reference drops keyword arguments and the weights of a delegate, and of a list that
        # mixes sizes with numbers it keeps only some.
        left_out = [*source.kwargs, None] if "backend_id" in node["metadata"] else source.kwargs
        tensors = names(our_inputs(node, False, left_out))
        lists = [argument for argument in source.args if isinstance(argument, list)]
        if any({type(item) for item in items} > {torch.fx.Node} for items in lists):
            read = [
                each.args[0] if each.target is operator.getitem else each for each in source.all_input_nodes
            ]
            assert tensors == [paths.get(each.name, each.name) for each in read]
            assert set(tensors) >= set(their_tensors(reference))
            continue
        assert tensors == their_tensors(reference)
        literals = [plain(each["val"]) for each in our_inputs(node, True, left_out) if each["val"] != []]
        assert literals == [plain(each.val) for each in reference.inputs if each.name not in traced]
        if reference.named_args:
            assert node["named_args"] == [name for name in reference.named_args if name in node["named_args"]]

    for body in (each for each in ours["elements"][1]["elements"] if "elements" in each):
        inner = getattr(module, body["graph_name"])
        if isinstance(inner, torch.fx.GraphModule):
            compared += assert_same_graph(body, inner, {})
    [output] = ours["elements"][2]["elements"]
    assert names(our_inputs(output, False)) == their_tensors(their_output)
    return compared
