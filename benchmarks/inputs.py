"""Finds, builds or makes what the cases need, when one first asks for it."""

import json
import os
import re
import sys
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from measure import MIB, OUT, SCRATCH, Command, Figures, run, timed

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD = Path(os.environ.get("FXGRAPH_BUILD", ROOT / "build")).resolve()

RECORD, PROGRAM, LARGE_PROGRAM = "mobilenet_v2.etrecord", "mobilenet_v2.pte", "2GiB.pte"
IN_TWO, BY_BUDGET = "--shards=2", "--budget=128MiB"


class Given(NamedTuple):
    models: Path
    graphs: Path | None
    command: Path | None


given = Given(Path(), None, None)  # The command line, which main.py sets.


@cache
def built(target: str, file: str) -> Path:
    print(f"building {target}", file=sys.stderr)
    run([ROOT / "scripts/build", target])
    return BUILD / file


def fxgraph() -> Path:
    return given.command.resolve() if given.command else built("fxgraph_command", "fxgraph")


def write_experts(file: Path, count: int) -> None:
    """A chain of `count` nodes with a weight each, a thousand to a layer."""
    values: list[dict[str, object]] = [{"name": "a0", "bytes": 64, "kind": "input"}]
    nodes = []
    for i in range(count):
        module = f"layers.{i // 1000}.experts.{i // 4 % 250}.{('norm', 'gate', 'up', 'down')[i % 4]}"
        weight = f"{module}.weight"
        values.append({"name": weight, "kind": "weight", "dtype": "float32", "shape": [1024, 1 + i % 4]})
        values.append({"name": f"a{i + 1}", "bytes": 64 + i * 31 % 977})
        ports = {"inputs": [f"a{i}", weight], "outputs": [f"a{i + 1}"]}
        nodes.append({"name": f"n{i}", "op": "linear", "module": module, **ports})
    file.write_text(json.dumps({"fxgraph": 1, "values": values, "nodes": nodes, "outputs": [f"a{count}"]}))


def exported(name: str) -> Path:
    """Made by exports.py, and kept, since that is slow."""
    folder = BUILD / "benchmark-inputs"
    if not (folder / name).exists():
        print(f"making {name}", file=sys.stderr)
        (folder / "unfinished").mkdir(parents=True, exist_ok=True)
        run([sys.executable, HERE / "exports.py", folder / "unfinished" / name])
        (folder / "unfinished" / name).rename(folder / name)
    return folder / name


@cache
def locate(name: str) -> Path:
    if count := re.fullmatch(r"(\d+)-nodes\.json", name):
        write_experts(SCRATCH / name, int(count[1]))
        return SCRATCH / name
    if name.endswith((".pte", ".etrecord", ".pth", ".safetensors")):
        return exported(name)
    file = (ROOT if name.startswith("tests/") else given.models) / name
    if not file.is_file():
        raise FileNotFoundError(f"{file} is missing")
    return file


@lru_cache(maxsize=2)
def path(name: str) -> Path:
    """The input of this name, brought into the page cache."""
    with locate(name).open("rb") as file:
        while file.read(MIB):
            pass
    return locate(name)


def json_of(command: str, file: Path, *options: str) -> Any:
    return json.loads(run([fxgraph(), command, file, *options, "--json"]).stdout)


def pipeline_for(model: Path, cut: str) -> Path:
    """One that calls the model eight times."""
    alone = json_of("split", model, "--strategy=greedy")
    names = [external["name"] for external in alone["externals"]]
    option, amount = cut.lstrip("-").split("=")
    results = ["y", *[None] * len(alone["outputs"][1:])]
    pipeline = {
        "models": {"model": {"file": str(model), option: int(amount) if amount.isdigit() else amount}},
        "inputs": {name: {} for name in names},
        "steps": [{"call": "model", "repeat": 8, "inputs": names, "outputs": results}],
        "outputs": ["y"],
    }
    file = SCRATCH / f"{model.name}.pipeline.json"
    file.write_text(json.dumps(pipeline))
    return file


def command_for(job: str, name: str) -> Command:
    """Spells out a job such as `split --shards=2 -o DIR` for an input."""
    command, *options = job.split()
    model = path(name)
    places: dict[str, Path] = {"DIR": OUT, "FILE": OUT / "result"}
    subject: Command = [model]
    if command == "diff":
        subject = [model, model]
    elif command == "oplist":
        subject = ["--model_file_path", model]
    elif command == "compose":
        subject = [pipeline_for(model, options.pop(0))]
    elif options[:1] == ["--etrecord_path"]:
        subject = [options.pop(0), model]
    return [fxgraph(), command, *subject, *(places.get(word, word) for word in options)]


@cache
def peer(function: str, name: str, cut: str) -> Figures:
    """Times a function of peers.py, once for all the rows that show it. Any `cut` gives it a plan."""
    model, plan = path(name), SCRATCH / "plan.json"
    plan.write_text(json.dumps(json_of("split", model, cut) if cut else None))
    return timed([sys.executable, "-X", "importtime", HERE / "peers.py", function, model, plan, OUT])[0]
