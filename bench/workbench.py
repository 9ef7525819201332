"""What an open page costs a 784-128-10 net that learns Fashion-MNIST at full speed.

Usage: workbench.py PLEXA [ROUNDS [SECONDS [TABLE TARGET]]]. With a table, its default model learns
under the tab Train. It needs Playwright and Chromium, which `make test`
installs. Each round measures one run without the page and then with it, on the same cores.
"""

import http.client
import json
import shutil
import statistics
import subprocess
import sys
import time
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Page, sync_playwright

FASHION = "/usr/share/datasets/fashion-mnist/train-{}-ubyte.gz"
MOST_COST = 0.05

# How long the page's own thread keeps a timer waiting, which is what a click would wait too.
WATCH_STALLS = """() => {
    window.stall = 0;
    let last = performance.now();
    setInterval(() => {
        window.stall = Math.max(window.stall, performance.now() - last - 100);
        last = performance.now();
    }, 100);
}"""

TIME_PAUSE = """() => new Promise((resolve) => {
    const button = document.querySelector("#work:not([hidden]) .primary, [data-key=start]");
    const started = performance.now();
    const observer = new MutationObserver(() => resolve(performance.now() - started));
    observer.observe(button.parentNode.parentNode, { childList: true, subtree: true });
    button.click();
})"""


def call(url: str, **request: Any) -> Any:
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.netloc)
    headers = {"Authorization": f"Bearer {address.fragment}"}
    connection.request("POST", "/call", json.dumps(request), headers)
    return json.loads(connection.getresponse().readline())


def measure_rate(url: str, seconds: float) -> float:
    """Rows a second of the wall clock."""
    first = call(url, op="look")
    time.sleep(seconds)
    last = call(url, op="look")
    if not last["run"]["running"]:
        sys.exit(f"the net is not training: {last['notices']}")
    learned = last["run"]["learned"] - first["run"]["learned"]
    return learned / (last["run"]["clock"] - first["run"]["clock"])


def run_round(url: str, page: Page, seconds: float, tab: str) -> tuple[float, float, float, float]:
    page.goto("about:blank")
    call(url, op="train")
    measure_rate(url, 0.5)  # a call waits until the rows are encoded
    alone = measure_rate(url, seconds)
    page.goto(url)
    page.get_by_role("tab", name=tab).click()
    page.get_by_text("Learning curves" if tab == "Train" else "balanced accuracy").wait_for()
    time.sleep(0.5)
    page.evaluate(WATCH_STALLS)
    watched = measure_rate(url, seconds)
    return alone, watched, page.evaluate("stall"), page.evaluate(TIME_PAUSE)


def main(plexa: str, rounds: str = "5", seconds: str = "20", *table: str) -> int:
    data = [FASHION.format("images-idx3"), "--labels", FASHION.format("labels-idx1")]
    tab = "Train" if table else "Network"
    learning = {"epochs": 100000, "device": "cpu"} | ({} if table else {"validation": 0})
    if table:
        data = [table[0], "--target", table[1]]
    server = subprocess.Popen([plexa, "workbench", "-q", *data], stdout=subprocess.PIPE, text=True)
    assert server.stdout
    try:
        url = server.stdout.readline().strip()
        call(url, op="learning", learning=learning)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu"]
            )
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            results = [run_round(url, page, float(seconds), tab) for _ in range(int(rounds))]
    finally:
        server.terminate()
        server.wait()
    for alone, watched, stall, pause in results:
        print(
            f"{alone:.0f} rows a second alone, {watched:.0f} with the page; "
            f"longest stall {stall:.0f} ms; Pause shows after {pause:.0f} ms"
        )
    cost = statistics.median(1 - watched / alone for alone, watched, *_ in results)
    print(f"The page costs {cost:.1%} of the rate (median); the target is below {MOST_COST:.0%}.")
    return int(not cost < MOST_COST)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
