"""The table of workloads: each one's problem, peers and target."""

from dataclasses import dataclass

from boltzmann import Boltzmann
from cluster import Ensemble
from dynamics import Graph, Hopfield, MaxCut, Memory
from problems import Fashion, Layered, Members, Nettalk, Problem, Table
from prototype_problems import Images, Radial
from scan_problems import Frame
from sequence_problems import ELMAN, TDNN, Spirals


@dataclass
class Workload:
    problem: Problem
    unit: str
    peers: dict[str, str]  # by name: MODULE.FUNCTION within peers/
    target: float  # how many times faster than the rival Plexa should be, on one thread
    rival: str | None = None  # the default is the fastest peer
    target_on_two_threads: float | None = 1.0  # against one; None if it takes no threads

    def speed(self, rate: float) -> float:
        """The rate, turned so that more is faster."""
        return 1 / rate if self.unit in ("us", "ms", "s", "s/epoch") else rate


FASHION_ACCURACY = 0.87  # on the test images, after 10 epochs
SQUARE, ALL = (128, 128, 128), 16_384
FANN, SNNS = {"FANN": "native.fann"}, {"RSNNS": "native.rsnns"}
TORCH, ONNX = {"PyTorch": "pytorch.learning"}, {"ONNX Runtime": "onnx_runtime.recall"}
SCIKIT = {"scikit-learn": "scikit_learn.learning"}
MAPS = {"MiniSom": "prototypes.minisom", "kohonen": "prototypes.kohonen"}
SNNS_BATCH = {"RSNNS": "native.rsnns_nettalk"}

WORKLOADS = {
    "online": Workload(
        Layered((203, 120, 26), 1000, 1, "sgd", 0.1), "GCUPS", FANN | SNNS, 20, "FANN"
    ),
    "online-wide": Workload(
        Layered((784, 512, 10), 1000, 1, "sgd", 0.1), "GCUPS", FANN, 22, "FANN"
    ),
    "sgd-32": Workload(Layered(SQUARE, ALL, 32, "sgd", 0.1), "GCUPS", TORCH | SCIKIT, 3),
    "sgd-256": Workload(Layered(SQUARE, ALL, 256, "sgd", 0.1), "GCUPS", TORCH | SCIKIT, 1.5),
    "rprop": Workload(
        Layered(SQUARE, ALL, ALL, "rprop", 0.002), "GCUPS", TORCH | FANN | SNNS, 1.4, None, 1.8
    ),
    "recall": Workload(
        Layered(SQUARE, ALL, ALL),
        "GCPS",
        ONNX | {"PyTorch": "pytorch.recall", "OpenVINO": "openvino_recall.recall"} | FANN,
        1.2,
        None,
        1.8,
    ),
    "latency": Workload(
        Layered(SQUARE, 1024, 1),
        "us",
        {"ONNX Runtime": "onnx_runtime.recall_in_c"} | FANN,
        8,
        "FANN",
    ),
    "fashion": Workload(
        Fashion(),
        "s/epoch",
        {"PyTorch": "pytorch.fashion", "scikit-learn": "scikit_learn.fashion"},
        2.2,
    ),
    "csv": Workload(
        Table(), "MB/s", {"numpy.loadtxt": "readers.loadtxt", "Polars": "readers.polars"}, 1
    ),
    "nettalk": Workload(Nettalk("Std_Backpropagation", (0.2,)), "GCUPS", SNNS_BATCH, 50),
    "nettalk-momentum": Workload(Nettalk("BackpropMomentum", (0.2, 0.5)), "GCUPS", SNNS_BATCH, 20),
    "som": Workload(Images("som", 10_000), "patterns/s", MAPS, 12),
    "som-batch": Workload(
        Images("som", 10_000, is_batch=True),
        "patterns/s",
        MAPS | {"somoclu": "prototypes.somoclu"},
        12,
    ),
    "art1": Workload(Images("art1", 5000, 0.035), "patterns/s", {}, 0, None, None),
    "fuzzy-art": Workload(
        Images("fuzzy-art", 5000, 0.22), "patterns/s", {"artlib": "prototypes.artlib"}, 3
    ),
    "rbf": Workload(Radial(), "patterns/s", {"RSNNS": "prototypes.rsnns_rbf"}, 10),
    "elman": Workload(ELMAN, "GCUPS", {"RSNNS": "rsnns_sequences.elman"}, 10, None, None),
    "tdnn": Workload(
        TDNN,
        "GCUPS",
        {"RSNNS": "rsnns_sequences.tdnn", "PyTorch": "pytorch_sequences.tdnn"},
        10,
        "RSNNS",
        None,
    ),
    "cascade": Workload(
        Spirals(),
        "s",
        {
            "RSNNS, Quickprop": "rsnns_sequences.cascade",
            "RSNNS, Rprop": "rsnns_sequences.cascade_by_rprop",
        },
        5,
        None,
        None,
    ),
    "hopfield": Workload(Hopfield(), "GCPS", {"NumPy": "numpy_recall.hopfield"}, 1.5, None, None),
    "memory": Workload(
        Memory(),
        "cues/s",
        {"NumPy, low rank": "numpy_recall.low_rank", "NumPy, dense": "numpy_recall.dense"},
        3,
    ),
    "graph": Workload(Graph(), "GCPS", {"SciPy": "scipy_graph.graph"}, 1.2, None, 2 / 1.2),
    "anneal": Workload(MaxCut(), "s", {"dwave-samplers": "dwave_anneal.anneal"}, 2),
    "rbm": Workload(
        Boltzmann(),
        "GCUPS",
        {"PyTorch": "machines.pytorch", "scikit-learn": "machines.scikit_learn"},
        1.8,
        None,
        1.6,
    ),
    "scan": Workload(
        Frame(n_experts=1, n_hidden=32),
        "ms",
        {"ONNX Runtime": "scans.onnx_runtime", "PyTorch": "scans.pytorch"},
        2.2,
        None,
        1.8,
    ),
    "experts": Workload(
        Frame(n_experts=68, n_hidden=7, map_side=9),
        "frames/s",
        {"ONNX Runtime": "scans.onnx_runtime", "PyTorch": "scans.pytorch", "NumPy": "scans.numpy"},
        4,
    ),
    "members": Workload(
        Members((128, 128, 128, 16), ALL, 256, "adam"),
        "GCUPS",
        {"JAX": "compiled_jax.members"},
        1.6,
    ),
    "ensemble": Workload(Ensemble(), "s", {"scikit-learn": "ensemble.scikit_learn"}, 10),
}
