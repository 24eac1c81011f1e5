"""Drives Debian's headless Chromium on pages that are local files."""

import json
import os

from selenium import webdriver
from selenium.webdriver.common.by import By


def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    for flag in ("headless", "disable-gpu", "disable-dev-shm-usage", "disable-background-networking"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it.
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService("/usr/bin/chromedriver"))


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.opened = set()
        driver.get("about:blank")
        self.disturbances()

    def open(self, path, width=1280, scheme="light"):
        command = self.driver.execute_cdp_cmd
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        command("Emulation.setDeviceMetricsOverride", metrics)
        command(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )
        self.opened.add(path.as_uri())
        self.driver.get(path.as_uri())
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def disturbances(self):
        """What went to the console, and what was requested besides the pages, since the last call."""
        events = (json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance"))
        urls = [e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"]
        others = [url for url in urls if url not in self.opened and url != "data:,"]
        return others + [entry["message"] for entry in self.driver.get_log("browser")]

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
        )

    def click(self, selector, text):
        place = self.texts(selector).index(text)
        self.driver.find_elements(By.CSS_SELECTOR, selector)[place].click()

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def search(self, section, words):
        field = self.find(f"#{section} input[type=search]")
        field.send_keys(webdriver.Keys.CONTROL, "a", webdriver.Keys.NULL, webdriver.Keys.DELETE, words)

    def boxes(self):
        """The outer boxes of the treemap, as a screen reader gets them, with their areas."""
        script = """return [...document.querySelectorAll("#treemap > button")]
                        .map(box => [box.ariaLabel, box.offsetWidth * box.offsetHeight])"""
        return dict(self.run(script))

    def rows(self, table):
        """The rows of every page of a table, by column. Notes and lists in a cell are left out."""
        script = """
            const table = document.getElementById(arguments[0]);
            const [previous, next] = table.querySelectorAll(".pager button");
            const titles = [...table.querySelectorAll("th")].map(cell => cell.textContent);
            const textOf = (cell) => {
                const copy = cell.cloneNode(true);
                copy.querySelectorAll("small, ul").forEach(note => note.remove());
                return copy.textContent;
            };
            const rows = [];
            while (previous.ariaDisabled === "false") previous.click();
            for (;; next.click()) {
                for (const row of table.querySelectorAll("tbody tr"))
                    rows.push(Object.fromEntries([...row.cells].map((cell, i) => [titles[i], textOf(cell)])));
                if (next.ariaDisabled === "true") return rows;
            }"""
        return self.run(script, table)
