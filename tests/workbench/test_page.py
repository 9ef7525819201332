"""The page in Chromium, used as a person would: by its labels, its keys and the pointer."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, plexa
from playwright.sync_api import expect

expect.set_options(timeout=30000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def control(page, label):
    return page.get_by_label(label, exact=True).and_(
        page.locator(":is(input, select, output):visible")
    )


def enter(page, label, text):
    control(page, label).fill(text)
    control(page, label).press("Enter")
    page.evaluate("document.activeElement.blur()")


def example(page, title):
    press(page, title)
    expect(page.locator("#title")).to_contain_text(title)


def has_size(page, units, links):
    expect(page.locator("#recipe")).to_contain_text(f"{units} unit")
    expect(page.locator("#recipe")).to_contain_text(f", {links} link")


def train(page, epochs):
    control(page, "Pace").select_option("full speed")
    press(page, "Train")
    expect(control(page, "Epoch")).to_have_text(f"{epochs:,}")


def drop(page, name, text):
    page.evaluate(
        """([name, text]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [name, text],
    )


def download(page, label, path):
    with page.expect_download() as event:
        press(page, label)
    event.value.save_as(path)


def picture(page, panel):
    return page.locator(f"#{panel} canvas").last.evaluate("canvas => canvas.toDataURL()")


def test_xor_is_built_by_hand_and_learned(page, server):
    example(page, "Build by hand")
    canvas = page.locator("#network canvas")

    def click(x, y, **more):
        canvas.click(position={"x": x, "y": y}, **more)

    layers = {"Input": [(190, 160), (190, 270)], "Hidden": [(380, 100), (380, 215), (380, 325)]}
    layers["Output"] = [(570, 215)]
    count = 0
    for role, places in layers.items():
        press(page, role)
        for place in places:
            click(*place)
            has_size(page, count := count + 1, 0)
    press(page, "Select")
    canvas.dblclick(position={"x": 380, "y": 215})
    expect(page.locator("#inspector h2")).to_have_text("3 units")
    press(page, "Link")
    for source, target in (
        ((190, 160), (380, 215)),
        ((190, 270), (380, 100)),
        ((380, 325), (570, 215)),
    ):
        links = server.call("look")["model"]["links"]
        click(*source)
        click(*target)
        has_size(page, 6, links + 3)
    train(page, 1000)
    outputs = [server.view("trace", row=row)["outputs"][5] for row in range(4)]
    assert np.abs(np.array(outputs) - [0, 1, 1, 0]).max() < 0.1


def test_a_dropped_table_trains_and_the_command_predicts_the_same(page, server):
    shutil.copy(EXAMPLES / "penguins.csv", "my birds.csv")
    drop(page, "my birds.csv", Path("my birds.csv").read_text())
    control(page, "Target").select_option("species")
    tab(page, "Network")
    enter(page, "Learning rate", "0,004")
    enter(page, "Epochs", "40")
    train(page, 40)
    press(page, "Download")
    download(page, "Plexa (.plx)", "page.plx")
    answers = plexa("predict", "page.plx", "my birds.csv").splitlines()[1:]
    for row in 0, 150, 275:
        shown = server.view("what_if", row=row)["answers"][-3:]
        assert np.abs(shown - np.array(answers[row].split(",")[1:], float)).max() < 1e-4
    command = shlex.split(page.locator("pre").inner_text())
    assert "rate=0.004" in command
    plexa(*command[1:])
    assert Path("model.plx").read_bytes() == Path("page.plx").read_bytes()


@pytest.mark.parametrize("before", [None, 7])
def test_what_is_being_typed_outlives_a_change_to_its_form(page, server, before):
    example(page, "XOR")
    server.call("learning", learning={"epochs": before, "batch": 2})
    expect(control(page, "Batch size")).to_have_value("2")
    control(page, "Epochs").fill("40")
    server.call("learning", learning={"batch": 3})
    expect(control(page, "Batch size")).to_have_value("3")
    expect(control(page, "Epochs")).to_have_value("40")
    page.keyboard.press("Enter")
    server.until(lambda state: state["learning"].get("epochs") == 40)


def test_an_edit_in_mid_training_is_learned_on_and_can_be_repeated(page, server):
    example(page, "XOR")
    enter(page, "Epochs", "1000000")
    page.keyboard.press("Space")
    server.until(lambda state: state["run"]["epoch"] > 3)
    for _ in range(3):
        page.keyboard.press("]")
    control(page, "Copy").select_option("with all links")
    has_size(page, 8, 15)
    edited, weights = server.call("look")["run"], server.view("weights")["links"]
    assert edited["running"] and edited["epoch"] > 3
    server.until(lambda state: state["run"]["epoch"] > edited["epoch"] + 10)
    assert (server.view("weights")["links"] != weights).all()
    press(page, "Download")
    for label, path in [
        ("Plexa (.plx)", "page.plx"),
        *[(f, f) for f in ("start.plx", "data.csv")],
    ]:
        download(page, label, path)
    plexa(*shlex.split(page.locator("pre").inner_text())[1:])
    assert plexa("predict", "model.plx", "data.csv") == plexa("predict", "page.plx", "data.csv")


def test_edits_are_undone_and_redone_and_outlive_a_reload(page, server):
    example(page, "XOR")
    first = server.save()
    press(page, "Add layer…")
    page.get_by_role("dialog").get_by_role("button", name="Add").click()
    has_size(page, 11, 28)
    page.keyboard.press("[")
    enter(page, "Name", "last")
    expect(page.locator("#inspector h2")).to_have_text("Unit 11: last")
    control(page, "Select links").select_option("out of these")
    enter(page, "Weight", "2.5")
    enter(page, "From unit", "1")
    expect(page.locator("#inspector")).to_be_empty()
    server.until(lambda state: state["undo"] == 5)
    ends, weights = server.view("net")["links"].reshape(-1, 3), server.view("weights")["links"]
    assert weights[(ends[:, 0] == 0) & (ends[:, 1] == 6)].tolist() == [2.5]
    page.keyboard.press("[")
    control(page, "Delete links").select_option("into these")
    has_size(page, 11, 24)
    last = server.save()
    page.reload()
    has_size(page, 11, 24)
    page.keyboard.press("[")
    expect(page.locator("#inspector h2")).to_have_text("Unit 11: last")
    for _ in range(5):
        page.keyboard.press("Control+z")
    has_size(page, 7, 12)
    assert server.save() == first
    for _ in range(5):
        press(page, "Redo")
    has_size(page, 11, 24)
    assert server.save() == last


def test_the_device_is_switched_in_mid_run(page, server):
    example(page, "Penguins")
    enter(page, "Epochs", "1000000")
    press(page, "Train")
    for device in "reference", "opencl", "cpu":
        control(page, "Device").select_option(device)
        then = server.until(lambda state, name=device: state["learning"].get("device") == name)
        now = server.until(lambda state, at=then: state["run"]["epoch"] > at["run"]["epoch"] + 15)
        assert now["run"]["running"] and now["learning"]["device"] == device
        expect(control(page, "Speed")).to_contain_text("CUPS")
    enter(page, "Batch size", "1")
    server.until(lambda state: state["model"]["batch"] == 1)
    control(page, "Device").select_option("opencl")
    expect(page.get_by_role("alert")).to_contain_text("batch")
    expect(control(page, "Device")).to_have_value("cpu")
    assert server.call("look")["run"]["running"]


def test_refusals_are_shown_and_names_stay_text(page, server):
    name = "<img src=x onerror=alert(1)>"
    drop(page, f"{name}.csv", f"<b>x</b>,{name}\n" + "1,<i>a\n2,<i>b\n" * 4)
    control(page, "Target").select_option(name)
    expect(page.locator("#question")).to_contain_text(f"Predicts {name} (<i>a, <i>b)")
    assert page.locator("img").count() == 1 and page.locator("b, i").count() == 0
    tab(page, "Network")
    expect(page.locator("#rows th").last).to_be_visible()
    assert page.locator("img").count() == 1 and page.locator("b, i").count() == 0
    model = server.save()
    drop(page, "bad.csv", "a,b\n1,2\n3\n4,5\n")
    expect(page.get_by_role("alert").last).to_contain_text("bad.csv:3")
    page.keyboard.press("Escape")
    enter(page, "Hidden layers", "many")
    expect(page.get_by_role("alert").last).to_contain_text("sizes such as")
    with Path("huge.csv").open("wb") as file:
        file.truncate(2**28 + 1)
    page.get_by_label("File to open").set_input_files("huge.csv")
    expect(page.get_by_role("alert").last).to_contain_text("256 MB")
    assert server.save() == model
    stranger = page.context.new_page()
    stranger.goto(server.url.split("#")[0])
    expect(stranger.get_by_role("alert")).to_contain_text("token is missing")


def test_rows_are_drawn_typed_and_saved(page, server):
    example(page, "XOR")
    press(page, "New set…")
    press(page, "Create")
    has_size(page, 41, 148)
    grid = page.locator("#rows canvas")
    grid.click(position={"x": grid.bounding_box()["width"] / 2, "y": 5})
    server.until(lambda state: state["undo"] == 3)
    enter(page, "y2 of row 1", "0.5")
    server.until(lambda state: state["undo"] == 4)
    download(page, "Save", "drawn.csv")
    first = np.loadtxt("drawn.csv", delimiter=",", skiprows=1)[0]
    assert first.tolist() == [0, 0, 1] + [0] * 32 + [1, 0.5]
    train(page, 500)


def test_inputs_are_a_picture_only_where_the_net_or_the_names_say_so(page, server):
    def width():
        return page.evaluate("import('./store.js').then(m => m.app.graph.pictureWidth)")

    rows = np.random.default_rng(0).random((4, 36)).round(2)
    text = "\n".join(",".join(map(str, row)) for row in [[f"size{i}" for i in range(36)], *rows])
    setup = {"kind": "net", "target": "size35", "hidden": [2]}
    server.call("open", text.encode(), name="wide.csv", setup=setup)
    expect(control(page, "size34 of row 1")).to_have_value(str(rows[0, 34]))
    assert width() == 0
    moves = [{"unit": u, "x": u % 5 - 9, "y": u // 5} for u in range(35)]
    server.call("edit", steps=[{"do": "set-units", "units": moves}])
    expect(page.locator("#filters")).to_be_visible()
    assert width() == 5


def test_a_walk_shows_the_engines_numbers_and_panels_keep_their_arrangement(page, server):
    example(page, "XOR")
    press(page, "Walk")
    expect(page.locator("#walk")).to_contain_text("Row 1 is at the inputs")
    press(page, "All")
    expect(page.locator("#walk li")).to_have_count(15)
    delta = server.view("trace", row=0)["deltas"][6]
    expect(page.locator("#walk")).to_contain_text(f"xor: delta −{-delta:.3g}")
    press(page, "3-D")
    page.locator("#space canvas").press("ArrowUp")
    before = picture(page, "space")
    page.locator("#space canvas").press("ArrowLeft")
    assert picture(page, "space") != before
    page.get_by_text("Show", exact=True).click()
    enter(page, "Links from weight", "0")
    positive = (server.view("weights")["links"] >= 0).sum()
    expect(page.locator("#network")).to_contain_text(f"{positive} of 12 links")
    press(page, "Hide Hinton diagram")
    press(page, "Move Walk forward")
    press(page, "Light or dark")
    page.reload()
    expect(page.locator("#walk")).to_be_visible()
    expect(page.locator("#hinton")).to_be_hidden()
    assert page.locator("#walk").bounding_box()["x"] < page.locator("#network").bounding_box()["x"]
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("train or pause")


@pytest.mark.parametrize(
    ("title", "epochs", "panel", "metric", "least"),
    [
        ("XOR", 400, "regions", "r2", 0.99),
        ("Two spirals", 2000, "regions", "accuracy", 0.9),
        ("Letters", 200, "scores", "accuracy", 0.95),
        ("Kohonen map", 60, "map", "accuracy", 0.95),
        ("Hopfield memory", 1, "recall", "recalled", 1),
        ("Boltzmann machine", 200, "filters", None, None),
    ],
)
def test_each_example_learns_and_its_command_repeats_it(
    page, server, title, epochs, panel, metric, least
):
    example(page, title)
    untrained = picture(page, panel)
    train(page, epochs)
    press(page, "Download")
    assert picture(page, panel) != untrained
    assert not metric or server.view("scores", on="training")["metrics"][metric] >= least
    for kind, path in ("csv", "data.csv"), ("start", "start.plx"), ("plx", "page.plx"):
        Path(path).write_bytes(server.save(kind))
    plexa(*shlex.split(page.locator("pre").inner_text())[1:])
    assert plexa("predict", "model.plx", "data.csv") == plexa("predict", "page.plx", "data.csv")


def test_a_legend_never_names_one_colour_for_two_classes(page):
    ask = """async ([count, height]) => {
        const labels = Array.from({ length: count }, (_, k) => `c${k}`);
        const { lines, colourOf } = (await import("/paint.js")).legendOf(labels, height);
        return [lines, labels.map((_, k) => colourOf(k))];
    }"""
    for count, height, named in (3, 200, 3), (10, 200, 10), (16, 200, 9), (10, 100, 5):
        lines, colours = page.evaluate(ask, [count, height])
        others = [f"{count - named} others"] * (named < count)
        assert lines == [f"c{k}" for k in range(named)] + others
        assert len(set(colours)) == len(lines) and not set(colours[:named]) & set(colours[named:])
