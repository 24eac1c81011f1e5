"""The page of `fxgraph report` in Chromium, beside what the other commands print."""

import json
import re
import shutil

import pytest
from browser import Page, start_chromium
from command import FIXTURES, fxgraph, plan_for, refusal, size_of
from selenium.webdriver import ActionChains, Keys

TINY_LM = FIXTURES / "tiny_lm.pt2"
PROGRAMS = FIXTURES / "executorch"


@pytest.fixture(scope="module")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def report(chromium, tmp_path):
    """Writes a report and opens it. No test may leave a console message or a request behind."""
    page = Page(chromium)

    def show(*arguments, **window):
        path = tmp_path / f"{len(page.opened)}.html"
        fxgraph("report", *arguments, "-o", path)
        page.open(path, **window)
        return page

    yield show
    assert page.disturbances() == []


def markdown_tables(*arguments):
    """The tables that a command prints, by their first title."""
    tables = {}
    for block in fxgraph(*arguments, "--format", "markdown").stdout.split("\n\n"):
        lines = [line for line in block.splitlines() if line.startswith("|")]
        cells = [[re.sub(r"\\(.)", r"\1", cell.strip()) for cell in line.split("|")[1:-1]] for line in lines]
        if cells:
            tables[cells[0][0]] = [dict(zip(cells[0], row, strict=False)) for row in cells[2:]]
    return tables


def text_rows(*arguments):
    """The cells of the first table that a command prints."""
    lines = fxgraph(*arguments).stdout.split("\n\n")[0].splitlines()[1:]
    return [re.split(r"  +", line.strip()) for line in lines]


def columns(rows, *titles):
    return [tuple(row[title] for title in titles) for row in rows]


def write_chain(path, weights):
    """A graph with one node for each (name, module, bytes, operator)."""
    values = [{"name": "a0", "bytes": 8, "kind": "input"}]
    nodes = []
    for i, (name, module, size, op) in enumerate(weights):
        result = f"a{i + 1} {op}"
        ports = {"inputs": [values[-1]["name"], name], "outputs": [result]}
        nodes.append({"name": f"n{i}", "op": op, "module": module, **ports})
        values += [{"name": name, "bytes": size, "kind": "weight"}, {"name": result, "bytes": 8}]
    path.write_text(json.dumps({"fxgraph": 1, "values": values, "nodes": nodes, "outputs": [result]}))
    return path


@pytest.mark.parametrize(
    "name",
    [
        "tiny_lm.pt2",
        "tied.pt2",
        "mixed.onnx",
        "quantised.tflite",
        "tied.safetensors",
        "training.pth",
        "layer.json",
        "executorch/quantised.pte",
        "executorch/external.pte",
        "executorch/external.ptd",
        "executorch/lowered.etrecord",
    ],
)
def test_the_figures_are_those_of_size_and_ops(report, name):
    model = FIXTURES / name
    page = report(model)
    sizes = markdown_tables("size", model, "--top", "0")
    *sections, total = columns(sizes["Section"], "Section", "Size")
    assert page.texts("#file-size dd") == [total[1], f"{size_of(model)['overview']['model_size']:,} bytes"]
    assert page.texts("#sections li") == ["".join(section) for section in sections]

    count, *_, weights = re.search(r"^\d+ tensor.*", fxgraph("size", model).stdout, re.M)[0].split(", ")
    assert page.texts("#weight-size dd") == [weights, count]
    titles = ("Tensor", "Type", "Shape", "Stored", "Share")
    assert sorted(columns(page.rows("tensor-table"), *titles)) == sorted(columns(sizes["Tensor"], *titles))

    titles = ("Operator", "Calls", "Runs in", "Types")
    shown = page.rows("operator-table") if page.texts("#operators") else []
    assert columns(shown, *titles) == columns(markdown_tables("ops", model)["Operator"], *titles)


def test_the_treemap_has_the_groups_of_size_in_proportion(report):
    page = report(TINY_LM)
    groups = markdown_tables("size", TINY_LM, "--depth", "1")["Group"]
    boxes = page.boxes()
    assert list(boxes)[:2] == [f"{group['Group']}, {group['Stored']}" for group in groups[:2]]
    for area, group in zip(boxes.values(), groups[:2], strict=False):
        assert 100 * area / sum(boxes.values()) == pytest.approx(float(group["Share"][:-1]), abs=1)

    model = FIXTURES / "mixed.onnx"
    page = report(model)
    page.click("#group-by label", "dtype")
    groups = markdown_tables("size", model, "--by", "dtype")["Group"]
    assert list(page.boxes()) == [f"{group['Group']}, {group['Stored']}" for group in groups]


def test_a_click_zooms_the_map_and_narrows_the_table(report):
    page = report(TINY_LM)
    names = [row["name"] for row in size_of(TINY_LM)["tensor_data"]]
    page.click("#treemap .group .group > .label b", "2")
    assert page.texts(".crumbs button") == ["All", "blocks", "2"]
    assert next(iter(page.boxes())).startswith("mlp, ")
    inside = [name for name in names if name.startswith("blocks.2.")]
    assert [row["Tensor"] for row in page.rows("tensor-table")] == inside

    page.click(".crumbs button", "blocks")
    assert [label.split(",")[0] for label in page.boxes()] == ["0", "1", "2", "3"]
    page.click("#tensors button", "Show all")
    assert [row["Tensor"] for row in page.rows("tensor-table")] == names


def test_search_and_sort(report):
    page = report(TINY_LM)
    tensors = [row for row in size_of(TINY_LM)["tensor_data"] if re.search(r"mlp.*weight", row["name"])]
    names = sorted(row["name"] for row in tensors)
    counts = sorted(row["numel"] for row in size_of(TINY_LM)["tensor_data"])
    page.search("tensors", "MLP weight")
    page.click("#tensor-table th button", "Tensor")
    assert [row["Tensor"] for row in page.rows("tensor-table")] == names
    page.click("#tensor-table th button", "Tensor")
    assert [row["Tensor"] for row in page.rows("tensor-table")] == names[::-1]
    assert page.texts("th[aria-sort=descending]") == ["Tensor"]

    page.search("tensors", "no such tensor")
    assert page.texts("#tensor-table [role=status]") == ["0 tensors, 0 B"]
    page.search("tensors", "")
    page.click("#tensor-table th button", "Elements")
    assert [row["Elements"] for row in page.rows("tensor-table")] == [f"{n:,}" for n in reversed(counts)]


def test_the_keyboard_alone_is_enough(report):
    page = report(TINY_LM, "--budget", "64KiB")

    def tab_to(selector):
        for _ in range(40):
            page.press(Keys.TAB)
            if page.run("return document.activeElement.matches(arguments[0])", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to("#colour-by input")
    page.press(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT)
    assert page.texts("#weights .legend li")[0] == "shard 0"
    tab_to("#treemap > button")
    page.press(Keys.ENTER, Keys.ARROW_RIGHT, Keys.ARROW_RIGHT, Keys.ARROW_LEFT, Keys.ENTER)
    assert page.texts(".crumbs button") == ["All", "blocks", "1"]
    page.press(Keys.ESCAPE)
    assert page.texts(".crumbs button") == ["All", "blocks"]
    assert page.run("return document.activeElement.ariaLabel").startswith("1, ")
    tab_to("#tensors input")
    page.press("bias")
    tab_to("#tensor-table th button")
    page.press(Keys.ENTER, Keys.ENTER)
    assert re.fullmatch(r"blocks\.3\..*bias", page.rows("tensor-table")[0]["Tensor"])


@pytest.mark.parametrize("options", [("--budget", "64KiB"), ("--shards", "4", "--keep", "blocks.*")])
def test_the_shards_are_those_of_split(report, options):
    page = report(TINY_LM, *options)
    printed = fxgraph("split", TINY_LM, *options).stdout
    assert page.texts("#lane-plan > p") == ["Plan" + re.search(r"Plan: +(.*)", printed)[1]]
    assert page.texts("#lane-greedy > p")[0].startswith("Greedy" + re.search(r"Greedy: +(.*)", printed)[1])
    for lane, strategy in (("greedy", ("--strategy", "greedy")), ("plan", ())):
        rows = text_rows("split", TINY_LM, *options, *strategy)
        page.click("#shards-of label", lane)
        shown = columns(page.rows("shard-table"), "Shard", "Weight", "Nodes", "Receives")
        assert shown == [(row[0], row[1], row[3], row[5]) for row in rows]
        assert page.texts(f"#lane-{lane} .cut b") == [row[5] for row in rows[1:]]

    plan = plan_for(TINY_LM, *options)
    widths = page.run("return [...document.querySelectorAll('#lane-plan .shard')].map(e => e.offsetWidth)")
    weights = [shard["weight_bytes"] for shard in plan["shards"]]
    assert [w / sum(widths) for w in widths] == pytest.approx([w / sum(weights) for w in weights], abs=0.01)

    page.find("#shard-table summary").click()
    page.driver.execute_async_script("setTimeout(arguments[0], 50)")
    sent = {port["tensor"]: port["name"] for port in plan["actions"][0]["outputs"]}
    crossing = {sent[port["tensor"]] for port in plan["actions"][1]["inputs"] if port["tensor"] in sent}
    assert {re.match(r"\w+", text)[0] for text in page.texts("#shard-table li")} == crossing


@pytest.mark.parametrize(("strategy", "options"), [("ordered", ()), ("best", ("--curve", "best"))])
def test_the_curve_is_the_sweep_that_the_page_names(report, strategy, options):
    page = report(TINY_LM, "--budget", "64KiB", *options)
    assert page.texts("#traffic code")[0] == f"fxgraph split --sweep --strategy {strategy}"
    for name in (strategy, "greedy"):
        points = text_rows("split", TINY_LM, "--sweep", "--strategy", name)
        shown = columns(page.rows("curve-table"), "Budget", name.capitalize())
        assert shown == [(point[0], point[3]) for point in points]
    assert len(page.texts("#curve circle")) == 2 * len(points) + 1


def test_a_checkpoint_is_packed_as_by_split(report):
    arguments = (FIXTURES / "tied.safetensors", "--budget", "160")
    shown = columns(report(*arguments).rows("shard-table"), "Tensors", "Weight")
    assert shown == [(row[1], row[2]) for row in text_rows("split", *arguments)]


def test_two_files_give_the_lists_of_diff(report):
    files = (PROGRAMS / "xnnpack.pte", PROGRAMS / "quantised.pte")
    page = report(*files)
    printed = markdown_tables("diff", *files, "--top", "0")
    assert set(printed) == {"Tensor", "Module", "Operator"}
    for title, rows in printed.items():
        page.click("#changes-by label", title.lower())
        assert sorted(columns(page.rows("change-table"), title, "Change")) == sorted(
            columns(rows, title, "Change")
        )


def test_a_program_shows_what_is_delegated_and_takes_names_and_data(report):
    program = PROGRAMS / "xnnpack.pte"
    page = report(program)
    assert {row["Read by"] for row in page.rows("tensor-table")} == {"xnnpack::FullyConnected"}
    titles = ("Delegate", "Backend", "Blob", "Its tensors")
    printed = markdown_tables("size", program)["Delegate"]
    assert columns(page.rows("delegate-table"), *titles) == columns(printed, *titles)

    # A record's body is the delegate's source, whose inputs are not those of the call.
    rows = report(PROGRAMS / "lowered.etrecord").rows("tensor-table")
    delegated = [
        row["name"] for row in size_of(PROGRAMS / "lowered.etrecord")["tensor_data"] if row["delegate"]
    ]
    assert {row["Read by"] for row in rows if row["Tensor"] in delegated} == {
        "higher_order.executorch_call_delegate"
    }

    names = ("--names", PROGRAMS / "default.etrecord")
    page = report(program, *names, "--shards", "2")
    printed = markdown_tables("size", program, *names)["Tensor"]
    assert columns(page.rows("tensor-table"), "Tensor") == columns(printed, "Tensor")
    assert {row["Shard"] for row in page.rows("tensor-table")} == {"0", "1"}

    assert "partial" in report(PROGRAMS / "external.pte").texts(".warning")[0]
    assert report(PROGRAMS / "external.pte", "--data", PROGRAMS / "external.ptd").texts(".warning") == []


def test_names_stay_text(report, tmp_path):
    spelt = {
        "</script><script>throw 'ran'</script>": None,
        "<!--<script>": None,
        '"><img src=x onerror="throw 1">': None,
        "it's &amp; `${x}` {{data}}": None,
        "back\\slash\\u003c\\": None,
        "=SUM(A1)": None,
        "__proto__": None,
        "f(a, b)[c, d]": None,
        "\u5c42 \U0001f600": None,
        "bell\x07 esc\x1b[2J nul\x00 line\n": r"bell\x07 esc\x1b[2J nul\x00 line\x0a",
        "turn\u202e break\u2028": r"turn\u202e break\u2028",
    }
    shown = [text or name for name, text in spelt.items()]
    model = write_chain(tmp_path / "<i>'new\".json", [(f"{name}.w", name, 64, name) for name in spelt])
    page = report(write_chain(tmp_path / "<i>old.json", [("w", "", 8, "op")]), model, "--budget", "64")

    assert page.texts("h1") == [model.name]
    assert columns(page.rows("tensor-table"), "Tensor", "Read by") == [(f"{text}.w", text) for text in shown]
    assert {row["Operator"] for row in page.rows("operator-table")} == set(shown)
    assert {row["Tensor"] for row in page.rows("change-table")} >= {f"{text}.w" for text in shown}
    assert [row["Modules"] for row in page.rows("shard-table")] == shown
    assert set(page.boxes()) == {f"{text}, 64 B" for text in shown}
    box = page.find("#treemap > button[aria-label*=img]")
    ActionChains(page.driver).move_to_element(box).perform()
    assert page.texts("#tip b") == [f"{shown[2]}.w"]
    page.search("tensors", r"\x1b")
    assert len(page.rows("tensor-table")) == 1
    assert page.texts("img, main script, h1 i") == []


def test_tensors_without_a_module_have_a_box(report, tmp_path):
    weights = [("a.w", "a", 64, "mm"), ("b", "", 24, "mm"), ("c", "", 8, "mm")]
    assert list(report(write_chain(tmp_path / "model.json", weights)).boxes()) == [
        "a, 64 B",
        "(no module), 32 B",
    ]


def test_100000_tensors_make_a_small_document_and_each_can_be_reached(report, tmp_path):
    page = report(write_chain(tmp_path / "model.json", [(f"w{i}", "", 64, "mm") for i in range(100_000)]))
    assert page.run("return document.querySelectorAll('*').length") < 10_000
    page.search("tensors", "w99999")
    assert [row["Tensor"] for row in page.rows("tensor-table")] == ["w99999"]
    page.search("tensors", "")
    page.find("#treemap > button").send_keys(Keys.ENTER, Keys.ENTER, Keys.ENTER)
    assert page.texts("#tensor-table [role=status]") == ["1 tensor, 64 B"]


def test_a_narrow_window_and_the_dark_scheme(report):
    def brightness(page, name):
        return sum(map(int, re.findall(r"\d+", page.run(f"return getComputedStyle(document.body).{name}"))))

    for scheme in ("light", "dark"):
        page = report(FIXTURES / "tied.pt2", TINY_LM, "--budget", "64KiB", width=360, scheme=scheme)
        assert page.run("return document.documentElement.scrollWidth") <= 360
        assert (brightness(page, "color") > brightness(page, "backgroundColor")) == (scheme == "dark")


def test_the_page_holds_the_licence_and_no_folder(report):
    page = report(TINY_LM)
    assert "Mike Bostock" in page.texts("footer pre")[0]
    assert str(FIXTURES) not in page.driver.page_source


def test_the_watch_sees_a_request_and_a_console_error(chromium, tmp_path):
    (tmp_path / "page.html").write_text("<img src='absent.png'><script>console.error('seen')</script>")
    page = Page(chromium)
    page.open(tmp_path / "page.html")
    seen = page.disturbances()
    assert (tmp_path / "absent.png").as_uri() in seen
    assert any('"seen"' in message for message in seen)


def test_no_input_is_replaced(tmp_path):
    program, data, names = (
        shutil.copy(PROGRAMS / name, tmp_path)
        for name in ("external.pte", "external.ptd", "default.etrecord")
    )
    for target in (program, data, names):
        assert "would replace" in refusal(
            2, "report", program, "--data", data, "--names", names, "-o", target
        )
    assert "would replace" in refusal(2, "report", program, TINY_LM, "-o", program)

    fxgraph("split", FIXTURES / "tied.safetensors", "--shards", "2", "-o", tmp_path / "parts")
    index, part = tmp_path / "parts/model.safetensors.index.json", next(tmp_path.glob("parts/model-00002*"))
    assert "would replace" in refusal(2, "report", index, "-o", part)


@pytest.mark.parametrize(
    ("status", "arguments", "cause"),
    [
        (1, (TINY_LM, "--budget", "1KiB"), "the least budget that works"),
        (2, (TINY_LM, "--budget", "much"), "--budget"),
        (2, (TINY_LM, "--budget", "1MiB", "--curve", "wavy"), "--curve: 'wavy'"),
        (2, (TINY_LM, "--keep", "blocks.*"), "need --budget or --shards"),
        (2, (TINY_LM, TINY_LM, TINY_LM), "--data"),
        (2, (FIXTURES / "training.pth", "--budget", "1MiB"), "only safetensors"),
        (2, (PROGRAMS / "methods.pte", "--budget", "1MiB"), "choose a method"),
        (2, (FIXTURES / "absent.pt2",), "absent.pt2"),
    ],
)
def test_a_failure_leaves_the_earlier_page(tmp_path, status, arguments, cause):
    page = tmp_path / "page.html"
    page.write_text("earlier")
    assert cause in refusal(status, "report", *arguments, "-o", page)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
