import os
import subprocess
import sys

import pytest

PROGRAM = """
import atexit, gc
from calipers.errors import InputError
from calipers.process import run_process

def run():
    atexit.register(print, "handled", end="")
    print("collects" if gc.isenabled() else "hoards", end=" ")
    {ending}

run_process("json", run)
"""


@pytest.mark.parametrize(
    ("ending", "status", "complaint"),
    [
        ("pass", 0, []),
        ("return 3", 3, []),
        ("raise InputError('x.png: is empty')", 1, ["error: x.png: is empty"]),
        ("raise KeyError('fault')", 1, ["KeyError: 'fault'"]),
    ],
)
def test_a_quick_exit_keeps_the_status_the_output_and_the_exit_handlers(ending, status, complaint, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    done = subprocess.run([sys.executable, "-c", PROGRAM.format(ending=ending)], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.splitlines()[-1:]) == (status, "collects handled", complaint)


@pytest.mark.parametrize("ending", ["print(flush=True)", "pass"])
def test_a_closed_output_ends_in_one_message_that_says_so(ending, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        command = [sys.executable, "-c", PROGRAM.format(ending=ending)]
        done = subprocess.run(command, stdout=closed, stderr=subprocess.PIPE, text=True)
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1 and "the output was closed early" in message


@pytest.mark.parametrize(
    ("entry", "words", "given", "seen"),
    [
        ("cli.main:command", "predict nuclei a.png --out out", {}, "PASSIVE"),
        ("cli.main:command", "predict nuclei a.png --out out", {"OMP_WAIT_POLICY": "ACTIVE"}, "ACTIVE"),
        ("stages.__main__:main", "measure cells", {}, "PASSIVE"),
        ("stages.__main__:main", "train cells centres", {}, "None"),
    ],
)
def test_idle_threads_sleep_except_in_training_or_as_the_user_says(entry, words, given, seen, monkeypatch):
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    module, function = entry.split(":")
    program = f"""
import os, sys, calipers.{module} as module
module.run_process = lambda *_: print(os.environ.get("OMP_WAIT_POLICY"), "torch" in sys.modules)
module.{function}()
"""
    output = subprocess.check_output([sys.executable, "-c", program, *words.split()], env=os.environ | given, text=True)
    assert output.split() == [seen, "False"]
