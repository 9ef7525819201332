"""The server's scores and tables, against formulas and the command."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, PLEXA, Refused, plexa

PENGUINS, UNSEEN = EXAMPLES / "penguins.csv", EXAMPLES / "penguins-held-out.csv"


def train(server, **learning):
    server.call("learning", learning=learning)
    server.call("train")
    return server.finish()


def noisy_table(path, kind):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(300, 3))
    signal = x[:, 0] + rng.normal(size=300)
    y = {"classes": signal > 0.5, "amounts": 50 + signal, "counts": rng.poisson(np.exp(signal))}
    np.savetxt(path, np.c_[x, y[kind]], "%.4g", ",", header="a,b,c,y", comments="")
    return np.loadtxt(path, delimiter=",", skiprows=1)


@pytest.mark.parametrize(
    ("kind", "members"), [("classes", 8), ("classes", 3), ("amounts", 11), ("counts", 8)]
)
def test_held_out_scores_are_those_that_the_fit_measured(start, kind, members):
    y = noisy_table("t.csv", kind)[:, 3]
    server = start("t.csv", "--target", "y")
    server.call("build", setup={"settings": {"members": members}, "hidden": [24]})
    fitted = train(server, epochs=12)["model"]["held_out"]
    view, metric = server.view("evaluation"), fitted["metric"]
    assert view["held_out"]["metrics"][metric] == pytest.approx(fitted["score"], rel=2e-4)
    assert view["held_out"]["rows"] == pytest.approx(300 * min(members / 8, 1), abs=2)
    p = y.mean()
    constant = -p * np.log(p) - (1 - p) * np.log(1 - p) if kind == "classes" else y.std()
    assert view["training_constant"]["metrics"][metric] == pytest.approx(constant)


def test_one_net_is_evaluated_on_its_validation_share_while_that_is_sound(start):
    noisy_table("t.csv", "classes")
    server = start("t.csv", "--target", "y")
    server.call("build", setup={"kind": "mlp"})
    train(server, epochs=5, validation=0.2)
    view, curve = server.view("evaluation"), server.view("curve")["points"]
    assert (view["held_out"]["rows"], view["training"]["rows"]) == (60, 240)
    assert view["held_out"]["metrics"]["log_loss"] == pytest.approx(curve[2::3].min(), rel=1e-4)
    train(server, validation=0.5)
    assert "held_out" not in server.view("evaluation")


def test_a_test_file_never_takes_the_place_of_the_training_data(start):
    server = start(PENGUINS, "--target", "species")
    before = train(server, epochs=2)
    Path("m.plx").write_bytes(server.save())
    Path("test.csv").write_text(UNSEEN.read_text().replace("Adelie", "Emperor", 3))
    server.call("open", Path("test.csv").read_bytes(), name="test.csv")
    unlabelled = re.sub(r"(?m)^\w+,", "", UNSEEN.read_text()).encode()
    server.call("open", unlabelled, name="new.csv")
    with pytest.raises(Refused, match='no values of "species"'):
        server.call("open", unlabelled, name="new.csv", role="test")
    after = server.call("look")
    assert (after["test"]["name"], after["fresh"]["name"]) == ("test.csv", "new.csv")
    assert all(after[key] == before[key] for key in ("table", "setup"))
    wanted, scores = json.loads(plexa("eval", "m.plx", "test.csv", "--json")), server.view("scores")
    assert scores["on"] == "test" and scores["rows"] == wanted["rows"]
    assert scores["metrics"] == pytest.approx({name: wanted[name] for name in scores["metrics"]})


def test_a_target_is_never_guessed_and_a_lone_column_is_forecast(start):
    state = start(PENGUINS).call("look")
    assert state["model"] is None and state["table"]["count"] == 276
    assert start(EXAMPLES / "mackey-glass.csv").call("look")["model"]["kind"] == "forecast"
    words = [PLEXA, "workbench", PENGUINS, "--target", "spices"]
    done = subprocess.run(words, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "spices" in done.stderr


def test_distributions_and_unusual_rows_follow_the_table(server):
    cells = noisy_table("t.csv", "amounts")
    text = Path("t.csv").read_text() + "9,-9,9,41\n"
    server.call("open", text.encode(), name="t.csv", setup={"kind": "som"})
    a = np.append(cells[:, 0], 9)
    shown = server.view("columns", columns=[0])["columns"]["0"]
    assert [shown[key] for key in ("min", "median", "max")] == [a.min(), np.median(a), 9]
    assert shown["bins"] == pytest.approx(np.histogram(a, 24)[0] / 301)
    train(server, epochs=3)
    assert server.view("unusual")["rows"][0]["row"] == 300
    assert [plane["name"] for plane in server.view("map")["planes"]] == list("abcy")
