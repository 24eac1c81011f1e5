"""What each strategy's plan costs, and how long `best` takes to find its own."""

import json
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import inputs
from inputs import fxgraph, json_of, path
from measure import Case, Cells, Table, Target, case, duration, timed, verdict

MEBIBYTES = {"inception_v3": (12, 23), "densenet121": (8,), "vit_b_16": (83,), "llama_135m": (129,)}


@cache
def importing_torch() -> float:
    return timed([sys.executable, "-c", "import torch"])[0].seconds


def cost_text(cost: list[int]) -> str:
    return f"{cost[0]}, {cost[1] / 1024:,.0f} KiB"


def compare(file: Path, budget: str, known: list[int] | None = None, is_proven: bool = False) -> Cells:
    option = f"--budget={budget}"
    (best,) = timed([fxgraph(), "split", file, option, "--json"], tries=3)
    plans = [json_of("split", file, option, f"--strategy={name}") for name in ("greedy", "ordered")]
    plans.append(json.loads(best.output))
    costs = [[len(plan["shards"]), plan["traffic_bytes"]] for plan in plans]
    proof = plans[-1]["optimal"]
    cells = [*map(cost_text, costs), proof, duration(best.seconds)]
    if not known:
        return cells
    targets = verdict(
        Target(cost_text(known), costs[-1] <= known),
        Target("all orders", proof == "all orders") if is_proven else None,
        Target(f"under {duration(importing_torch())}", best.seconds < importing_torch()),
    )
    return *cells, *targets


def model_cases() -> Iterator[Case]:
    for model, budgets in MEBIBYTES.items():
        for budget in (f"{count}MiB" for count in budgets):
            yield case(
                f"`--budget={budget}`", f"{model}.pt2", lambda name, at: compare(path(name), at), budget
            )


def no_graphs(name: str) -> Cells:
    raise FileNotFoundError(f"--graphs must name a folder that holds {name}")


def known_cases() -> Iterator[Case]:
    """Each line of the list has `graph`, `budget`, `best_known` (shards and traffic) and `proven`."""
    folder, listing = inputs.given.graphs, "best-known.jsonl"
    if not folder or not (folder / listing).is_file():
        yield case("`split`", listing, no_graphs)
        return

    def beside_known(name: str, budget: int, known: list[int], is_proven: bool) -> Cells:
        return compare(folder / name, str(budget), known, is_proven)

    for row in map(json.loads, (folder / listing).read_text().splitlines()):
        budget = row["budget"]
        yield case(
            f"`--budget={budget}`", row["graph"], beside_known, budget, row["best_known"], row["proven"]
        )


COLUMNS = ("`greedy`", "`ordered`", "`best`", "Proved for", "Time of `best`")
TABLES = (
    Table("Splits", "The shards and traffic that `split` plans with each strategy.", COLUMNS, model_cases),
    Table(
        "Best known splits",
        "`best` must match the best known split and any proof of it, in less time than `import torch` takes.",
        (*COLUMNS, "Target", "Met"),
        known_cases,
    ),
)
