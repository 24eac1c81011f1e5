"""Makes input that is past a stated limit, which must be refused in little memory and time."""

import collections
import json
import resource
import zipfile

import flatbuffers
import numpy as np
from command import FIXTURES, MIB, refusal

GIB = 1024 * MIB
DEEP = 10_000
LAYER = FIXTURES / "layer.json"
TINY_LM = FIXTURES / "tiny_lm.pt2"


def capped(memory=128 * MIB):
    """Options for a run. A mapped file does not count as data, so it may be of any length."""

    def apply():
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        resource.setrlimit(resource.RLIMIT_STACK, (2 * MIB, 2 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    return {"preexec_fn": apply}


def require_refusal(path, content, cause, command=("size",), length=None, **caps):
    """Writes a file, stretched to `length` by a hole, and requires `command` to refuse it."""
    if isinstance(content, dict):
        content = json.dumps(content)
    with path.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.truncate(length)
    message = refusal(2, *command, path, **capped(**caps))
    assert str(path) in message
    assert cause in message.replace(str(path), "")
    assert len(message) < 2000


def chain(*values, **fields):
    """A graph whose nodes each read one of `values`, and the result before."""
    values = [{"name": f"w{i}", "kind": "weight"} | value for i, value in enumerate(values)]
    count = len(values)
    values += [{"name": f"v{i}", "bytes": 1} | fields for i in range(count + 1)]
    values[count]["kind"] = "input"
    nodes = [{"name": f"n{i}", "inputs": [f"v{i}", f"w{i}"], "outputs": [f"v{i + 1}"]} for i in range(count)]
    return {"fxgraph": 1, "values": values, "nodes": nodes, "outputs": [f"v{count}"]}


def edited(suffix, edit, tmp_path, source=TINY_LM):
    """An archive, after `edit` has had the entry whose name ends in `suffix`."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(tmp_path / "edited", "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if name.endswith(suffix) else old.read(name))
    return (tmp_path / "edited").read_bytes()


Repeated = collections.namedtuple("Repeated", "table count")


def flatbuffer(root, identifier):
    """A table is a dict by slot, and a numpy scalar a field. An object is stored once."""
    builder, built = flatbuffers.Builder(), {}

    def build(item):
        if id(item) not in built:
            built[id(item)] = item, build_new(item)
        return built[id(item)][1]

    def build_new(item):
        if isinstance(item, str):
            return builder.CreateString(item)
        if isinstance(item, np.ndarray):
            return builder.CreateNumpyVector(item)
        if isinstance(item, Repeated):
            target = build(item.table)
            builder.Prep(4, 0)
            distances = builder.Offset() - target + 4 * np.arange(item.count, 0, -1)
            return builder.CreateNumpyVector(distances.astype("uint32"))
        if isinstance(item, list):
            offsets = [build(each) for each in item]
            builder.StartVector(4, len(offsets), 4)
            for offset in reversed(offsets):
                builder.PrependUOffsetTRelative(offset)
            return builder.EndVector()
        offsets = {slot: build(each) for slot, each in item.items() if not isinstance(each, np.generic)}
        builder.StartObject(max(item) + 1)
        for slot, each in item.items():
            if slot in offsets:
                builder.PrependUOffsetTRelativeSlot(slot, offsets[slot], 0)
            else:
                getattr(builder, f"Prepend{each.dtype.name.title()}Slot")(slot, int(each), 0)
        return builder.EndObject()

    builder.Finish(build(root), identifier)
    return bytes(builder.Output())
