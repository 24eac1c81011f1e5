#!/usr/bin/env python3
"""Measures `fxgraph report` beside `split`, and its page in Chromium, as Markdown tables.

Needs selenium, and Debian's chromium and chromium-driver. A time is the least of several runs.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from command_benchmark import Bench, Command, Row, least_of_each, print_table, seconds
from selenium import webdriver

# Each acts as a user would, in this order.
ACTIONS = {
    "Zoom in": "find('#treemap > button').click()",
    "Zoom out": "find('.crumbs button').click()",
    "Sort by name": "find('#tensor-table th button').click()",
    "Search": "const box = find('#tensors input'); box.value = '7 up'; box.dispatchEvent(new Event('input'))",
    "Group by dtype": "find('#group-by [value=dtype]').click()",
    "Colour by shard": "find('#colour-by [value=shard]').click()",
}
UNTIL_DRAWN = """
const [done, start] = [arguments[0], %s];
const find = (selector) => document.querySelector(selector);
%s;
requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
"""


def command_row(bench: Bench, model: Path, budget: str) -> Row:
    page = bench.scratch / "page.html"
    report: Command = [bench.fxgraph, "report", model, "--budget", budget, "-o", page]
    ours, planning = least_of_each(
        bench.runs, lambda: seconds(report), lambda: seconds(bench.split(model, "--budget", budget))
    )
    times = (f"{1000 * ours:.0f} ms", f"{1000 * planning:.0f} ms", f"{ours / planning:.2f}")
    return f"{model.name} at {budget}", f"{page.stat().st_size / 1024:,.0f} KiB", *times


def write_experts(path: Path, count: int) -> None:
    """A chain of `count` weights, a thousand to a layer."""
    values: list[dict[str, object]] = [{"name": "a0", "bytes": 64, "kind": "input"}]
    nodes = []
    for i in range(count):
        module = f"layers.{i // 1000}.experts.{i // 4 % 250}.{('norm', 'gate', 'up', 'down')[i % 4]}"
        weight = f"{module}.weight"
        values.append({"name": weight, "kind": "weight", "dtype": "float32", "shape": [1024, 1 + i % 4]})
        values.append({"name": f"a{i + 1}", "bytes": 64 + i * 31 % 977})
        ports = {"inputs": [f"a{i}", weight], "outputs": [f"a{i + 1}"]}
        nodes.append({"name": f"n{i}", "op": "linear", "module": module, **ports})
    path.write_text(json.dumps({"fxgraph": 1, "values": values, "nodes": nodes, "outputs": [f"a{count}"]}))


def start_chromium() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    for flag in ("headless", "disable-gpu", "window-size=1280,900", "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it.
    return webdriver.Chrome(options, webdriver.ChromeService("/usr/bin/chromedriver"))


def page_rows(bench: Bench, count: int) -> Iterable[Row]:
    model, page = bench.scratch / "experts.json", bench.scratch / "experts.html"
    write_experts(model, count)
    report: Command = [bench.fxgraph, "report", model, "--shards", "8", "--strategy", "ordered", "-o", page]
    writing = min(seconds(report) for _ in range(bench.runs))
    yield f"Write it, {page.stat().st_size / 2**20:.1f} MiB", f"{1000 * writing:.0f} ms"
    scripts = [UNTIL_DRAWN % ("0", "")] + [
        UNTIL_DRAWN % ("performance.now()", act) for act in ACTIONS.values()
    ]
    rounds = []
    with start_chromium() as driver:
        for _ in range(bench.runs):
            driver.get(page.as_uri())
            rounds.append([driver.execute_async_script(script) for script in scripts])
    for title, samples in zip(("Open", *ACTIONS), zip(*rounds, strict=True), strict=True):
        yield title, f"{min(samples):.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fxgraph", type=Path, help="the command, from a release build")
    parser.add_argument("models", type=Path, nargs="*")
    parser.add_argument("--budgets", nargs="+", default=["256MiB", "1GiB"], metavar="SIZE")
    parser.add_argument("--tensors", type=int, default=100_000, help="in the large page")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.fxgraph.resolve(), Path(scratch), options.runs)
        rows = (command_row(bench, model, budget) for model in options.models for budget in options.budgets)
        print_table(("Model", "Page", "`report`", "`split`", "Ratio"), rows)
        print_table((f"A page of {options.tensors:,} tensors", "Time"), page_rows(bench, options.tensors))


if __name__ == "__main__":
    main()
