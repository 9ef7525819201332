"""Dragging, box selection, pan and zoom in the view of the net."""

import numpy as np
import pytest
from playwright.sync_api import expect
from test_page import example, has_size, press

N_UNITS = 7  # of the example: 2 inputs, 4 hidden units and an output
HIDDEN = [2, 3, 4, 5]


class View:
    """Places are in the window's pixels."""

    def __init__(self, page, server):
        self.page, self.server = page, server
        box = page.locator("#network canvas").bounding_box()
        self.corner = np.array([box["x"], box["y"]])
        self.empty = self.corner + 12

    def ask(self, question):
        return self.page.evaluate(f"import('./views/drawing.js').then({question})")

    def spots(self):
        found = self.ask(f"m => {list(range(N_UNITS))}.map(m.spot)")
        return np.array([[spot["x"], spot["y"]] for spot in found]) + self.corner

    def cell(self):
        return self.ask("m => m.camera.scale")

    def places(self):
        return np.array([[unit["x"], unit["y"]] for unit in self.server.view("net")["units"]])

    def hold(self, start, end, steps=8):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=steps)

    def drag(self, start, end, steps=8):
        self.hold(start, end, steps)
        self.page.mouse.up()

    def box(self, start, end):
        self.page.keyboard.down("Shift")
        self.drag(start, end)
        self.page.keyboard.up("Shift")

    def has_chosen(self, title):
        expect(self.page.locator("#inspector h2")).to_contain_text(title)

    def shows(self, spots):
        """Waits for the page to hear from the server. The pointer goes by whole pixels."""
        for _ in range(600):
            if np.all(np.abs(self.spots() - spots) <= 1):
                return
            self.page.wait_for_timeout(50)
        np.testing.assert_allclose(self.spots(), spots, atol=1, rtol=0, equal_nan=False)

    def has_edits(self, count):
        return self.server.until(lambda state: state["undo"] == self.undo + count)


@pytest.fixture
def view(page, server):
    example(page, "XOR")
    has_size(page, N_UNITS, 12)
    expect(page.locator("#network")).to_contain_text("drag to move")
    view = View(page, server)
    view.undo = server.call("look")["undo"]
    return view


def test_a_dragged_unit_snaps_to_the_grid_and_is_undone(view):
    before, cell = view.spots(), view.cell()
    view.drag(before[3], before[3] + cell * np.array([2.3, -0.8]))
    view.has_edits(1)
    view.has_chosen("Unit 4")
    after = before.copy()
    after[3] += cell * np.array([2, -1])
    view.shows(after)
    places = view.places()
    np.testing.assert_allclose(places - places[0], (after - after[0]) / cell, atol=1e-6)
    view.page.keyboard.press("Control+z")
    view.shows(before)


def test_a_box_adds_to_the_selection_which_then_moves_as_one(view):
    before, cell = view.spots(), view.cell()
    view.box(before[3] + cell * np.array([1.5, 1]), before[2] - cell * np.array([1.5, 1]))
    view.has_chosen("2 units")
    view.box(before[4] - cell * np.array([1.5, 1]), before[5] + cell * np.array([1.5, 1]))
    view.has_chosen("4 units")
    view.shows(before)
    view.drag(before[4], before[4] - [2 * cell, 0])
    view.has_edits(1)
    before[HIDDEN] -= [2 * cell, 0]
    view.shows(before)


@pytest.mark.parametrize("steps", [1, 30])
def test_a_pan_follows_the_pointer_and_fit_takes_it_back(view, steps):
    before, way = view.spots(), np.array([60, 30])
    view.drag(view.empty, view.empty + way, steps)
    view.shows(before + way)
    view.page.mouse.click(*(before[6] + way))
    view.has_chosen("Unit 7")
    assert view.server.call("look")["undo"] == view.undo
    press(view.page, "Fit")
    view.shows(before)


def test_the_wheel_zooms_about_the_pointer_and_a_drag_keeps_to_the_scale(view):
    before, cell = view.spots(), view.cell()
    pivot, factor = np.round(before[2]), np.exp(-200 / 500)
    view.page.mouse.move(*pivot)
    view.page.mouse.wheel(0, 200)
    after = pivot + (before - pivot) * factor
    view.shows(after)
    view.drag(after[6], after[6] + [0, 3 * cell * factor])
    view.has_edits(1)
    after[6] += [0, 3 * cell * factor]
    view.shows(after)


def test_a_drag_with_the_link_tool_makes_a_link(view):
    spots = view.spots()
    press(view.page, "Link")
    view.drag(spots[0], view.empty)
    view.drag(spots[1], spots[6])
    has_size(view.page, N_UNITS, 13)
    ends = view.server.view("net")["links"].reshape(-1, 3)[:, :2].tolist()
    assert [1, 6] in ends and [0, 6] not in ends


def test_a_drag_that_the_browser_cancels_moves_nothing(view):
    before = view.spots()
    view.hold(before[3], before[3] + 3 * view.cell())
    view.page.locator("#network canvas").dispatch_event("pointercancel")
    view.page.mouse.move(*(before[3] + 4 * view.cell()))
    assert np.abs(view.spots() - before).max() < 1
    view.page.mouse.up()
    view.page.mouse.click(*before[3])
    view.has_chosen("Unit 4")
    assert view.server.call("look")["undo"] == view.undo
