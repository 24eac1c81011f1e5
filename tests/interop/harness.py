"""Splits a model, and checks everything that must hold for any split."""

import json
import shutil
import zipfile
from pathlib import PurePosixPath

import torch
from command import fxgraph, plan_for, strategies, weights_of
from run_plan import difference, run_plan
from torch.utils._pytree import tree_leaves


def copied(values, strides=torch.preserve_format):
    return [v.clone(memory_format=strides) if isinstance(v, torch.Tensor) else v for v in values]


def assert_equal(actual, expected, what):
    mismatch = difference(actual, expected)
    assert mismatch is None, f"{what}: {mismatch}"


def stored_weights(path):
    """From the zip alone: the size of each blob, and the blob that each weight's name stands for."""
    sizes, blob_of = {}, {}
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        assert len(set(archive.namelist())) == len(archive.namelist())
        for entry in archive.infolist():
            name = PurePosixPath(entry.filename)
            if name.parent.name not in ("weights", "constants"):
                continue
            if name.name.endswith("_config.json"):
                config = json.loads(archive.read(entry))["config"]
                blob_of |= {weight: name.parent / item["path_name"] for weight, item in config.items()}
            else:
                sizes[name] = entry.file_size
    return sizes, blob_of


def used_weights(program):
    """The name of each weight that the graph reads or returns, by the name of its placeholder."""
    used = {node.name for node in program.graph.find_nodes(op="placeholder") if node.users}
    specs = program.graph_signature.input_specs
    return {spec.arg.name: spec.target for spec in specs if spec.target and spec.arg.name in used}


def check_weights_are_used(path, program):
    sizes, blob_of = stored_weights(path)
    assert set(sizes) == {blob_of[name] for name in used_weights(program).values()}


def check_releases(plan):
    """A tensor is released once, by the last action that touches it, unless the model returns it."""
    last_use = {}
    for index, action in enumerate(plan["actions"]):
        last_use |= {port["tensor"]: index for port in action["inputs"] + action["outputs"]}
    returned = {port["tensor"] for port in plan["outputs"]}
    returned |= {external["next"] for external in plan["externals"] if "next" in external}
    for index, action in enumerate(plan["actions"]):
        dead = [tensor for tensor, last in last_use.items() if last == index and tensor not in returned]
        assert sorted(action["release"]) == sorted(dead)


def has_known_size(port):
    if 0 in (port["shape"] or ()):
        return True
    return port.get("shape") is not None and all(isinstance(size, int) for size in port["shape"])


def check_port(port, tensor):
    assert f"torch.{port['dtype']}" == str(tensor.dtype)
    assert len(port["shape"]) == tensor.dim()
    for declared, real in zip(port["shape"], tensor.shape, strict=True):
        assert declared == real or not isinstance(declared, int), port


class Pipeline:
    """Written shards, each on a device of its own: they share no memory."""

    def __init__(self, folder):
        self.folder = folder
        self.plan = json.loads((folder / "plan.json").read_text())
        files = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
        assert files == {"plan.json", *self.plan["files"]}
        check_releases(self.plan)
        self.modules, self.state = {}, {}
        crossing = {port["tensor"] for action in self.plan["actions"] for port in action["inputs"]}
        for shard, action in zip(self.plan["shards"], self.plan["actions"], strict=True):
            program = torch.export.load(folder / shard["model"])
            check_weights_are_used(folder / shard["model"], program)
            sent = {port["name"] for port in action["outputs"] if port["tensor"] in crossing}
            assert not sent & used_weights(program).keys(), "a weight crosses"
            self.modules[shard["model"]] = program.module()

    def __call__(self, inputs, strides=torch.preserve_format):
        """The outputs, and the inputs as the shards left them."""
        self.calls, written = [], {}

        def on_device(path, arguments):
            copies = copied(arguments, strides)
            results = self.modules[path.name](*copies)
            assert isinstance(results, tuple)
            for argument, copy in zip(arguments, copies, strict=True):
                if difference([copy], [argument]):
                    written[id(argument)] = copy
            self.calls.append((arguments, copied(results)))
            return self.calls[-1][1]

        outputs = run_plan(self.folder, inputs, on_device, self.state)
        return outputs, [written.get(id(given), given) for given in inputs]

    def passed_odd_strides(self):
        passed = (tensor for arguments, _ in self.calls for tensor in arguments)
        return any(isinstance(tensor, torch.Tensor) and not tensor.is_contiguous() for tensor in passed)

    def check_crossings(self):
        """Compares the plan with the last call, whose inputs must have had the planned sizes."""
        made, traffic, is_partial = {}, 0, False
        for action, (arguments, results) in zip(self.plan["actions"], self.calls, strict=True):
            for port, argument in zip(action["inputs"], arguments, strict=True):
                if port["tensor"] in made:
                    assert isinstance(argument, torch.Tensor), f"{port['name']} crosses, but is no tensor"
                    is_known = has_known_size(made[port["tensor"]])
                    traffic += argument.nbytes if is_known else 0
                    is_partial |= not is_known
            for port, result in zip(action["outputs"], results, strict=True):
                made[port["tensor"]] = port
                if isinstance(result, torch.Tensor):
                    check_port(port, result)
        assert (traffic, is_partial) == (self.plan["traffic_bytes"], self.plan["traffic_partial"])


class Original:
    """A saved model, and what torch makes of its inputs in a series of calls.

    The first call has the sizes that the plan assumes: `planned`, or else the stored examples. The
    second repeats it, to show what the first did to buffers. The rest take `others`.
    """

    def __init__(self, path, scratch, others=(), planned=None):
        self.path, self.folder, self.checked = path, scratch / "shards", set()
        program = torch.export.load(path)
        first = program.example_inputs if planned is None else planned
        self.inputs = [tree_leaves(inputs) for inputs in (first, first, *others)]
        self.expected = []
        module = program.module()
        torch.manual_seed(1)
        for inputs in map(copied, self.inputs):
            args, kwargs = program.call_spec.in_spec.unflatten(inputs)
            with torch.no_grad():
                self.expected.append((copied(tree_leaves(module(*args, **kwargs))), inputs))

    def split(self, *options, budgets=()):
        """Writes shards, checks them, and returns their plan."""
        if budgets:
            options = (*options, "--budget", ",".join(f"{budget}B" for budget in budgets))
        print("fxgraph split", self.path, *options)
        shutil.rmtree(self.folder, ignore_errors=True)
        fxgraph("split", self.path, *options, "-o", self.folder)
        plan = json.loads((self.folder / "plan.json").read_text())
        budgets = budgets or [plan["budget"]]
        for stage, shard in enumerate(plan["shards"]):
            stored = sum(stored_weights(self.folder / shard["model"])[0].values())
            taken = {port["tensor"] for port in plan["actions"][stage]["inputs"]}
            carried = [e["path"] for e in plan["externals"] if "path" in e and e["tensor"] in taken]
            stored += sum((self.folder / path).stat().st_size for path in carried)
            assert stored == shard["weight_bytes"] <= budgets[min(stage, len(budgets) - 1)]
        layout = json.dumps([plan["actions"], plan["traffic_bytes"], [s["nodes"] for s in plan["shards"]]])
        if layout not in self.checked:
            self.checked.add(layout)
            pipeline = Pipeline(self.folder)
            self.compare(pipeline)
            if pipeline.passed_odd_strides():
                self.compare_without_strides(Pipeline(self.folder))
        return plan

    def compare(self, pipeline):
        torch.manual_seed(1)
        for call, (inputs, expected) in enumerate(zip(self.inputs, self.expected, strict=True)):
            with torch.no_grad():
                outputs, inputs_after = pipeline(copied(inputs))
            assert_equal(outputs, expected[0], f"call {call}")
            assert_equal(inputs_after, expected[1], f"the inputs after call {call}")
            if call == 0:
                pipeline.check_crossings()

    def compare_without_strides(self, pipeline):
        """A device makes tensors contiguous. Kernels may then round otherwise, and no more."""
        torch.manual_seed(1)
        with torch.no_grad():
            outputs, _ = pipeline(copied(self.inputs[0]), torch.contiguous_format)
        torch.testing.assert_close(outputs, self.expected[0][0], rtol=1e-4, atol=1e-4, equal_nan=True)

    def split_at_every_budget(self, *options):
        """Lowers the budget to just under the heaviest shard until none works. Returns the plans."""
        plans, budget = [], 2**40
        while budget > 0 and plan_for(self.path, *options, "--budget", budget):
            plans.append(self.split(*options, budgets=[budget]))
            budget = max(weights_of(plans[-1]), default=0) - 1
        return plans

    def split_finely(self, *options):
        """Makes as many shards as possible, which cuts where no budget would."""
        count = 1
        while plan_for(self.path, *options, "--shards", count + 1):
            count += 1
        return self.split(*options, "--shards", count)

    def split_every_way(self, *options, reaching):
        """With each strategy, the least budget must give `reaching` shards or more."""
        for strategy in strategies():
            plans = self.split_at_every_budget(*options, "--strategy", strategy)
            assert len(plans[0]["shards"]) == 1
            assert len(plans[-1]["shards"]) >= reaching
        return self.split_finely(*options)
