"""The four steps in Chromium, without a pointer."""

import json
import re

from conftest import EXAMPLES, plexa
from playwright.sync_api import expect
from test_page import control


def button(page, name):
    return page.get_by_role("button", name=name)


def reach(page, element, presses=60):
    expect(element).to_be_visible()
    for _ in range(presses):
        if element.and_(page.locator(":focus")).count():  # one query, as the page may rebuild it
            return
        page.keyboard.press("Tab")
    expect(element).to_be_focused()


def push(page, name, presses=60):
    reach(page, button(page, name), presses)
    page.keyboard.press("Enter")


def open_file(page, label, name, presses=60):
    with page.expect_file_chooser() as chooser:
        push(page, label, presses)
    chooser.value.set_files(EXAMPLES / name)


def go_on_to(page, step):
    """The button is gone afterwards, so the focus must go to the new step."""
    push(page, f"Next: {step}")
    expect(page.get_by_role("tabpanel", name=step)).to_be_focused()


def test_from_a_table_to_a_model_within_a_budget(page):
    open_file(page, "Drop a data file", "penguins.csv")
    reach(page, control(page, "Target"))
    page.keyboard.type("species", delay=50)  # alone, its "i" would pick island
    expect(page.locator("#question")).to_contain_text("Predicts species")
    expect(control(page, "Target")).to_be_focused()

    go_on_to(page, "Train")
    push(page, "Train", presses=5)
    expect(page.locator("#status")).to_contain_text("Done")
    expect(button(page, "Train anew")).to_be_focused()

    go_on_to(page, "Evaluate")
    open_file(page, "Open a test file", "penguins-held-out.csv", presses=3)
    expect(page.locator("#importances")).to_contain_text("on the test file")
    expect(button(page, "Open another test file")).to_be_focused()

    go_on_to(page, "Use")
    open_file(page, "Drop a file of new rows", "penguins-held-out.csv", presses=3)
    expect(page.locator("#predictions")).to_contain_text("Gentoo")
    reach(page, control(page, "Flash budget (kB)"))
    page.keyboard.type("0.01")
    push(page, "Compress")
    expect(page.locator("#files").get_by_role("alert")).to_contain_text("smallest budget")
    expect(button(page, "Compress")).to_be_focused()
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("2,5")
    push(page, "Compress")
    expect(page.locator("#files")).to_contain_text("of flash and", timeout=120_000)
    with page.expect_download() as download:
        push(page, "Small model", presses=3)
    download.value.save_as("small.plx")

    said = page.locator("#files").inner_text()
    assert 1 < float(re.search(r"([\d.]+) kB of flash", said)[1]) <= 2.5
    assert "int8" in plexa("info", "small.plx")
    scores = json.loads(plexa("eval", "small.plx", EXAMPLES / "penguins-held-out.csv", "--json"))
    assert scores["accuracy"] > 0.9 and f"→ {scores['accuracy']:.1%}" in said
