"""Nets from PyTorch give its answers, or are refused."""

import numpy as np
import pytest

import plexa

torch = pytest.importorskip("torch", reason="PyTorch is too large for make test to install")
nn, prune = torch.nn, pytest.importorskip("torch.nn.utils.prune")
FUNCTIONS = nn.ReLU, nn.Tanh, nn.Sigmoid, nn.LeakyReLU, nn.Softsign, nn.Hardtanh
pytestmark = pytest.mark.filterwarnings("ignore:.*weight_norm.*:FutureWarning")


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5, equal_nan=False)


def outputs(peer, x):
    return peer.eval()(torch.as_tensor(x)).detach()


def small_net(seed):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(4, 6), nn.Tanh(), nn.Linear(6, 3))


def test_a_sequential(blobs):
    x = blobs[0]
    torch.manual_seed(0)
    for function in FUNCTIONS:
        block = nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), function(), nn.Dropout())
        peer = nn.Sequential(nn.Flatten(), block, nn.Linear(6, 5, bias=False), nn.Linear(5, 3))
        peer(torch.tensor(x))
        block[3].eval()
        model = plexa.from_torch(peer)
        assert [module.training for module in block] == [True, True, True, False]
        assert block[1].num_batches_tracked == 1
        logits = outputs(peer, x)
        assert_close(model.predict(x), logits)
        classifier = plexa.from_torch(peer, classes=["c", "b", "a"], names=list("wxyz"))
        assert_close(classifier.predict_proba(x)[:, ::-1], logits.softmax(1))
    binary = nn.Sequential(nn.Linear(4, 1), nn.Sigmoid())
    for peer in binary, binary[:1]:
        found = plexa.from_torch(peer, classes=[0, 1]).predict_proba(x)[:, 1]
        assert_close(found, outputs(binary, x)[:, 0])
    for module in nn.GELU(), nn.LeakyReLU(0.2), nn.ReLU6(), nn.Softmax(dim=0), nn.Conv1d(1, 1, 1):
        with pytest.raises(plexa.UnsupportedError, match=type(module).__name__):
            plexa.from_torch(nn.Sequential(nn.Linear(4, 3), module))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
@pytest.mark.parametrize("seed", range(24))
def test_random_nets_with_large_and_small_weights(seed, dtype):
    dice = np.random.default_rng(seed)
    torch.manual_seed(seed)
    sizes, peer = dice.integers(2, 200, dice.integers(2, 7)), nn.Sequential()
    for below, above in zip(sizes, sizes[1:], strict=False):
        peer.extend([nn.Linear(below, above), FUNCTIONS[dice.integers(6)]()])
        peer[-2].weight.data *= 10.0 ** dice.uniform(-3, 1)
    peer = peer[:-1].to(dtype)
    model = plexa.from_torch(peer)
    x = dice.normal(size=(50, sizes[0])) * 10.0 ** dice.uniform(-6, 6, (50, 1))
    expected = outputs(peer.double(), x).numpy()
    size = np.abs(expected).max(axis=1, keepdims=True)
    assert (np.abs(model.predict(x) - expected) <= 1e-3 * size).all()


@pytest.mark.parametrize(
    "wrap",
    [
        lambda layer: prune.l1_unstructured(layer, "weight", 0.5),
        lambda layer: prune.l1_unstructured(layer, "bias", 0.5),
        nn.utils.weight_norm,
        nn.utils.spectral_norm,
        nn.utils.parametrizations.weight_norm,
        nn.utils.parametrizations.spectral_norm,
        nn.utils.parametrizations.orthogonal,
    ],
)
def test_derived_weights_after_load_state_dict(wrap, blobs):
    trained, loaded = small_net(0), small_net(1)
    wrap(trained[0]), wrap(loaded[0])
    loaded.load_state_dict(trained.state_dict())
    assert_close(plexa.from_torch(loaded).predict(blobs[0]), outputs(trained, blobs[0]))


class Residual(nn.Sequential):
    def forward(self, x):
        return super().forward(x) + x[:, :3]


@pytest.mark.parametrize("classes", [None, "abc"])
@pytest.mark.parametrize(
    "change",
    [
        lambda peer: peer[0].register_forward_hook(lambda _, x, y: y * 1.01),
        lambda peer: peer[2].register_forward_pre_hook(lambda _, x: x[0].relu()),
        lambda peer: peer.register_forward_pre_hook(lambda _, x: x[0].clamp(-6, 6)),
        lambda peer: peer.register_forward_hook(lambda _, x, y: y[:, :2]),
        lambda peer: peer.register_forward_hook(lambda _, x, y: y.log()),
        lambda peer: setattr(peer, "__class__", Residual),
    ],
)
def test_what_a_hook_or_a_subclass_changes_is_refused(change, classes):
    peer = small_net(0)
    peer[0].register_forward_hook(lambda *_: None)
    plexa.from_torch(peer, classes=classes)
    change(peer)
    with pytest.raises(plexa.UnsupportedError, match="cannot follow a hook"):
        plexa.from_torch(peer, classes=classes)


class Tagger(nn.Module):
    def __init__(self, cells, after=lambda x: x):
        super().__init__()
        self.cells, self.head, self.after = cells, nn.Linear(cells.hidden_size, 3), after

    def forward(self, x):
        return self.head(self.after(self.cells(x)[0]))


@pytest.mark.parametrize("kind", [nn.GRU, nn.LSTM])
@pytest.mark.parametrize("options", [{}, {"num_layers": 2, "batch_first": True}, {"bias": False}])
def test_gated_cells(kind, options):
    torch.manual_seed(0)
    x = 2 * np.random.default_rng(0).normal(size=(200, 4)).astype(np.float32)
    peer = Tagger(kind(4, 19, **options))
    expected = outputs(peer, x)
    for given in peer, (peer.cells, peer.head):
        model = plexa.from_torch(given).copy()
        assert model.kind == kind.__name__.lower()
        assert np.abs(model.predict(x) - expected.numpy()).max() < 1e-5
    states = peer.cells(torch.tensor(x))[0].detach().numpy()
    assert np.abs(plexa.from_torch(peer.cells).predict(x) - states).max() < 1e-5
    classifier = plexa.from_torch(peer, classes=["c", "b", "a"], names="wxyz", sequence="id")
    rows = {"id": np.arange(400) // 200, **dict(zip("wxyz", np.r_[x, x].T, strict=True))}
    assert_close(classifier.predict_proba(rows)[200:, ::-1], expected.softmax(1))


def test_cells_that_plexa_would_run_otherwise_are_refused():
    assert plexa.from_torch(Tagger(nn.GRU(4, 5), lambda x: x[-1])).kind == "gru"
    for peer in Tagger(nn.GRU(4, 5), torch.relu), nn.LSTM(4, 5, bidirectional=True):
        with pytest.raises(plexa.UnsupportedError):
            plexa.from_torch(peer)
