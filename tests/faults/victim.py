"""The real command in a process of its own, with something arranged to go wrong in it."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

from doorstep.net import turns
from doorstep.store import engines
from tests.support.waiting import PATIENCE_SECONDS

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.faults.warm"])


@dataclass(frozen=True)
class Kill:
    """`kill -9`, some CPU time after a function is first called. CPU time is the same on a busy machine."""

    function: str
    after_seconds: float
    kind: str | None = None  # for `work.claim`: only a claim of this kind counts

    def __call__(self):
        path, _, name = self.function.rpartition(".")
        module = import_module(path)
        real = getattr(module, name)

        def burn(until):
            while time.process_time() < until and threading.main_thread().is_alive():
                time.sleep(0.001)
            os.kill(os.getpid(), signal.SIGKILL)  # at the latest as it ends, on a fast machine

        def lighting_the_fuse(*args, **options):
            if self.kind is None or self.kind == args[1]:
                setattr(module, name, real)
                threading.Thread(
                    target=burn, args=[time.process_time() + self.after_seconds], daemon=False
                ).start()
            return real(*args, **options)

        setattr(module, name, lighting_the_fuse)


@dataclass(frozen=True)
class FullDisk:
    room: int  # no file grows past this many bytes

    def __call__(self):
        resource.setrlimit(resource.RLIMIT_FSIZE, (self.room, resource.RLIM_INFINITY))


@dataclass(frozen=True)
class Patience:
    seconds: float  # with a locked database

    def __call__(self):
        engines.QUIET_SECONDS, engines.PATIENCE_SECONDS = 0.2, self.seconds
        engines.PARTING_SECONDS = 0.2


class Running(NamedTuple):
    process: multiprocessing.Process
    output: object  # standard output and error together

    def wait_for(self, words):
        assert any(words in line for line in self.output), f"it never said {words!r}"

    def finish(self):
        """Its exit status, and the rest of what it said."""
        said = self.output.read()
        self.process.join()
        return self.process.exitcode, said


class Victim:
    def __init__(self, environment):
        self.environment = environment | {"DOORSTEP_NETWORK__DELAY": "0"}

    @contextmanager
    def start(self, *words, fault=None):
        heard, said = _FORKS.Pipe(duplex=False)
        process = _FORKS.Process(target=_main, args=(list(map(str, words)), self.environment, said, fault))
        process.start()
        said.close()
        with heard, open(heard.fileno(), encoding="utf-8", closefd=False) as output:
            try:
                yield Running(process, output)
            finally:
                process.kill()
                process.join()

    def __call__(self, *words, fault=None, status=0):
        with self.start(*words, fault=fault) as running:
            ended, said = running.finish()
        assert ended == status, said
        assert "Traceback" not in said and "Unexpected" not in said, said
        return said


def _main(words, environment, said, fault):
    from doorstep.cli.app import main

    for stream in (1, 2):
        os.dup2(said.fileno(), stream)
    sys.stdout, sys.stderr = (os.fdopen(stream, "w", buffering=1, closefd=False) for stream in (1, 2))
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["doorstep", *words]
    signal.alarm(PATIENCE_SECONDS)  # so that a hang fails the test
    turns.LEASE_SECONDS = 1.0  # how long a fault keeps a host from its next request
    if fault:
        fault()
    main()
