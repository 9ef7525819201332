"""The server, over HTTP: its guards, its edits, and its numbers against formulas and the CLI."""

import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, PLEXA, Refused, plexa

XOR = b"a,b,xor\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"
PENGUINS = EXAMPLES / "penguins.csv"


def open_xor(server, **learning):
    setup = {"kind": "net", "target": "xor", "hidden": [3], "activation": "tanh"}
    server.call("open", XOR, name="xor.csv", setup=setup, learning=learning)


def links_of(server):
    ends = server.view("net")["links"].reshape(-1, 3)[:, :2].astype(int).tolist()
    return dict(zip(map(tuple, ends), server.view("weights")["links"].tolist(), strict=True))


def edit(server, what, **more):
    server.call("edit", steps=[{"do": what, **more}])


@pytest.mark.parametrize(
    ("headers", "status", "reason"),
    [
        ({"Authorization": None}, 401, b"token"),
        ({"Authorization": "Bearer " + "0" * 32}, 401, b"token"),
        ({"Host": "elsewhere.example"}, 403, b"host"),
        ({"Host": "localhost.elsewhere.example"}, 403, b"host"),
        ({"Origin": "http://elsewhere.example"}, 403, b"origin"),
        ({"Origin": "http://127.0.0.1:1"}, 403, b"origin"),
        ({"Origin": "null"}, 403, b"origin"),
        ({"Content-Length": str(2**28 + 1)}, 413, b"256 MB"),
    ],
)
def test_a_stranger_or_a_huge_upload_is_turned_away(server, headers, status, reason):
    answer = server.request("POST", "/call", b'{"op":"look"}', **headers)
    assert answer[0] == status and reason in answer[1]
    own = f"http://127.0.0.1:{server.port}"
    assert server.request("POST", "/call", b'{"op":"look"}', Origin=own)[0] == 200


def test_it_listens_on_loopback_with_a_token_of_its_own_and_serves_only_its_page(start):
    first, second = start(), start()
    assert first.token != second.token and len(first.token) == 32
    assert f" 0100007F:{first.port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()
    Path("note.csv").write_text("a\n1\n")
    status, body = first.request("GET", "/")
    assert status == 200 and b"<title>Plexa" in body and first.token.encode() not in body
    assert first.request("GET", "/note.csv")[0] == first.request("GET", "/../note.csv")[0] == 404
    assert first.request("GET", "/call")[0] == first.request("PUT", "/main.js")[0] == 405
    assert first.request("POST", "/call", b"[1")[0] == 400
    busy = subprocess.run([PLEXA, "workbench", "--port", str(first.port)], capture_output=True)
    assert busy.returncode == 1 and b"--port" in busy.stderr


def test_a_name_is_never_a_path(server, tmp_path):
    Path("kept.csv").write_text("mine")
    server.call("open", XOR, name=str(tmp_path / "kept.csv"))
    assert Path("kept.csv").read_text() == "mine" and server.call("look")["table"]["count"] == 4
    server.call("open", XOR, name="my.csv", setup={"kind": "net", "target": "xor"})
    edit(server, "add-units", units=[{"role": 1}])
    with pytest.raises(Refused, match="^my.csv"):
        server.view("scores")
    with pytest.raises(Refused, match="no such format"):
        server.save("../kept.csv")


@pytest.mark.parametrize(
    ("op", "request_", "reason"),
    [
        ("open", {"name": "my.csv", "upload": b"a,b\n1,2\n3\n4,5\n"}, "my.csv:3"),
        ("open", {"name": "my.csv", "upload": b""}, "my.csv"),
        ("open", {"name": "my.net", "upload": b"SNNS network definition file V1.4-3D\n"}, "my.net"),
        ("open", {"name": "x.csv", "upload": XOR, "setup": {"target": "z"}}, '"z"'),
        ("build", {"setup": {"hidden": [10**9]}}, "hidden layer"),
        ("edit", {"steps": [{"do": "remove-units", "units": [2]}, {"do": "x"}]}, "no such edit"),
        ("edit", {"steps": [{"do": "remove-links", "links": [0, 99]}]}, "no such link"),
        ("edit", {"steps": [{"do": "add-units", "units": [{"activation": "x"}]}]}, "activation"),
        ("edit", {"steps": [{"do": "set-links", "links": [0], "weight": 1e300}]}, "too large"),
        ("edit", {"shape": "old", "steps": []}, "has changed"),
        ("learning", {"learning": {"device": "abacus"}}, "abacus"),
        ("redo", {}, "no step"),
        ("dance", {}, "no such call"),
    ],
)
def test_a_refusal_leaves_the_work_as_it_was(server, op, request_, reason):
    open_xor(server, epochs=5)
    server.call("train")
    before, model = server.finish(), server.save()
    with pytest.raises(Refused, match=reason):
        server.call(op, **request_)
    after = server.call("look")
    assert server.save() == model
    assert all(after[key] == before[key] for key in ("table", "setup", "learning", "undo"))


def test_a_walk_is_backpropagation(server):
    open_xor(server)
    walk = server.view("walk", row=1, rate=0.3)
    before, after = walk["before"], walk["after"]
    into, out_of, bias = before["links"][:6].reshape(2, 3), before["links"][6:], before["biases"]
    x = np.array([0, 1.0])
    hidden = np.tanh(x @ into + bias[2:5])
    y = 1 / (1 + np.exp(-(hidden @ out_of + bias[5])))
    delta = (1 - y) * y * (1 - y)
    deltas = (1 - hidden**2) * out_of * delta
    close = {"atol": 1e-5, "equal_nan": False}
    np.testing.assert_allclose(walk["sums"][2:5], x @ into + bias[2:5], **close)
    np.testing.assert_allclose(walk["outputs"], [*x, *hidden, y], **close)
    np.testing.assert_allclose(walk["deltas"][2:], [*deltas, delta], **close)
    changes = 0.3 * np.concatenate([np.outer(x, deltas).ravel(), hidden * delta])
    np.testing.assert_allclose(after["links"] - before["links"], changes, **close)
    assert (server.view("weights")["links"] == before["links"]).all()
    server.call("teach", row=1, rate=0.3)
    np.testing.assert_allclose(server.view("weights")["links"], after["links"], **close)


def test_random_edits_do_what_they_say_and_are_undone_byte_for_byte(server):
    open_xor(server)
    rng, links, count, files = random.Random(7), links_of(server), 6, [server.save()]
    for _ in range(40):
        unit, other = rng.randrange(count), rng.randrange(count)
        order = list(links_of(server))
        choice = rng.choice(["copy", "copy", "remove", "link", "unlink", "weigh"] if links else [0])
        if choice == "copy":
            edit(server, "copy-units", units=[unit], inputs=True)
            copied = {(s, count): w for (s, t), w in links.items() if t == unit}
            links |= {(t if s == unit else s, t): w for (s, t), w in copied.items()}
            count += 1
        elif choice == "remove" and count > 3:
            edit(server, "remove-units", units=[unit])
            kept = {ends: w for ends, w in links.items() if unit not in ends}
            links = {(s - (s > unit), t - (t > unit)): w for (s, t), w in kept.items()}
            count -= 1
        elif choice == "unlink":
            edit(server, "remove-links", links=[unit % len(order)])
            del links[order[unit % len(order)]]
        elif choice == "weigh":
            edit(server, "set-links", links=[unit % len(order)], weight=other / 4)
            links[order[unit % len(order)]] = other / 4
        else:
            edit(server, "add-links", sources=[unit], targets=[(unit + 1) % count])
            ends = unit, (unit + 1) % count
            links.setdefault(ends, links_of(server)[ends])
        assert links_of(server) == links and len(server.view("net")["units"]) == count
        files.append(server.save())
    for op, expected in ("undo", files[-2::-1]), ("redo", files[1:]):
        for file in expected:
            server.call(op)
            assert server.save() == file


@pytest.mark.parametrize(
    ("kind", "own_views"),
    [("tabular", {"what_if": {"row": 3}}), ("mlp", {"weights": {}, "trace": {"row": 3}})],
)
def test_watching_and_pausing_change_no_byte(start, kind, own_views):
    server = start(PENGUINS, "--target", "species")
    server.call("build", setup={"kind": kind})
    server.call("learning", learning={"epochs": 60, "pace": 300})
    views = {**own_views, "scores": {}, "regions": {"x": 1, "y": 2}}
    server.call("step")
    assert server.finish()["run"]["epoch"] == 1
    server.call("train")
    with ThreadPoolExecutor(4) as pool:
        looks = list(pool.map(lambda _: server.call("look", views=views), range(8)))
    assert not any("error" in view for look in looks for view in look["views"].values())
    for _ in range(3):
        server.call("learning", learning={"pace": 1000})
    assert server.finish()["run"]["epoch"] == 60
    plexa(
        "train", PENGUINS, "--target", "species", "--model", kind, "--epochs", 60, "-o", "cli.plx"
    )
    assert server.save() == Path("cli.plx").read_bytes()
    assert server.view("scores")["confusion"].sum() == 276


def test_options_that_are_refused_in_mid_run_give_way_to_the_last(server):
    open_xor(server, rule="sgd", epochs=10**6, pace=500)
    server.call("train")
    server.until(lambda state: state["run"]["epoch"] > 2)
    server.call("learning", learning={"settings": {"rate": -1}})
    state = server.until(lambda state: state["notices"])
    assert "rate" in state["notices"][-1]["text"] and "settings" not in state["learning"]
    server.call("learning", learning={"device": "reference"})
    edit(server, "copy-units", units=[2], inputs=True, outputs=True)
    later = server.until(lambda now: now["run"]["epoch"] > state["run"]["epoch"] + 20)
    assert later["run"]["running"] and later["model"]["units"] == 7


def test_a_model_and_its_data_open_from_the_command_line_and_download_in_every_format(start):
    plexa("train", PENGUINS, "--target", "species", "--epochs", 3, "--hidden", 4, "-o", "m.plx")
    server = start("m.plx", PENGUINS)
    assert server.call("look")["run"]["epoch"] == 3 and len(server.view("curve")["points"]) == 9
    for kind in "c", "dot":
        plexa("convert", "m.plx", f"model.{kind}")
        assert server.save(kind) == Path(f"model.{kind}").read_bytes()
    assert server.save("h") == Path("model.h").read_bytes()
    open_xor(server)
    weights = server.view("weights")["links"]
    for kind in "net", "fann", "plx":
        server.call("open", server.save(kind), name=f"xor.{kind}")
        assert server.view("trace", row=1)["activations"][:2].tolist() == [0, 1]
        assert len(server.view("weights")["links"]) == len(weights)
    for kind in "pat", "data", "csv":
        server.call("open", server.save(kind), name=f"xor.{kind}")
        assert server.view("rows", first=1, count=1)["rows"] == [[0, 1, 1]]


def test_a_memory_falls_in_energy_and_a_map_counts_every_row(server):
    letters = EXAMPLES / "letters.csv"
    server.call("open", letters.read_bytes(), name="l.csv", setup={"kind": "hopfield"})
    server.call("train")
    server.finish()
    stored = 2 * np.loadtxt(letters, delimiter=",", skiprows=1)[0] - 1
    cue = stored * np.where(np.arange(25) % 9 == 0, -1, 1)
    first, *_, last = server.view("recall", cue=cue.tolist())["sweeps"]
    energy = -sum(w * cue[s] * cue[t] for (s, t), w in links_of(server).items()) / 2
    assert first["energy"] == pytest.approx(energy, abs=1e-4) and last["energy"] < energy
    assert (last["state"] == stored).all()
    with pytest.raises(Refused, match="a unit for each column"):
        edit(server, "remove-units", units=[0])

    setup = {"kind": "som", "target": "species"}
    server.call("open", PENGUINS.read_bytes(), name="p.csv", setup=setup, learning={"epochs": 2})
    server.call("train")
    server.finish()
    assert server.view("map")["cells"][3::5].sum() == 276


@pytest.mark.parametrize("epochs", [None, 6])
def test_a_table_gets_the_commands_tabular_model_also_across_a_pause(server, epochs):
    server.call("open", PENGUINS.read_bytes(), name="penguins.csv", target="species")
    server.call("learning", learning={"epochs": epochs})
    server.call("step")
    assert server.finish()["run"]["epoch"] == 1
    server.call("train")
    model = server.finish()["model"]
    Path("page.plx").write_bytes(server.save())
    plexa("train", PENGUINS, "--target", "species", "-o", "m.plx", *["--epochs", 6] * bool(epochs))
    assert plexa("predict", "page.plx", PENGUINS) == plexa("predict", "m.plx", PENGUINS)
    assert model["kind"] == "tabular"
    assert f"log_loss {model['held_out']['score']:.4g}," in plexa("info", "m.plx")
