"""Reads the declarations of a header: signatures without bodies, public members and `///` comments.

It is no C++ parser. It relies on clang-format, which puts spaces around a comparison and none before
the `<` of a template's arguments.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

NOT_CODE = re.compile(
    r"""(?P<ignored>//[^\n]*|/\*.*?\*/|^\#(?:\\\n|[^\n])*|\[\[\w+\]\])
      | R"(?P<fence>\w*)\(.*?\)(?P=fence)" | "(?:\\.|[^"\\])*" | (?<!\w)'(?:\\.|[^'\\])+'""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
SPACE = re.compile(r"""(?P<literal>"(?:\\.|[^"\\])*")|(?<=[({]|(?<!<)<)\s+|\s+(?=[,)}])|(?P<between>\s+)""")
# All the rest match an outline.
ANGLES = re.compile(r"(?:(?<=\w)(?<!operator)|(?<=template ))<((?:->| [<>][<>=]? |[^<>;])*+)>")
STATEMENT = re.compile(
    r"(?:public|protected|private):|\S(?:requires ?(?:\(_*\))? ?\{_*\}|.)*?(?:;|\}(?=\s*(?:[\w~]|\Z)))",
    re.DOTALL,
)
CONSTRAINT = r"(?:requires ?(?:\(_*\))? ?\{_*\}|\(_*\)|[\w:]+(?:<_*>)?)"
TEMPLATE = re.compile(
    rf"(?:template <_*>\s*(?:requires\s*{CONSTRAINT}(?:\s*(?:&&|\|\|)\s*{CONSTRAINT})*\s*)?)*"
)
NAMES_NOTHING = re.compile(r"static_assert|catch |using (namespace|enum) |(struct|class) \w+;|friend [^(]*;")
NAMESPACE = re.compile(r"(?P<inline>inline )?namespace (?P<name>[\w:]*) ?\{")
TYPE = re.compile(r"(?P<key>struct|class|union|enum class|enum) (?P<name>[\w:]+(?:<_*>)?)[^{]*\{")
ALIAS_OR_CONCEPT = re.compile(r"(?P<key>using|concept) (?P<name>[\w:]+)")
FUNCTION = re.compile(
    r"[^={]*?(?<![\w:~])(?!decltype\b)"
    r"(?P<name>(?:\w+(?:<_*>)?::)*(?:operator\b(?:\(\)|[^(]+)|~?\w+))\(_*\)"
    r"(?:requires ?(?:\(_*\))? ?\{_*\}|::|(?!\btry\b)[^:{;])*"
)
VARIABLE = re.compile(r".*?(?P<name>\w+(?:<_*>)?)(?:\[_*\])?(?P<value>\s*[={].*)?;", re.DOTALL)


@dataclass
class Declaration:
    kind: str  # namespace, type, enum, enumerator, using, concept, function or variable
    name: str  # Empty for an inline namespace.
    signature: str = ""
    value: str = ""  # A variable's initialiser, with its `=` or braces.
    members: list["Declaration"] = field(default_factory=list)
    comment: str = ""
    after_gap: bool = False  # A blank line parts it from the one before.
    note: str = ""  # The `///<` comment behind it.


@dataclass(frozen=True)
class Source:
    """Three texts of one length, so that a place in one is the same place in the others."""

    text: str
    code: str  # With spaces for comments, attributes and the preprocessor's lines.
    masked: str  # And with `_` for what is inside literals.

    @staticmethod
    def of(text: str) -> "Source":
        def blanked(found: re.Match[str], literal: str) -> str:
            return " " * len(found[0]) if found["ignored"] else literal

        code = NOT_CODE.sub(lambda found: blanked(found, found[0]), text)
        masked = NOT_CODE.sub(lambda found: blanked(found, '"'.ljust(len(found[0]) - 1, "_") + '"'), text)
        return Source(text, code, masked)

    def __getitem__(self, part: slice) -> "Source":
        return Source(self.text[part], self.code[part], self.masked[part])

    def line(self) -> str:
        return SPACE.sub(
            lambda found: found["literal"] or (" " if found["between"] else ""), self.code.strip()
        )

    def outline(self) -> str:
        """The code with `_` for all that is inside brackets of any kind."""
        parts, depth, start = [], 0, 0
        for bracket in re.finditer(r"[][(){}]", self.masked):
            opens = bracket[0] in "([{"
            depth += 1 if opens else -1
            if opens and depth == 1:
                parts.append(self.masked[start : bracket.end()])
                start = bracket.end()
            elif not opens and depth == 0:
                parts.append("_" * (bracket.start() - start))
                start = bracket.start()
        if depth:
            raise ValueError("its brackets do not match")
        flat = "".join(parts) + self.masked[start:]
        while (flatter := ANGLES.sub(lambda found: f"\1{'_' * len(found[1])}\2", flat)) != flat:
            flat = flatter
        return flat.replace("\1", "<").replace("\2", ">")


def enumerators(body: Source) -> list[Declaration]:
    found = re.finditer(r"(\w+)[^,]*", body.outline())
    return [Declaration("enumerator", each[1], body[each.start() : each.end()].line()) for each in found]


def declaration_of(source: Source, outline: str) -> Declaration | None:
    """None for a statement that gives no name."""
    template = TEMPLATE.match(outline)
    start = template.end() if template else 0
    if NAMES_NOTHING.match(outline, start):
        return None
    if found := NAMESPACE.match(outline):
        name = "" if found["inline"] else found["name"] or "detail"
        return Declaration("namespace", name, members=list(declarations_in(source[found.end() : -1])))
    if found := TYPE.match(outline, start):
        head, body = source[: found.end() - 1].line(), source[found.end() : outline.index("}", found.end())]
        if found["key"].startswith("enum"):
            return Declaration("enum", found["name"], head.partition(" : ")[0], members=enumerators(body))
        members = list(declarations_in(body, is_public=found["key"] != "class"))
        return Declaration("type", found["name"], head, members=members)
    if found := ALIAS_OR_CONCEPT.match(outline, start):
        end = found.end() if found["key"] == "concept" else -1
        return Declaration(found["key"], found["name"], source[:end].line())
    if found := FUNCTION.match(outline, start):
        name = source[found.start("name") : found.end("name")].line()
        return Declaration("function", name, source[: found.end()].line())
    if found := VARIABLE.fullmatch(outline, start):
        end = found.start("value") if found["value"] else -1
        return Declaration("variable", found["name"], source[:end].line(), source[end:-1].line())
    raise ValueError(f"'{source.line()[:60]}' was not understood")


def declarations_in(scope: Source, is_public: bool = True) -> Iterator[Declaration]:
    """The public ones. Raises ValueError for code that it cannot follow, so that none is lost."""
    outline, end = scope.outline(), 0
    for statement in STATEMENT.finditer(outline):
        above, end = scope.text[end : statement.start()], statement.end()
        if statement[0].endswith(":"):
            is_public = statement[0] == "public:"
        elif is_public and (found := declaration_of(scope[statement.start() : end], statement[0])):
            _, gap, above = above.rpartition("\n\n")
            found.after_gap = bool(gap)
            found.comment = " ".join(re.findall(r"^ */// +(.*)", above, re.MULTILINE))
            found.note = scope.text[end:].partition("\n")[0].partition("///<")[2].strip()
            yield found
    if rest := scope[end:].line():
        raise ValueError(f"'{rest[:60]}' was not understood")
