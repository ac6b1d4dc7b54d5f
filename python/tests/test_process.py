"""Living in a long Python process: changed files, threads, forks and Ctrl-C."""

import multiprocessing
import os
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import wavelens


def cycles(capture):
    return capture.summary().kernels[0].trace.cycles


def test_changed_files_give_a_new_answer_and_leave_the_old_one(demo, trace, tmp_path):
    capture = wavelens.open(shutil.copytree(trace, tmp_path / "profile"))
    before, text = capture.summary(), str(capture.summary())
    shutil.copytree(demo / "simulated-edit", tmp_path / "profile", dirs_exist_ok=True)
    assert cycles(capture) == cycles(wavelens.open(demo / "simulated-edit"))
    assert before.kernels[0].trace.cycles == cycles(wavelens.open(trace)) > cycles(capture)
    assert str(before) == text


def test_a_relative_path_outlasts_a_change_of_folder(trace, tmp_path, monkeypatch):
    monkeypatch.chdir(trace.parent)
    capture = wavelens.open(trace.name)
    before = cycles(capture)
    monkeypatch.chdir(tmp_path)
    assert cycles(capture) == before


def test_threads_and_forks_get_the_same_answer(trace):
    capture = wavelens.open(trace, threads=1)
    wavelens.clear_cache()
    with ThreadPoolExecutor(4) as pool:
        (answer,) = set(pool.map(cycles, [capture] * 8))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(cycles, [capture] * 2) == [answer] * 2


def test_ctrl_c_stops_a_call_that_would_never_end(trace, tmp_path):
    """The writer is a Python thread, so this also hangs unless the call releases the GIL."""
    # A job in the background of a script inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.mkfifo(tmp_path / "pipe")

    def write_for_ever():
        with open(tmp_path / "pipe", "wb", buffering=0) as pipe, pytest.raises(BrokenPipeError):
            pipe.write(b" " * (1 << 20))
            os.kill(os.getpid(), signal.SIGINT)
            while True:
                pipe.write(b" ")

    writer = threading.Thread(target=write_for_ever)
    writer.start()
    with pytest.raises(KeyboardInterrupt):
        wavelens.open(tmp_path / "pipe")
    writer.join()
    assert cycles(wavelens.open(trace)) > 0
