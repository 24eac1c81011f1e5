"""Model Explorer's own package takes `graph --format model-explorer`: its types, and its viewer."""

import json
import os
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import dacite
import model_explorer
import pytest
from command import FIXTURES, fxgraph
from model_explorer.extension_manager import ExtensionManager
from model_explorer.graph_builder import GraphCollection
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

WEB_APP = Path(model_explorer.__file__).parent / "web_app"
CASES = [
    ("tiny_lm.pt2", "--budget", "64KiB", "--depth", "2"),
    ("control_flow.pt2",),
    ("mixed.onnx",),
    ("branches.tflite",),
    ("executorch/xnnpack.pte",),
    ("executorch/lowered.etrecord",),
]


def collection(name, *options):
    return fxgraph("graph", FIXTURES / name, "--format", "model-explorer", *options).stdout


@pytest.mark.parametrize("case", CASES)
def test_every_field_is_one_of_its_types(case):
    loaded = dacite.from_dict(GraphCollection, json.loads(collection(*case)), dacite.Config(strict=True))
    for graph in loaded.graphs:
        ports = {(node.id, result.id) for node in graph.nodes for result in node.outputsMetadata}
        edges = {(e.sourceNodeId, e.sourceNodeOutputId) for node in graph.nodes for e in node.incomingEdges}
        assert edges and edges <= ports
        assert {node.namespace for node in graph.nodes} <= graph.groupNodeAttributes.keys()


class Viewer(SimpleHTTPRequestHandler):
    """The package's page without its server, which looks for updates, and without its web fonts."""

    def __init__(self, *arguments):
        super().__init__(*arguments, directory=WEB_APP)

    def do_GET(self):
        page = re.sub(r'https://[^")]*', "data:,", (WEB_APP / "index.html").read_text())
        answers = {
            "/": page,
            "/api/v1/get_extensions": json.dumps(ExtensionManager().get_extensions_metadata()),
            "/api/v1/check_new_version": '{"version": "", "runningVersion": ""}',
            "/api/v1/read_text_file": json.dumps({"content": self.server.collection}),
        }
        answer = answers.get(self.path.partition("?")[0])
        if answer is None:
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "text/html" if answer is page else "application/json")
        self.send_header(
            "Content-Security-Policy", "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
        )
        self.end_headers()
        self.wfile.write(answer.encode())


@pytest.fixture(scope="module")
def view():
    """Opens a collection in the viewer, and gives the browser."""
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    for flag in ("--headless=new", "--enable-unsafe-swiftshader", "--window-size=1400,1000"):
        options.add_argument(flag)
    if os.getuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it.
    service = webdriver.ChromeService("/usr/bin/chromedriver")
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Viewer) as server,
        webdriver.Chrome(options, service) as browser,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def show(text):
            server.collection = text
            data = quote(json.dumps({"models": [{"url": "/model.json"}]}))
            browser.get(f"http://127.0.0.1:{server.server_port}/?data={data}")
            return browser

        yield show
        server.shutdown()


@pytest.mark.parametrize("case", CASES)
def test_its_viewer_lays_the_graph_out(view, case):
    text = collection(*case)
    browser = view(text)
    found = WebDriverWait(browser, 60).until(
        lambda _: re.search(r"op node count\s+(\d+)", browser.find_element("tag name", "body").text)
    )
    assert int(found[1]) == max(len(graph["nodes"]) for graph in json.loads(text)["graphs"])


def test_its_viewer_offers_the_crossings(view):
    browser = view(collection(*CASES[0]))
    patient = WebDriverWait(browser, 60)
    patient.until(lambda _: browser.find_element("css selector", "edge-overlays-dropdown .container")).click()
    patient.until(lambda _: "Between shards" in browser.find_element("tag name", "body").text)
