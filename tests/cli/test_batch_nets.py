"""Batch programs on a net of our own, against NumPy and against SNNS's kernel."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
from snns_files import INPUTS, LOAD, TARGETS, Net, Rand48, read_records, read_units, write_patterns

assert_close = partial(np.testing.assert_allclose, rtol=2e-5, atol=2e-5, equal_nan=False)


@pytest.fixture
def net(plexa):
    net = Net()
    net.write()
    write_patterns()
    return net


@pytest.fixture
def numbers(batch, net):
    return lambda program, flags="": [float(line) for line in batch(LOAD + program, flags)]


def epochs(count):
    return f"\nfor i := 1 to {count} do trainNet(); print(SSE) endfor\n"


@pytest.mark.parametrize("flags", ["", "--threads 2", "--device reference", "--device cpu"])
def test_training_testing_and_saving(numbers, net, flags):
    got = numbers(
        epochs(3) + "testNet(); print(SSE); print(MSE); print(SSEPU); print(CYCLES); print(PAT)\n"
        'saveNet("b.net"); saveResult("r", 2, 4, TRUE, TRUE); resetNet(); saveNet("c.net")',
        flags,
    )
    learned, sse = [net.learn(0.2) for _ in range(3)], np.sum(net.errors() ** 2)
    assert_close(got, [*learned, sse, sse / 7, sse / 2, 3, 7])
    assert_close(read_units("b.net"), np.c_[net.activations(INPUTS[-1]), net.biases])
    assert_close(read_units("c.net")[:, 0], 0.25)
    assert_close(read_records("r"), np.c_[INPUTS, TARGETS, TARGETS - net.errors()][1:4])


START = "setSeed(77); setInitFunc({}); initNet(); setShuffle(TRUE); setLearnFunc({})\n"
WIDE, PLAIN = '"Randomize_Weights", 2, -2', '"Std_Backpropagation", 0.9'
MOMENTUM = '"BackpropMomentum", 0.5, 0.7, 0.05, 0.1'


# Each epoch's SSE in the kernel of RSNNS 0.4.17, given the same files and calls. It draws from R's
# generator, so its u_drand48 and u_lrand48 were bound to the C library's, after srand48(77).
@pytest.mark.parametrize(
    "initialiser, rule, after_each_epoch, expected",
    [
        (WIDE, PLAIN, "", [1.50842, 1.43959, 1.38323, 1.31499]),
        (WIDE, PLAIN, "setSeed(0)", [1.50842, 1.43959, 1.38323, 1.31499]),
        (WIDE, PLAIN, "testNet()", [1.50842, 1.44013, 1.3721, 1.33852]),
        (WIDE, PLAIN, 'setPattern("a.pat")', [1.50842, 1.43774, 1.37163, 1.32294]),
        (WIDE, PLAIN, "initNet()", [1.50842, 1.62119, 2.34355, 2.39341]),
        (WIDE, PLAIN, "jogWeights(-0.3, 0.4)", [1.50842, 1.3919, 1.35953, 1.41315]),
        (WIDE, PLAIN, "jogCorrWeights(-0.3, 0.4, 0.1)", [1.50842, 1.47839, 1.40755, 1.36371]),
        (WIDE, PLAIN, "setShuffle(FALSE)", [1.50842, 1.43056, 1.37835, 1.3325]),
        (WIDE, PLAIN, "setSubShuffle(TRUE)", [1.50842, 1.74202, 1.125, 1.04243]),
        ('"Random_Weights_Perc", 2, -2', PLAIN, "", [1.23957, 1.16158, 1.11108, 1.11324]),
        ('"Randomize_Weights", 0.3, 0.3', PLAIN, "", [1.64726, 1.31637, 1.25671, 1.26015]),
        (WIDE, MOMENTUM, "", [1.5034, 1.40875, 1.19575, 1.20159]),
        (WIDE, MOMENTUM, f"setLearnFunc({MOMENTUM}, 9)", [1.5034, 1.40875, 1.19575, 1.20159]),
        (WIDE, MOMENTUM, "initNet()", [1.5034, 1.60492, 2.32054, 2.35964]),
        (WIDE, '"BackpropChunk", 0.9, 0, 3', "", [1.40275, 1.34964, 1.31897, 1.30627]),
        (WIDE, '"Rprop", 0.1, 1', "", [1.38161, 1.22166, 1.08825, 0.940452]),
        (WIDE, '"Quickprop", 0.1, 1.75, 0.001', "", [1.38161, 1.36276, 1.31556, 1.23633]),
        (WIDE, '"SCG", 0.1', "", [1.23837, 0.999008, 0.789117, 0.733777]),
    ],
)
def test_a_seed_gives_snns_own_numbers(numbers, initialiser, rule, after_each_epoch, expected):
    loop = f"for i := 1 to 4 do trainNet(); print(SSE); {after_each_epoch} endfor"
    assert_close(numbers(START.format(initialiser, rule) + loop), expected, rtol=1e-4)


def test_a_test_does_not_disturb_training_and_a_new_update_function_restarts_it(numbers):
    rprop = 'setLearnFunc("Rprop", 0.1)'
    steady = numbers(rprop + epochs(4))
    assert numbers(rprop + "; testNet()" + epochs(2) + "testNet()" + epochs(2)) == steady
    restarted = numbers(rprop + epochs(2) + 'setUpdateFunc("Serial_Order")' + epochs(2))
    other = f'setLearnFunc("SCG"); {rprop}'
    assert numbers(rprop + epochs(2) + other + epochs(2)) == restarted != steady


def test_loading_a_net_keeps_the_learning_parameters_but_not_those_of_initialisation(numbers, net):
    got = numbers(
        'setLearnFunc("Rprop", 0.7); setInitFunc("Randomize_Weights", 9, 9); trainNet()\n'
        'loadNet("a.net"); print(CYCLES)' + epochs(1) + 'setSeed(-5); initNet(); saveNet("b.net")'
    )
    assert_close(got, [0, net.learn(0.7)])
    stream = Rand48(-5)
    assert_close(read_units("b.net")[:4, 1], [1 - 2 * stream.step() / 2**48 for _ in range(4)])


def test_subpatterns_are_shuffled_within_each_pattern(numbers, net):
    series, targets = [INPUTS[:, 0], INPUTS[:5, 1]], TARGETS[:2]
    rows = [
        " ".join(map(str, [f"[ {len(x)} ]", *x, *t])) for x, t in zip(series, targets, strict=True)
    ]
    more = "No. of variable input dimensions : 1\nMaximum input dimensions : [ 7 ]\n"
    write_patterns(inputs=INPUTS[:, :1], more=more, rows=rows)
    got = numbers("setSubPattern(3, 1, 1, 1); setSubShuffle(TRUE); setSeed(9)" + epochs(1))
    stream = Rand48(9)
    order = [(p, k) for p in (0, 1) for k in stream.shuffle(list(range(len(series[p]) - 2)))]
    windows = [series[p][k : k + 3] for p, k in order]
    assert_close(got, [net.learn(0.2, windows, [targets[p] for p, _ in order])])


def test_a_redistribution_is_shuffled_within_its_classes(numbers, net):
    table = np.c_[INPUTS, TARGETS][:6]
    rows = [" ".join(map(str, [*row, "ab"[i // 3]])) for i, row in enumerate(table)]
    write_patterns(more="No. of classes : 2\n", rows=rows)
    got = numbers("setClassDistrib(TRUE, 1, 1); setShuffle(TRUE); setSeed(4)" + epochs(1))
    stream = Rand48(4)
    order = np.c_[stream.shuffle([0, 1, 2]), stream.shuffle([3, 4, 5])].ravel()
    assert_close(got, [net.learn(0.2, INPUTS[order], TARGETS[order])])


def test_sets_are_known_by_their_text_and_keep_their_own_remap(numbers, net):
    for count in range(1, 7):
        write_patterns(f"s{count}", INPUTS[:count], TARGETS[:count])
    got = numbers(
        'setRemapFunc("LinearScale", 2); for i := 1 to 6 do loadPattern("s" + i) endfor\n'
        'setPattern("s3"); print(PAT); delPattern("s3"); print(PAT); testNet(); print(SSE)'
    )
    assert_close(got, [3, 7, np.sum(net.errors(targets=2 * TARGETS) ** 2)])


def test_units_keep_their_state_from_command_to_command(numbers, net):
    numbers('testNet(); setUpdateFunc("Synchonous_Order"); saveResult("r", 1, 1, FALSE)')
    assert_close(read_records("r")[0], net.activations(INPUTS[-1])[-2:])

    # With no weights, Act_RM lets an activation fade by 0.85 a step.
    net.weights *= 0
    net.functions[-2:] = ["Act_RM"] * 2
    net.write()
    got = numbers('saveResult("r", 1, 2); setLearnFunc("sgd", 0, 0.2); testNet(); print(SSE)')
    errors = TARGETS - 0.25 * 0.85 ** np.arange(3, 10)[:, None]
    assert_close(got, [np.sum(errors[abs(errors) > 0.2] ** 2)])


def test_special_units_are_neither_drawn_nor_jogged(numbers, net):
    net.kinds[3:] = ["sh"] * 4 + ["so"] * 2
    net.write()
    got = numbers("initNet(); jogWeights(-.5, .5); jogCorrWeights(-.5, .5); testNet(); print(SSE)")
    assert_close(got, [np.sum(net.errors() ** 2)])


def test_a_net_that_loses_units_can_be_saved(numbers):
    numbers(
        'testNet(); saveNet("b.net"); setLearnFunc("BackpropWeightDecay", 0.1, 0, 5)\n'
        'trainNet(); saveNet("b.net")'
    )
    assert len(read_units("b.net")) == 5


def test_plexas_own_rules_keep_their_defaults(numbers):
    errors = numbers('setLearnFunc("adam")' + epochs(3) + "setParallelMode(FALSE)" + epochs(1))
    assert errors[0] > errors[1] > errors[2] > errors[3] > 0.9 * errors[0]
    assert (
        numbers('setLearnFunc("adam", 9); testNet(); setLearnFunc("adam")' + epochs(3))
        == errors[:3]
    )


def test_divergence_is_a_warning(plexa, net):
    program = 'setActFunc(0, "Act_IdentityPlusBias"); setLearnFunc("sgd", 1000)' + epochs(3)
    assert plexa("batch", input=LOAD + program).stderr.count("diverged") == 1


def test_the_functions_are_saved_with_the_net(numbers):
    numbers('setLearnFunc("JE_BP"); setUpdateFunc("JE_Order"); saveNet("b.net")')
    assert {"JE_BP", "JE_Order"} <= set(Path("b.net").read_text().split())


@pytest.mark.parametrize(
    "line, words",
    [
        ('loadPattern("blind"); setLearnFunc("Kohonen"); trainNet()', "as its fifth parameter"),
        ("pruneNet()", "call setPruningFunc first"),
        ('setLearnFunc("RPROP")', 'no learning function "RPROP"'),
        ('setUpdateFunc("Any")', 'no update function "Any"'),
        ('setInitFunc("Any")', 'no initialisation function "Any"'),
        ('setActFunc(3, "Act_Any")', "Act_Any"),
        ('setActFunc(10, "Act_TanH")', "from 0 to 9"),
        ('setRemapFunc("Any")', "Any"),
        ('setLearnFunc("Rprop", -1); trainNet()', "0 or more"),
        ('loadNet("none.net")', "none.net"),
        ('loadPattern("a.net")', "a.net"),
        ('saveNet("no/b.net")', "no/b.net"),
        ('setPattern("./a.pat")', "no pattern set was loaded as"),
        ('delPattern("a.pat"); testNet()', "call loadPattern first"),
        ("setClassDistrib(TRUE, 1)", "class"),
        ("setSubPattern(1, 1, 1, 1, 1)", "four numbers"),
        ('saveResult("r", 0)', "from 1 to 7, not 0"),
        ('saveResult("r", 3, 2)', "from 3 to 7, not 2"),
        ('saveResult("r", 1, 2, TRUE, TRUE, "add")', '"create" or "append"'),
        ('loadPattern("narrow"); saveResult("r")', "has 2 inputs and 2 outputs, but the net"),
        ('loadPattern("blind"); trainNet()', "no teaching outputs"),
        ('loadPattern("blind"); saveResult("r", 1, 1, TRUE, TRUE)', "no teaching outputs"),
    ],
)
def test_an_error_gives_its_line_and_cause(batch, net, line, words):
    write_patterns("narrow", INPUTS[:, :2])
    write_patterns("blind", INPUTS, TARGETS[:, :0])
    message = batch(LOAD + line, status=1)
    assert "run.bat:2: " in message and words in message
    assert not Path("r").exists()


@pytest.mark.parametrize("call", ["trainNet()", "initNet()", "jogWeights()", 'saveNet("b")'])
def test_calls_that_need_a_net_say_so(batch, call):
    assert "call loadNet first" in batch(call, status=1)
