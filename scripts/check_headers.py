#!/usr/bin/env python3
"""Compiles each header alone, with the Clang command line that it is given.

Headers that include the same costly ones share a precompiled copy of those. That hides no missing
include, since each header would have got them anyway.
"""

import functools
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generate import INCLUDE, INCLUDE_LINE, LAYERS, headers_of

COSTLY = (
    "fxgraph/core/graph_view.hpp",
    "fxgraph/config/json.hpp",
    "fxgraph/config/json_document.hpp",
    "fxgraph/formats/model.hpp",
    "fxgraph/report/size.hpp",
)


@functools.cache
def included_by(header: str) -> frozenset[str]:
    direct = [name for name in INCLUDE_LINE.findall((INCLUDE / header).read_text()) if "fxgraph/" in name]
    return frozenset(direct).union(*map(included_by, direct))


def check_group(costly: tuple[str, ...], headers: list[str]) -> bool:
    compiler = [*sys.argv[1:], f"-I{INCLUDE}"]
    with tempfile.TemporaryDirectory() as scratch:
        start, compiled = Path(scratch, "start.hpp"), f"{scratch}/start.pch"
        start.write_text("".join(f"#include <{header}>\n" for header in costly))
        subprocess.run([*compiler, "-fpch-instantiate-templates", start, "-o", compiled], check=True)
        check = [*compiler, "-fsyntax-only", "-include-pch", compiled, "-x", "c++", os.devnull]
        statuses = [subprocess.run([*check, "-include", header]).returncode for header in headers]
    return not any(statuses)


def main() -> int:
    groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for header in headers_of(LAYERS):
        groups[tuple(name for name in COSTLY if name in included_by(header))].append(header)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(check_group, groups, groups.values()))) else 1


if __name__ == "__main__":
    sys.exit(main())
