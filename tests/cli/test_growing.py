"""Growing and pruning, from train and from batch programs."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from snns_files import LOAD, Net, write_patterns

SPIRALS = Path(__file__).parents[2] / "examples/spirals.csv"


def score(plexa, table, name="accuracy"):
    return json.loads(plexa("eval a.plx --json", table).stdout)[name]


def test_the_defaults_solve_the_spirals_on_five_seeds(plexa):
    units = []
    for seed in range(1, 6):
        done = plexa(f"train --model cascade --target arm --seed {seed} -o a.plx", SPIRALS)
        units.append(int(re.search(r"grown: (\d+)", done.stderr)[1]))
        assert score(plexa, SPIRALS) == 1
    assert np.median(units) <= 13 and max(units) <= 16


def test_plain_descent_trains_the_candidates_too(plexa):
    """It is far weaker than quickprop. With no useful unit, half of the points would be wrong."""
    plexa("train --model cascade --target arm --set inner=backprop -o a.plx", SPIRALS)
    assert score(plexa, SPIRALS) > 0.8


@pytest.mark.parametrize("kind", ["cascade", "tacoma"])
def test_growth_resumes_exactly_and_ends_on_its_best_net(plexa, write_table, kind):
    plexa(f"train --model {kind} --target arm --epochs 2 -o whole.plx", SPIRALS)
    plexa(f"train --model {kind} --target arm --epochs 1 -o a.plx", SPIRALS)
    plexa("train --from a.plx --epochs 1 -o a.plx", SPIRALS)
    assert Path("a.plx").read_bytes() == Path("whole.plx").read_bytes()

    write_table("a.csv", 100)
    spread = write_table("b.csv", 100, 1)["height"].std()
    train = (
        f"train a.csv --model {kind} --target height --ignore side --set margin=0 --scaling none"
    )
    done = plexa(f"{train} --validation b.csv --patience 2 -o a.plx")
    best = float(re.search(r"with a validation loss of (\S+)", done.stderr)[1])
    assert score(plexa, "b.csv", "rmse") ** 2 == pytest.approx(best, rel=2e-3)
    plexa(f"train a.csv --model {kind} --target height --ignore side -o a.plx")
    assert score(plexa, "b.csv", "rmse") < spread / 3


@pytest.mark.parametrize("method", ["magnitude", "obd", "obs", "skeleton", "noncontributing"])
def test_train_prunes_while_the_loss_allows(plexa, write_table, method):
    write_table("a.csv")
    train = "train a.csv --target side --ignore height --hidden 24 -o a.plx"
    plexa(train)
    before, header = score(plexa, "a.csv", "log_loss"), plexa("predict a.plx a.csv").stdout[:20]
    left, whole = re.search(
        r"(\d+) of (\d+) links", plexa(f"{train} --prune {method}").stderr
    ).groups()
    assert int(left) < 0.8 * int(whole) and score(plexa, "a.csv", "log_loss") <= 1.1001 * before
    assert plexa("predict a.plx a.csv").stdout[:20] == header
    plexa("train a.csv --from a.plx --epochs 1 -o a.plx")


def test_a_share_of_the_links_goes_until_none_is_left(plexa, write_table):
    write_table("a.csv", 50)
    train = "train a.csv --target side --ignore height --epochs 1 --prune-epochs 1 -o a.plx"
    assert "5 of 10 links" in plexa(f"{train} --hidden 0 --prune-share 0.5").stderr
    assert "0 of 10 links" in plexa(f"{train} --hidden 0 --prune-share 0.99").stderr
    assert "nothing left to prune" in plexa(f"{train} --from a.plx --prune obd", status=1).stderr


def test_batch_programs_grow_and_prune(plexa, batch):
    net = Net()
    net.linked[:3, -2:] = True
    net.write()
    write_patterns("a.pat")
    grow = """setSeed(%d); setInitFunc("CC_Weights", -1.0, 1.0); initNet()
        setLearnFunc("CC", 0.5, 1.2, 0, 0.5, 1.2); setCascadeParams(0.01, "Rprop")
        setUpdateFunc("CC_Order")
        for i := 1 to 9 do trainNet() endfor; print(SSE); testNet(); print(SSE); saveNet("b.net")"""
    first, again, other = (batch(LOAD + grow % seed) for seed in (1, 1, 2))
    assert first == again != other
    assert float(first[1]) == pytest.approx(float(first[0]), abs=1e-6)
    assert float(first[1]) <= 14 * 0.01**2
    prune = 'setPruningFunc("MagPruning", "Rprop", 10, 1000, TRUE, 1, 1); pruneNet(); pruneNetNow()'
    assert batch(LOAD + prune, status=1).count("nothing left to prune") == 2


@pytest.mark.parametrize("inner", ["Quickprop", "Rprop"])
@pytest.mark.optional
def test_snns_own_spirals_take_as_few_units_as_there(plexa, batch, inner):
    if "SNNS_SUITE" not in os.environ:
        pytest.skip("SNNS_SUITE does not name a folder with SNNS's examples")
    spirals = Path(os.environ["SNNS_SUITE"], "examples/spirals.pat")
    plexa("train --model mlp --hidden 0 --scaling none --epochs 1 -o a.plx", spirals)
    plexa("convert a.plx a.net")
    rates = "0.0001, 2, 0.0001, 0.0007, 2" if inner == "Quickprop" else "0.5, 1.2, 0, 0.5, 1.2"
    program = f"""loadPattern("{spirals}")
        for seed := 1 to 5 do
            loadNet("a.net"); setActFunc(2, "Act_Logistic"); setSeed(seed)
            setInitFunc("CC_Weights", -1.0, 1.0); initNet()
            setLearnFunc("CC", {rates}); setCascadeParams(0.2, "{inner}")
            repeat last := SSE; trainNet() until SSE == last or CYCLES > 30
            print(CYCLES - 1)
        endfor"""
    units = [int(line) for line in batch(program)]
    assert np.median(units) <= 13 and max(units) <= 16


@pytest.mark.parametrize("kind", ["cascade", "tacoma"])
def test_growth_with_validation_resumes_exactly(plexa, kind):
    """On noise the early nets are the best, and the later ones must not displace them."""
    rows = np.random.default_rng(1).normal(size=(300, 5))
    rows[:, 4] += rows[:, 0] * rows[:, 1] / 2
    np.savetxt("a.csv", rows, delimiter=",", header="a,b,c,d,y", comments="")
    train = f"train a.csv --model {kind} --target y"
    whole = plexa(f"{train} --epochs 6 -o whole.plx").stderr
    assert int(re.search(r"kept the weights of epoch (\d+)", whole)[1]) < 5
    for parts in [(3, 3), (1, 5), (5, 1), (2, 2, 2)]:
        plexa(f"{train} --epochs {parts[0]} -o a.plx")
        for epochs in parts[1:]:
            plexa(f"train a.csv --from a.plx --epochs {epochs} -o a.plx")
        assert Path("a.plx").read_bytes() == Path("whole.plx").read_bytes(), parts
