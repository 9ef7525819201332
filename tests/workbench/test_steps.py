"""From a table to predictions, in Chromium. The page's numbers are compared with the command's."""

import csv
import io
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, plexa
from playwright.sync_api import expect
from test_evaluating import noisy_table
from test_page import control, download, drop, enter, press, tab


def drop_file(page, name):
    drop(page, name, Path(name).read_text())


def choose(page, label, text):
    """Each choice builds the form anew, so this waits for that."""
    before = control(page, label).element_handle()
    control(page, label).select_option(label=text)
    page.wait_for_function("menu => !menu.isConnected", arg=before)


def train(page):
    tab(page, "Train")
    page.locator("#training").get_by_role("button", name=re.compile("^Train")).click()
    expect(page.locator("#status")).to_contain_text("Done")


def numbers(text):
    return [float(n.replace(",", "")) for n in re.findall(r"-?\d[\d,.]*", text.replace("−", "-"))]


def cells(page, table, row):
    found = page.get_by_role("table", name=table, exact=True).first.locator("tbody tr").nth(row)
    return [n for text in found.locator("td").all_inner_texts() for n in numbers(text)]


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))[1:]


def repeat(page):
    """Downloads the model, and runs the command that the page shows."""
    tab(page, "Use")
    download(page, "Model (.plx)", "page.plx")
    words = shlex.split(page.locator("#command pre").inner_text())
    plexa(*words[1:])
    return words


def near(values):
    return pytest.approx(values, rel=6e-4)


def test_a_classification(page):
    page.set_viewport_size({"width": 720, "height": 900})
    table = Path(EXAMPLES / "penguins.csv").read_text()
    Path("my birds.csv").write_text(re.sub(r"(?m)^.*,NA,\d+\n", "", table))
    shutil.copy(EXAMPLES / "penguins-held-out.csv", "test.csv")
    drop_file(page, "my birds.csv")
    expect(page.locator("#question")).to_contain_text("Pick the target")
    choose(page, "Target", "sex")
    choose(page, "Role of island", "Leave out")
    choose(page, "Type of year", "categories")
    expect(page.locator("#question")).to_contain_text("Predicts sex (female, male) from 6 columns")
    train(page)
    page.keyboard.press("3")
    expect(page.locator("#evaluation")).to_contain_text("Held-out rows")
    held_out = cells(page, "Scores", 2)[0]
    drop_file(page, "test.csv")
    expect(page.locator("#importances")).to_contain_text("on the test file")
    control(page, "For the class").select_option(label="female")
    control(page, "Threshold").fill("0.1")
    expect(page.locator("#roc")).to_contain_text("female above a probability of 0.1.")
    scores = [cells(page, "Scores", row)[0] for row in (0, 2, 3)]
    confusion = [cells(page, "Confusion matrix", row)[:2] for row in (0, 1)]
    first = page.locator("#importances .bars button").first.inner_text().split()
    assert page.evaluate("['step', 'tabs'].every(id => window[id].scrollWidth <= 720)")

    assert repeat(page)[2] == "my birds.csv"
    assert Path("model.plx").read_bytes() == Path("page.plx").read_bytes()
    assert [held_out] == near(numbers(re.search(r"log_loss \S+", plexa("info", "model.plx"))[0]))
    wanted = json.loads(plexa("eval", "model.plx", "test.csv", "--json"))
    assert scores == near([round(100 * wanted["accuracy"], 1), wanted["log_loss"], wanted["auc"]])
    assert confusion == wanted["confusion"]
    name, value = rows_of(plexa("explain", "model.plx", "test.csv", "--samples", 2000))[0]
    assert first[0] == name and float(first[1]) == pytest.approx(float(value), rel=6e-3)


def test_a_regression_under_a_time_limit_and_a_second_run(page):
    noisy_table("t.csv", "amounts")
    Path("new.csv").write_text("id,c,b,a\n007,0,0,1\n008,1,1,-1\n")
    Path("changed.csv").write_text("a,b,c\n-0.5,0,0\n")
    drop_file(page, "t.csv")
    choose(page, "Target", "y")
    tab(page, "Train")
    page.get_by_text("More options").click()
    enter(page, "Epochs", "3")
    train(page)
    enter(page, "Epochs", "")
    enter(page, "Time limit", "1.5")
    press(page, "Train anew")
    tab(page, "Use")
    expect(page.locator("#command")).to_contain_text("time limit")
    drop_file(page, "new.csv")
    expect(page.locator("#predictions")).to_contain_text("90% interval")
    control(page, "Also save").select_option("id")
    download(page, "Download predictions", "page.csv")
    repeat(page)
    wanted = plexa("predict", "page.plx", "new.csv", "--interval", 0.9, "--copy", "id")
    assert Path("page.csv").read_text() == wanted
    assert cells(page, "Predictions", 1)[:3] == near(list(map(float, rows_of(wanted)[1][:3])))
    if "cut this run short" not in page.locator("#command").inner_text():
        assert plexa("predict", "model.plx", "t.csv") == plexa("predict", "page.plx", "t.csv")
    enter(page, "a", "-0,5")
    [changed] = rows_of(plexa("predict", "page.plx", "changed.csv"))
    expect(page.locator(".result b").first).to_have_text(f"{float(changed[0]):.4g}")
    press(page, "Compress")
    report = plexa("compress", "page.plx", "t.csv", "-o", "small.plx")
    flash = int(re.search(r"flash: (\d+)", report)[1])
    expect(page.locator("#files")).to_contain_text(f"{flash / 1024:.3g} kB of flash")

    tab(page, "Evaluate")
    expect(page.locator("#residuals")).to_be_visible()
    press(page, "Use run 1")
    expect(page.locator("#runs tbody tr").first).to_contain_text("in use")
    expect(page.locator("#evaluation")).to_contain_text("Held-out rows")
    assert cells(page, "Runs", 0)[1] == cells(page, "Scores", 0)[0]
    assert "--time" not in repeat(page)
    assert Path("model.plx").read_bytes() == Path("page.plx").read_bytes()


def test_a_forecast(page):
    days = np.datetime64("2023-01-01") + np.arange(120)
    lines = (f"{day},{20 + t / 9 + 3 * np.sin(t * t):.2f}" for t, day in enumerate(days))
    Path("days.csv").write_text("\n".join(["day,sold", *lines]))
    drop_file(page, "days.csv")
    choose(page, "Purpose", "Forecast a series")
    choose(page, "Target", "sold")
    enter(page, "Horizon", "5")
    expect(page.locator("#question")).to_contain_text("5 steps ahead")
    train(page)
    tab(page, "Evaluate")
    expect(page.locator("#evaluation")).to_contain_text("Seasonal naive")
    mase = cells(page, "Scores", 3)[0]
    repeat(page)
    assert Path("model.plx").read_bytes() == Path("page.plx").read_bytes()
    assert [mase] == near(numbers(re.search(r"mase \S+", plexa("info", "model.plx"))[0]))
    wanted = plexa("predict", "model.plx", "days.csv", "--interval", 0.9)
    expect(page.locator("#forecast")).to_contain_text("2023-05-05")
    assert cells(page, "Forecast", 4)[-3:] == near(list(map(float, rows_of(wanted)[4][-3:])))
    download(page, "Download forecast", "page.csv")
    assert Path("page.csv").read_text() == wanted


def test_an_ambiguous_file_is_settled_on_the_page(page, server):
    drop(page, "prices.csv", 'a,b\n"1,234","2,345"\n"3,456","4,567"\n')
    expect(page.get_by_role("alert")).to_contain_text("Decimal mark")
    assert "--" not in page.get_by_role("alert").inner_text()
    control(page, "Decimal mark").select_option(",")
    press(page, "Open")
    expect(page.locator("#columns")).to_contain_text("1.234 to 3.456")
