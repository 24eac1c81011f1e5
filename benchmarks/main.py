"""Times every feature of fxgraph beside its peer, and prints Markdown tables.

It builds in $FXGRAPH_BUILD (default: build/), where it also keeps 4 GiB of inputs that it makes once.
Exit status: 0 all is well; 1 a target is missed; 2 a case could not be measured.
"""

import argparse
import os
import re
import sys
from importlib import metadata
from pathlib import Path

import commands
import inputs
import library
import page
import running
import splits
from measure import PATIENCE, TRIES, Outcome, print_table, run, scratch_folder

TABLES = (*commands.TABLES, *page.TABLES, *splits.TABLES, *library.TABLES, *running.TABLES)


def build_text() -> str:
    if inputs.given.command:
        return "a command that was built elsewhere"
    settings = dict(re.findall(r"(?m)^(\w+):\w+=(.*)", (inputs.BUILD / "CMakeCache.txt").read_text()))
    compiler = run([settings["CMAKE_CXX_COMPILER"], "--version"]).stdout.splitlines()[0]
    return f"a {settings['CMAKE_BUILD_TYPE']} build by {compiler}"


def method() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    peers = ", ".join(f"{name} {metadata.version(name)}" for name in ("torch", "onnx", "executorch"))
    return (
        f"Measured on {os.cpu_count()} cores of {processor[0]}, with {build_text()}, against {peers}. "
        f"Files are in the page cache. A time is the least of up to {TRIES} tries. No try starts after "
        f"{PATIENCE} s, so a slow peer gets one. Memory is the peak resident size of the process.\n"
    )


def main() -> int:
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of the model files that --list names")
    parser.add_argument("--graphs", type=Path, help="a folder of graphs, and a best-known.jsonl about them")
    parser.add_argument("--only", type=re.compile, default="", metavar="PATTERN", help="a regex for --list")
    parser.add_argument("--list", action="store_true", help="name the cases, and run none")
    parser.add_argument("--command", type=Path, help="time this fxgraph, in place of building one")
    options = parser.parse_args()
    if not options.models.is_dir():
        parser.error(f"{options.models} is not a folder")

    with scratch_folder:
        inputs.given = inputs.Given(options.models.resolve(), options.graphs, options.command)
        chosen = [(table, cases) for table in TABLES if (cases := table.matching(options.only))]
        if not chosen:
            parser.error("no case matches --only; see --list")
        if options.list:
            print("\n".join(table.name_of(case) for table, cases in chosen for case in cases))
            return 0
        inputs.fxgraph()
        print(method())
        outcomes = [outcome for table, cases in chosen for outcome in print_table(table, cases)]
    print(*(f"{outcomes.count(each)} {each.name.lower()}" for each in Outcome), sep=", ", file=sys.stderr)
    return max(outcomes)


if __name__ == "__main__":
    sys.exit(main())
