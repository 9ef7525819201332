"""SNNS's kernel on recurrent, time-delay and growing nets, through sequences.R."""

from peers import Setup, Timed
from peers.native import run_snns
from sequence_problems import ELMAN_MEMORY, TDNN_FEATURES, TDNN_STEPS, Sequential, Spirals

Sources = dict[int, list[tuple[int, float]]]


def section(name: str, heading: str, rows: list[str]) -> str:
    rule = "|".join("---" for _ in heading.split("|"))
    return "\n".join([f"{name} section :", "", heading, rule, *rows, rule, "", ""])


def net_text(functions: tuple[str, str], units: list[tuple[str, str]], sources: Sources) -> str:
    """Units are a kind and an activation function, and are numbered from 0."""
    unit_rows = [f"{n} | | | 0 | 0 | {k} | {n},1,0 | {f} ||" for n, (k, f) in enumerate(units, 1)]
    link_rows = [
        f"{target + 1} | | " + ",\n".join(f"{source + 1}:{w:.9f}" for source, w in links)
        for target, links in sorted(sources.items())
    ]
    return (
        "SNNS network definition file V1.4-3D\ngenerated at no time\n\n"
        f"network name : bench\nsource files :\nno. of units : {len(units)}\n"
        f"no. of connections : {sum(map(len, sources.values()))}\n"
        "no. of unit types : 0\nno. of site types : 0\n\n"
        f"learning function : {functions[0]}\nupdate function : {functions[1]}\n\n"
        + section(
            "unit definition",
            "no. | typeName | unitName | act | bias | st | position | act func | out func | sites",
            unit_rows,
        )
        + section("connection definition", "target | site | source:weight", link_rows)
    )


def sources_of(problem: Sequential) -> Sources:
    sources: Sources = {}
    for links, weights in zip(problem.layers, problem.weights, strict=True):
        for target, column in zip(links.targets, weights.T, strict=True):
            sources.setdefault(target, []).extend(zip(links.sources, column, strict=True))
    return sources


def run(problem: Sequential | Spirals, rule: str, net: str, rate: float = 0) -> Timed:
    words = rule, *problem.inputs.shape, problem.targets.shape[1], rate
    return run_snns("sequences.R", words, net, problem.inputs, problem.targets)


def elman(problem: Sequential, setup: Setup) -> Timed:
    contexts, hidden, _ = problem.layers[1]
    kinds = "i" * problem.n_inputs + "h" * len(hidden) + "o" * problem.n_outputs
    units = [(kind, "Act_Logistic") for kind in kinds] + [("sh", "Act_Identity")] * len(contexts)
    sources = sources_of(problem)
    for context, unit in zip(contexts, hidden, strict=True):
        sources[context] = [(unit, 1), (context, ELMAN_MEMORY)]
    return run(problem, "JE_BP", net_text(("JE_BP", "JE_Order"), units, sources), problem.step)


def tdnn(problem: Sequential, setup: Setup) -> Timed:
    units, rows = [], []
    for layer, (features, steps) in enumerate(zip(TDNN_FEATURES, TDNN_STEPS, strict=True)):
        for place in range(features * steps):
            step = place // features if layer else 0
            units.append(("ihho"[layer], "Act_TD_Logistic"))
            offsets = (-step * features, step * TDNN_FEATURES[layer - 1], int(layer > 0))
            rows.append(" | ".join(map(str, (len(units), layer + 1, place + 1, *offsets))))
    net = net_text(("TimeDelayBackprop", "TimeDelay_Order"), units, sources_of(problem))
    net += section("time delay", "no. | LLN | LUN | Toff | Soff | Ctype", rows)
    return run(problem, "TimeDelayBackprop", net, problem.step)


def cascade(problem: Spirals, setup: Setup, rate: float = 1e-4) -> Timed:
    units = [(kind, "Act_Logistic") for kind in "iioo"]
    sources: Sources = {output: [(0, 0), (1, 0)] for output in (2, 3)}
    return run(problem, "CC", net_text(("CC", "CC_Order"), units, sources), rate)


def cascade_by_rprop(problem: Spirals, setup: Setup) -> Timed:
    return cascade(problem, setup, 0)
