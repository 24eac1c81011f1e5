"""Picks the public declarations of a header, and groups them under their `///` comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from declarations import Declaration, Source, declarations_in

INTERNAL = {"detail", "executorch", "graph_json", "onnx", "pt2", "tflite", "torch_save", "xnnpack", "zip"}


@dataclass
class Entry:
    """Declarations of one namespace that share a comment. The comment is empty if they have none."""

    comment: str
    namespace: list[str]  # Inside fxgraph.
    declarations: list[Declaration] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys("::".join([*self.namespace, each.name]) for each in self.declarations))


def adds_name(declared: Declaration) -> bool:
    """Not so a specialisation, a deduction guide or a member's definition."""
    is_guide = declared.kind == "function" and f") -> {declared.name}<" in declared.signature
    return not is_guide and not re.match(r"(?!operator\b)\w+(<|::)", declared.name)


def namespaces_in(scope: Declaration, path: list[str]) -> Iterator[tuple[list[str], Declaration]]:
    """Each declaration with the path of its namespace, which hands its comment to the first."""
    for i, declared in enumerate(scope.members):
        if i == 0:
            declared.comment, declared.after_gap = declared.comment or scope.comment, True
        if declared.kind == "namespace":
            yield from namespaces_in(declared, [*path, *filter(None, declared.name.split("::"))])
        else:
            yield path, declared


def inherit_internal_members(derived: Declaration, types: dict[str, Declaration]) -> None:
    """The reference has no row for an internal base, so its members go in that of the derived type."""
    if found := re.search(r" : public detail::(\w+)(<.*>)?$", derived.signature):
        derived.signature = derived.signature[: found.start()]
        derived.members += types[found[1]].members


def entries_of(text: str) -> list[Entry]:
    """A comment also covers the declarations that follow it without a blank line, and overloads."""
    header = Declaration("namespace", "", members=list(declarations_in(Source.of(text))))
    everything = list(namespaces_in(header, []))
    types = {declared.name: declared for _, declared in everything if declared.kind == "type"}
    entries: list[Entry] = []
    run: Entry | None = None
    for path, declared in everything:
        if path[:1] != ["fxgraph"] or INTERNAL & set(path) or not adds_name(declared):
            run = None
            continue
        inherit_internal_members(declared, types)
        if declared.comment or declared.after_gap or run is None:
            run = Entry(declared.comment, path[1:])
        entry = Entry(declared.note, path[1:]) if declared.note else run
        if not entry.comment:
            name = "::".join([*path[1:], declared.name])
            entry = next((earlier for earlier in reversed(entries) if name in earlier.names), entry)
        if not entry.declarations:
            entries.append(entry)
        entry.declarations.append(declared)
    return entries
