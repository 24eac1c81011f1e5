"""Times processes, and prints tables of cases."""

import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import Concatenate, NamedTuple, ParamSpec

TRIES = 10
PATIENCE = 5  # Seconds after which no further try starts.
MIB = 2**20

scratch_folder = tempfile.TemporaryDirectory(prefix="fxgraph-benchmark-")
SCRATCH = Path(scratch_folder.name)
OUT = SCRATCH / "out"  # For a timed process to write in. It is emptied before each try.

Command = Sequence[str | Path]
Cells = Sequence[str]
Arguments = ParamSpec("Arguments")


def run(command: Command) -> subprocess.CompletedProcess[str]:
    """If it fails, the error's first line is the last that the command wrote."""
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        lines = [line for line in done.stderr.splitlines() if not line.startswith("import time:")]
        cause = lines[-1] if lines else f"status {done.returncode}"
        raise RuntimeError("\n".join([cause, " ".join(map(str, command)), *lines[-20:-1]]))
    return done


@dataclass
class Figures:
    seconds: float = math.inf
    peak: int = 0
    written: int = 0  # The bytes that it left in OUT.
    output: str = ""
    own_times: list[float] = field(default_factory=list)  # What it timed itself, less any imports.

    def __str__(self) -> str:
        return self.showing(self.seconds)

    def showing(self, seconds: float) -> str:
        return f"{duration(seconds)}, {size(self.peak)}"


def own_times(log: str) -> list[float]:
    """Reads a line `seconds: A B...`, and takes off what Python logged as imports since `timing`."""
    found = re.search(r"(?:^timing\n(.*))?^seconds: ([^\n]*)", log, re.MULTILINE | re.DOTALL)
    if not found:
        return []
    imports = re.findall(r"^import time:.*\| *(\d+) \| \S", found[1] or "", re.MULTILINE)
    return [float(word) - sum(map(int, imports)) / 1e6 for word in found[2].split()]


def try_once(command: Command, figures: Figures, flush: bool) -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    # Linux starts a child's peak at its parent's size, so a small parent must do the measuring.
    weigh: Command = [] if figures.peak else ["time", "--format=%M", "--output", SCRATCH / "peak"]
    if flush:
        os.sync()
    start = time.perf_counter()
    done = run([*weigh, *command])
    if flush:
        run(["sync", OUT, *OUT.iterdir()])
    figures.seconds = min(figures.seconds, time.perf_counter() - start)
    figures.peak = figures.peak or 1024 * int((SCRATCH / "peak").read_text())
    figures.written = sum(file.stat().st_size for file in OUT.iterdir())
    figures.output = done.stdout
    times = own_times(done.stderr)
    figures.own_times = [min(pair) for pair in zip(times, figures.own_times or times, strict=True)]


def timed(
    *commands: Command, tries: int = TRIES, patience: int = PATIENCE, flush: bool = False
) -> list[Figures]:
    """The least times of some commands. They take turns, so that a busy moment harms all alike."""
    results = [Figures() for _ in commands]
    end = time.monotonic() + patience
    for _ in range(tries):
        for command, figures in zip(commands, results, strict=True):
            try_once(command, figures, flush)
        if time.monotonic() > end:
            break
    return results


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}" if value >= 3 else f"{value:.2f}"


def duration(seconds: float) -> str:
    return f"{number(1000 * seconds)} ms" if seconds < 1 else f"{number(seconds)} s"


def size(count: int) -> str:
    return f"{count / 1024:,.0f} KiB" if count < 3 * MIB else f"{number(count / MIB)} MiB"


class Target(NamedTuple):
    text: str
    is_met: bool


def at_most(limit: float | None, ratio: float) -> Target | None:
    return Target(f"at most {limit:.3g} times", ratio <= limit) if limit else None


def verdict(*targets: Target | None) -> Cells:
    """The last two cells of a row."""
    held = [target for target in targets if target]
    answer = "yes" if all(target.is_met for target in held) else "**no**"
    return "; ".join(target.text for target in held), answer if held else ""


class Case(NamedTuple):
    job: str
    input: str
    measure: Callable[[], Cells]


def case(
    job: str,
    name: str,
    measure: Callable[Concatenate[str, Arguments], Cells],
    *arguments: Arguments.args,
    **options: Arguments.kwargs,
) -> Case:
    """A row whose other cells are `measure(name, ...)`, where `name` is its input."""
    return Case(job, name, partial(measure, name, *arguments, **options))


class Table(NamedTuple):
    title: str
    note: str
    columns: Cells  # After the job and the input.
    cases: Callable[[], Iterable[Case]]

    def name_of(self, row: Case) -> str:
        return f"{self.title}: {row.job}: {row.input}".replace("`", "")

    def matching(self, pattern: re.Pattern[str]) -> list[Case]:
        return [row for row in self.cases() if pattern.search(self.name_of(row))]


class Outcome(IntEnum):
    FINE = 0
    MISSED = 1
    FAILED = 2


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |", flush=True)


def print_table(table: Table, cases: Iterable[Case]) -> Iterator[Outcome]:
    """Prints each row as soon as it is measured. A case that fails gets a row that says why."""
    print(f"## {table.title}\n\n{table.note}\n")
    print_row("Job", "Input", *table.columns)
    print("|---" * (len(table.columns) + 2) + "|", flush=True)
    for row in cases:
        print(time.strftime("%T"), table.name_of(row), file=sys.stderr)
        try:
            cells = row.measure()
            outcome = Outcome.MISSED if cells[-1] == "**no**" else Outcome.FINE
        except Exception as error:
            print(f"{type(error).__name__}: {error}", file=sys.stderr)
            cause = (str(error) or repr(error)).splitlines()[0]
            cells, outcome = [f"**Not measured:** {cause}", *[""] * len(table.columns[1:])], Outcome.FAILED
        print_row(row.job, row.input, *cells)
        yield outcome
    print()
