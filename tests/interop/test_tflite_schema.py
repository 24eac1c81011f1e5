"""The slots and names in fxgraph's headers, against the schema that LiteRT ships."""

import inspect
import re

from ai_edge_litert import schema_py_generated as schema
from command import ROOT

FOLDER = ROOT / "include" / "fxgraph" / "formats" / "tflite"
HEADER = re.sub(r'"\s+"', "", (FOLDER / "schema.hpp").read_text())
SOURCE = inspect.getsource(schema)
ROWS = re.findall(r"\{'(\w)',\s+link::(\w+),\s+\"(\w+)\",\s+\"([^\"]*)\"\}", HEADER)
WIDTHS = {"Bool": "1", "Int8": "1", "Uint8": "1", "Int32": "4", "Uint32": "4", "Float32": "4"}
WIDTHS |= {"Int64": "8", "Uint64": "8"}
PLAIN = str.maketrans("tgbczaTG", "444448II")
VECTORS = dict(
    re.findall(r"def (\w+)Vector\(builder, numElems\):\s+return builder.StartVector\((\d)", SOURCE)
)
SLOTS = {}
for owner, field, kind, slot in re.findall(
    r"def (\w+?)Add([A-Z]\w+)\(builder, \w+\):\s+builder\.Prepend(\w+)Slot\((\d+)", SOURCE
):
    SLOTS.setdefault(owner, {})[int(slot)] = field, kind


def members(enum):
    found = {number: name for name, number in vars(getattr(schema, enum)).items() if name[0] != "_"}
    return [found[number] for number in range(len(found))]


def letters_for(owner, field, kind):
    """The letters that may describe a field."""
    if kind in WIDTHS:
        return WIDTHS[kind] + ("-" if field == "DebugMetadataIndex" else "")
    getter = getattr(getattr(schema, owner), field).__code__.co_names
    if "String" in getter:
        return "s"
    if "Union" in getter:
        return [letter for letter, link, _, _ in ROWS if link == "choice"]
    if "Indirect" in getter:
        wanted = "list" if "Vector" in getter else "one"
        return [letter for letter, link, name, _ in ROWS if link == wanted and name in getter]
    return {"1": "B", "2": "H", "4": "I", "8": "L"}[VECTORS[f"{owner}Start{field}"]]


def test_each_layout_has_the_schemas_slots():
    assert len(ROWS) == 19
    for _, link, name, text in ROWS:
        owners = members(name)[1:] if link == "choice" else [name]
        for owner, layout in zip(owners, text.split(","), strict=True):
            slots = SLOTS.get(owner, {})
            assert len(layout) == max(slots, default=-1) + 1, owner
            for slot, letter in enumerate(layout):
                if slot not in slots:
                    assert letter == "-", (owner, slot)
                    continue
                field = slots[slot][0]
                assert letter.translate(PLAIN) in letters_for(owner, *slots[slot]), (owner, field)
                names_graph = re.search("Subgraph(Ind.*)?$|CalledComputations", field)
                assert (letter in "gG") == bool(names_graph), (owner, field)


def test_each_named_slot_is_the_schemas():
    named = re.findall(r'\{(\d+),\s+"(\w+)\.(\w+)"\}', HEADER)
    assert len(named) == HEADER.count("flat::field ") > 0
    for slot, owner, field in named:
        assert re.sub("(?<=.)Type$", "", SLOTS[owner][int(slot)][0]).lower() == field.replace("_", "")


def test_element_types_are_the_schemas():
    ours = [name.upper() for name in re.findall(r"dtype::(\w+)", HEADER)]
    spelt = {"BOOL": "BOOLEAN", "RESOURCE": "UNKNOWN", "VARIANT": "UNKNOWN"}
    assert ours == [spelt.get(name, name) for name in members("TensorType")]


def test_operator_names_are_the_schemas():
    text = re.search(r"builtin_names =(.*?);", (FOLDER / "operators.hpp").read_text(), re.DOTALL)[1]
    assert re.findall(r"\w+", text) == members("BuiltinOperator")
