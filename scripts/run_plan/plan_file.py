"""Reads a plan.json, and checks it without running it."""

import json
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

Fields = dict[str, Any]

STORED = ("constant", "state")


def field(fields: Any, key: str, kind: type, place: str, default: Any = None) -> Any:
    """A field that must be of this kind. If it is absent, it is set to `default`."""
    if not isinstance(fields, dict):
        raise ValueError(f"{place} is not an object")
    if fields.get(key) is None:
        fields[key] = default
    if not isinstance(fields[key], kind):
        raise ValueError(f"{place} needs a field '{key}' of type {kind.__name__}")
    return fields[key]


def items(fields: Any, key: str, owner: str = "") -> Iterator[tuple[str, Any]]:
    """Each item of a list, after its place in the plan."""
    for index, item in enumerate(field(fields, key, list, owner or "the plan")):
        yield f"{owner} {key}[{index}]".strip(), item


def inside(folder: Path, name: Any) -> Path:
    """Where a file of the plan is. Neither its name nor a link may lead out of the folder."""
    if not isinstance(name, str) or not name:
        raise ValueError(f"the plan names a file by {name!r}")
    parts = PureWindowsPath(name)  # It takes both kinds of slash.
    if parts.anchor or ".." in parts.parts or not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"the plan names {name}, which is outside its folder")
    return folder / name


def check_paths(plan: Fields, folder: Path) -> None:
    names = list(field(plan, "files", list, "the plan", []))
    for key in ("shards", "actions"):
        names += dict.fromkeys(field(item, "model", str, place) for place, item in items(plan, key))
    for place, external in items(plan, "externals"):
        if field(external, "kind", str, place) in STORED:
            names.append(field(external, "path", str, place))
    for name in names:
        inside(folder, name)


def check_tensors(plan: Fields) -> None:
    """Follows the plan without running it."""
    released_by: dict[str, str | None] = {}

    def make(port: Any, place: str) -> None:
        tensor = field(port, "tensor", str, place)
        field(port, "name", str, place, "")
        if tensor in released_by:
            raise ValueError(f"{place} makes {tensor} a second time")
        released_by[tensor] = None

    def require(tensor: Any, who: str) -> None:
        if not isinstance(tensor, str) or tensor not in released_by:
            raise ValueError(f"{who} {tensor}, which nothing has made by then")
        if released_by[tensor]:
            raise ValueError(f"{who} {tensor}, which {released_by[tensor]} has released")

    def read(port: Any, place: str) -> None:
        require(field(port, "tensor", str, place), f"{place} reads")
        field(port, "name", str, place, "")

    shards = {shard["model"] for shard in plan["shards"]}
    for place, external in items(plan, "externals"):
        make(external, place)
    for who, action in items(plan, "actions"):
        if action["model"] not in shards:
            raise ValueError(f"{who} calls {action['model']}, which is not a listed shard")
        field(action, "phase", str, who, "main")
        field(action, "step", int, who, 0)
        for place, port in items(action, "inputs", who):
            read(port, place)
        for place, port in items(action, "outputs", who):
            make(port, place)
        for tensor in field(action, "release", list, who, []):
            require(tensor, f"{who} releases")
            released_by[tensor] = who
    for place, port in items(plan, "outputs"):
        read(port, place)
    for place, external in items(plan, "externals"):
        if external["kind"] == "state":
            require(field(external, "next", str, place), f"the next value of the state {place} is")


def parse(text: str) -> Any:
    """The fxgraph command allows comments and Python's parser does not, so they are named as the cause."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as fault:
        if not text.startswith(("//", "/*"), fault.pos):
            raise
        place = f"line {fault.lineno}, column {fault.colno}"
        raise ValueError(f"{place}: fxgraph-run does not read comments; remove them") from None


def read_plan(path: Path) -> tuple[Fields, Path]:
    """A plan file, or the plan.json of a folder; and the folder. Raises ValueError if it is damaged."""
    path = path / "plan.json" if path.is_dir() else path
    try:
        plan = parse(path.read_text(encoding="utf-8-sig"))
        if not isinstance(plan, dict) or plan.get("fxgraph_plan") != 1:
            raise ValueError("this is not an fxgraph plan of version 1")
        check_paths(plan, path.parent)
        check_tensors(plan)
    except (ValueError, RecursionError) as cause:
        raise ValueError(f"{path}: {cause}") from None
    return plan, path.parent


def uses_torch(plan: Fields) -> bool:
    return any(shard["model"].endswith(".pt2") for shard in plan["shards"])
