"""`report` beside the planning that it includes, and its page in Chromium."""

import os
from collections.abc import Iterator
from functools import cache

from inputs import command_for
from measure import OUT, Case, Cells, Table, Target, at_most, case, duration, number, size, timed, verdict

# Each acts as a user would, in this order.
ACTIONS = {
    "Open": "start = 0",
    "Zoom in": "find('#treemap > button').click()",
    "Zoom out": "find('.crumbs button').click()",
    "Sort by name": "find('#tensor-table th button').click()",
    "Search": "const box = find('#tensors input'); box.value = '7 up'; box.dispatchEvent(new Event('input'))",
    "Group by dtype": "find('#group-by [value=dtype]').click()",
    "Colour by shard": "find('#colour-by [value=shard]').click()",
}
UNTIL_DRAWN = """
let [done, start] = [arguments[0], performance.now()];
const find = (selector) => document.querySelector(selector);
%s;
requestAnimationFrame(() => setTimeout(() => done((performance.now() - start) / 1000)));
"""


def beside_split(name: str, cut: str, limit: float | None) -> Cells:
    planning, ours = timed(command_for(f"split {cut}", name), command_for(f"report {cut} -o FILE", name))
    ratio = ours.seconds / planning.seconds
    small = Target("under 2 MB", ours.written < 2e6) if limit else None
    return str(ours), size(ours.written), str(planning), number(ratio), *verdict(at_most(limit, ratio), small)


def report_cases() -> Iterator[Case]:
    for name, cut, limit in (
        ("llama_1b.pt2", "--budget=256MiB", 2),
        ("llama_1b.pt2", "--budget=1GiB", 2),
        ("100000-nodes.json", "--shards=8 --strategy=ordered", None),
    ):
        yield case(f"`report {cut}`", name, beside_split, cut, limit)


@cache
def action_times(name: str) -> dict[str, float]:
    from selenium import webdriver

    timed(command_for("report --shards=8 --strategy=ordered -o FILE", name), tries=1)
    page = (OUT / "result").rename(OUT / "page.html")
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    for flag in ("headless", "disable-gpu", "window-size=1280,900", "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it.
    rounds = []
    with webdriver.Chrome(options, webdriver.ChromeService("/usr/bin/chromedriver")) as driver:
        for _ in range(3):
            driver.get(page.as_uri())
            rounds.append([driver.execute_async_script(UNTIL_DRAWN % act) for act in ACTIONS.values()])
    return dict(zip(ACTIONS, map(min, *rounds), strict=True))


def in_chromium(name: str, action: str) -> Cells:
    return [duration(action_times(name)[action])]


TABLES = (
    Table(
        "The report",
        "Against `split` with the same options, which only plans.",
        ("`report`", "Page", "`split`", "Times as long", "Target", "Met"),
        report_cases,
    ),
    Table(
        "The page in Chromium",
        "A report of 100,000 tensors. The least of three tries, until the next frame is drawn.",
        ("Time",),
        lambda: (case(action, "100000-nodes.json", in_chromium, action) for action in ACTIONS),
    ),
)
