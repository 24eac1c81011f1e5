"""Finds the faults of the manual: code that is not cut from a file, and links that lead nowhere."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(
    r"^(?P<source><!-- from \S+ -->\n)? *```(?P<language>[^\n]*)\n(?P<text>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)
# Diagrams, and commands, which tests/interop/test_manual.py checks. All else is cut from a file.
TYPED_IN_PLACE = ("", "sh", "console")


def pages() -> list[Path]:
    return [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors_of(page: Path) -> set[str]:
    """Those that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{anchor}-{i}" if i else anchor for anchor, count in counts.items() for i in range(count)}


def faults_of(page: Path) -> Iterator[str]:
    text = page.read_text()
    for block in BLOCK.finditer(text):
        if not block["source"] and block["language"] not in TYPED_IN_PLACE:
            line = text.count("\n", 0, block.start()) + 1
            yield f"the {block['language']} block on line {line} is not cut from a file"
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", text))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists():
            yield f"the link {link} leads to no file"
        elif anchor and (target.suffix != ".md" or anchor not in anchors_of(target)):
            yield f"the link {link} leads to no heading"
