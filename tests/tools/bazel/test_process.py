"""Ending a program together with its children."""

import os
import threading

from kubewright.bazel.process import Ending, run_process


def test_both_streams_are_appended_to_the_log(tmp_path):
    log = tmp_path / "log"
    log.write_text("before\n")

    ending = run_process(["sh", "-c", "echo out; echo error >&2; exit 3"], str(tmp_path), log=str(log))

    assert (ending, log.read_text()) == (Ending(3), "before\nout\nerror\n")


def test_cancelling_ends_a_program_and_a_child_that_both_ignore_sigterm(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    cancel = threading.Event()

    def cancel_and_wait_for_every_writer_to_end():
        with open(tmp_path / "pipe") as pipe:
            cancel.set()
            pipe.read()

    reader = threading.Thread(target=cancel_and_wait_for_every_writer_to_end, daemon=True)
    reader.start()

    ending = run_process(["sh", "-c", "trap '' TERM; sleep 600 > pipe & wait"], str(tmp_path), cancel=cancel, grace=0.1)

    reader.join(60)
    assert ending.cancelled
    assert not reader.is_alive()
