"""A forked child works, or says why it cannot. It never hangs."""

import multiprocessing
import threading

import numpy as np
import pytest

import plexa

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def in_child(job):
    """What the job returns in a forked process, or the text of its exception."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run():
        try:
            sender.send(job())
        except Exception as error:
            sender.send(str(error))

    child = context.Process(target=run)
    child.start()
    try:
        assert receiver.poll(60), "the child hangs"
        return receiver.recv()
    finally:
        child.kill()
        child.join()


class Held:
    """Rows that keep their reader waiting, so that the fork falls within its call."""

    def __init__(self, rows):
        self.rows, self.entered, self.released = rows, threading.Event(), threading.Event()

    def wait(self, *_):
        self.entered.set()
        self.released.wait()

    def __array__(self, dtype=None, copy=None):
        self.wait()
        return self.rows

    def fork_within(self, call, job):
        thread = threading.Thread(target=call)
        thread.start()
        try:
            assert self.entered.wait(60)
            return in_child(job)
        finally:
            self.released.set()
            thread.join()


def test_a_fork_while_another_thread_predicts(blobs):
    x, y = blobs
    model, held = plexa.train(x, y, epochs=2), Held(x)
    expected = model.predict_proba(x, threads=2)
    found = held.fork_within(
        lambda: model.predict_proba(held, threads=2), lambda: model.predict_proba(x, threads=2)
    )
    np.testing.assert_array_equal(found, expected)


def test_a_fork_while_another_thread_trains(blobs):
    x, y = blobs
    model, held = plexa.Model(x, y), Held(x)
    said = held.fork_within(lambda: model.fit(x, y, epochs=2, callback=held.wait), model.copy)
    assert "forked while another thread was changing" in said
    assert model.progress.epoch == 2


def test_opencl_in_a_child_is_refused(blobs):
    x, y = blobs
    model = plexa.train(x, y, epochs=2)
    try:
        model.predict(x, device="opencl")
    except plexa.UnsupportedError as error:
        pytest.skip(str(error))
    for job in (
        lambda: model.predict(x, device="opencl"),
        lambda: plexa.train(x, y, epochs=1, device="opencl").kind,
    ):
        assert "was started before this process was forked" in in_child(job)
    # Training frees the parent's predictor on the device.
    assert in_child(lambda: model.fit(x, y, epochs=1).progress.epoch) > 2
