"""Runs a loader for feedbench, which has this file compiled in. It needs Python 3.8 and no package.

The first process is a keeper. It forks the loader's main process, adopts whatever that leaves
behind, and kills them all once LIFELINE closes, however feedbench ended.

On CHANNEL, feedbench sends single bytes: EPOCH allows one pass over the loader, and CREDIT one more
batch. It is answered in lines:

    ready IMPORT_SECONDS SETUP_SECONDS PYTHON FRAMEWORK KEYWORD,...
    batch SAMPLES MONOTONIC_NS BYTES     (the last only for an epoch's first)
    end
    error STATUS MESSAGE
    exit WAIT_STATUS        (from the keeper)
"""

from __future__ import annotations

import ast
import ctypes
import faulthandler
import importlib.machinery
import importlib.util
import inspect
import os
import select
import signal
import sys
import time
import traceback
import types
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Callable, Iterable, NoReturn

CHANNEL, LIFELINE, FILES = 4, 5, 6
EPOCH, CREDIT = b"e", b"c"
FAILED, MISUSED = 1, 2
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
GRACE_SECONDS, PATIENCE_SECONDS = 0.3, 2.0


class Misuse(Exception):
    """A mistake in the command, with its remedy."""


def say(*words: object) -> None:
    line = " ".join(map(str, words)).replace("\n", " ")[:1000]
    os.write(CHANNEL, line.encode(errors="replace") + b"\n")


def module_load(job: dict[str, Any]) -> types.ModuleType:
    """As `import` would from beside the file, so that spawned workers find the same module."""
    if job["source"]:
        module = sys.modules[job["file"]] = types.ModuleType(job["file"])
        exec(compile(job["source"], job["file"] + ".py", "exec"), vars(module))
        return module
    path = os.path.abspath(job["file"])
    name = os.path.splitext(os.path.basename(path))[0]
    sys.path.insert(0, os.path.dirname(path))
    sys.argv = [path]
    source = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=source)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    source.exec_module(module)
    return module


def function_find(module: types.ModuleType, job: dict[str, Any]) -> Callable[..., Any]:
    function: Callable[..., Any] | None = getattr(module, job["function"], None)
    if function is not None and callable(function):
        return function
    names = [name for name, value in vars(module).items()
             if inspect.isfunction(value) and value.__module__ == module.__name__]
    raise Misuse(f"{job['file']} has no function {job['function']}; " + (
        f"it has {', '.join(names)}" if names else "define one that returns the loader"))


def value_of(text: str) -> object:
    """A number, a truth value or another literal where the text is one; otherwise the text."""
    try:
        return ast.literal_eval(text.capitalize() if text in ("true", "false") else text)
    except (ValueError, SyntaxError):
        return text


def keywords_choose(function: Callable[..., Any], job: dict[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    named = {name: each for name, each in parameters.items()
             if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}
    takes_all = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    with open(FILES, "rb") as listing:
        paths, _, files = listing.read().partition(b"\0\0")
    offered = dict(job["keywords"], paths=[os.fsdecode(path) for path in paths.split(b"\0")])
    chosen = {name: value for name, value in offered.items() if takes_all or name in named}
    if "files" in named:
        rows = (os.fsdecode(row).partition(" ") for row in files.split(b"\0")[:-1])
        chosen["files"] = [(path, int(label)) for label, _, path in rows]
    if "workload" in named:
        chosen["workload"] = job["workload"]
    for name, text in job["set"].items():
        if not takes_all and name not in named:
            raise Misuse(f"--set {name}: {job['function']} has no such parameter; it has "
                         f"{', '.join(named) or 'none'}")
        chosen[name] = value_of(text)
    for name, each in named.items():
        if name not in chosen and each.default is each.empty:
            raise Misuse(f"{job['function']} needs {name}: give --set {name}=VALUE, or use one of "
                         f"the names that feedbench fills in: {', '.join(offered)}")
    return chosen


def rows_of(batch: Any) -> int | None:
    """Of the first array or tensor."""
    if isinstance(batch, (tuple, list, Mapping)):
        parts = batch.values() if isinstance(batch, Mapping) else batch
        found = (rows_of(part) for part in parts if not isinstance(part, (bytes, str, int, float)))
        return next((rows for rows in found if rows is not None), None)
    shape: Any = getattr(batch, "shape", ())
    return int(shape[0]) if len(shape) > 0 else None


def samples_of(batch: Any) -> int:
    rows = rows_of(batch)
    if rows is None and not hasattr(batch, "__len__"):
        raise Misuse(f"a batch is of type {type(batch).__name__}, which holds no array and has no "
                     "length; yield arrays, tensors or lists of samples")
    return len(batch) if rows is None else rows


def bytes_of(batch: Any) -> int:
    if isinstance(batch, (tuple, list, Mapping)):
        return sum(map(bytes_of, batch.values() if isinstance(batch, Mapping) else batch))
    if hasattr(batch, "element_size"):  # PyTorch has had `nbytes` only since 2.1
        return int(batch.element_size() * batch.numel())
    return int(getattr(batch, "nbytes", 0))


def framework_of(loader: object) -> str:
    homes = {each.__module__.partition(".")[0] for each in type(loader).__mro__}
    if "tensorflow" in homes:
        return "tensorflow"
    return "pytorch" if homes & {"torch", "torchdata", "webdataset"} else "-"


class Allowance:
    """What feedbench has allowed so far."""

    def __init__(self, credits: int) -> None:
        self.counts = {EPOCH: 0, CREDIT: credits - 1}

    def take(self, kind: bytes) -> None:
        while self.counts[kind] == 0:
            received = os.read(CHANNEL, 4096)
            if not received:
                os._exit(0)
            for each in self.counts:
                self.counts[each] += received.count(each)
        self.counts[kind] -= 1


def epochs_serve(loader: Iterable[Any], make: Callable[[], Any], credits: int) -> NoReturn:
    """With CREDITS, it works ahead of the accelerators by that many batches, as a training loop
    does while a GPU computes."""
    allowance = Allowance(credits)
    epoch = 0
    while True:
        allowance.take(EPOCH)
        if epoch > 0 and hasattr(loader, "__next__"):  # a generator serves only once
            loader = make()
        with suppress(AttributeError):
            loader.sampler.set_epoch(epoch)  # type: ignore[attr-defined]
        for number, batch in enumerate(loader):
            say("batch", samples_of(batch), time.monotonic_ns(), 0 if number else bytes_of(batch))
            if credits:
                allowance.take(CREDIT)
        say("end")
        epoch += 1


def loader_serve(job: dict[str, Any]) -> NoReturn:
    start = time.monotonic()
    function = function_find(module_load(job), job)
    imported = time.monotonic()
    keywords = keywords_choose(function, job)
    loader = function(**keywords)
    if not hasattr(loader, "__iter__") and not hasattr(loader, "__getitem__"):
        raise Misuse(f"{job['function']} returned {type(loader).__name__}; it must return an "
                     "iterable of batches")
    say("ready", imported - start, time.monotonic() - imported, sys.version.split()[0],
        framework_of(loader), ",".join(["", *keywords, ""]))
    epochs_serve(loader, lambda: function(**keywords), job["credits"])


def failure_tell(failure: BaseException, job: dict[str, Any]) -> None:
    if isinstance(failure, Misuse) or (job["source"] and type(failure) is NotImplementedError):
        say("error", MISUSED, failure)
        return
    missing = failure.name if isinstance(failure, ModuleNotFoundError) else None
    if not (missing and job["source"]):
        frames = failure.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        traceback.print_exception(type(failure), failure, frames)
    if missing:
        say("error", MISUSED, f"{sys.executable} cannot import {missing}; install it there, or "
            "name the Python of your training job with --python")
    else:
        cause = str(failure).strip().rpartition("\n")[2]
        say("error", FAILED, f"the loader raised {type(failure).__name__}: {cause}")


def main_process(job: dict[str, Any]) -> NoReturn:
    os.close(LIFELINE)
    os.set_inheritable(CHANNEL, False)
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    faulthandler.enable()
    faulthandler.register(signal.SIGURG)  # feedbench asks where a hung loader is
    # Workers are always ended from outside, which their tracker would remark on.
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, [
        os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"]))
    own = os.getpid()
    try:
        loader_serve(job)
    except BaseException as failure:
        if os.getpid() == own:
            with suppress(OSError):
                failure_tell(failure, job)
    os._exit(FAILED)


def children_reap(main: int) -> bool:
    """Whether any are left."""
    try:
        while True:
            child, status = os.waitpid(-1, os.WNOHANG)
            if child == 0:
                return True
            if child == main:
                with suppress(OSError):
                    say("exit", status)
    except ChildProcessError:
        return False


def children_end(main: int) -> None:
    """Orphans become our own children. They get a moment to remove their shared memory."""
    start = time.monotonic()
    while children_reap(main) and time.monotonic() < start + PATIENCE_SECONDS:
        gentle = time.monotonic() < start + GRACE_SECONDS
        with open(f"/proc/self/task/{os.getpid()}/children") as children:
            for child in map(int, children.read().split()):
                os.kill(child, signal.SIGTERM if gentle and child != main else signal.SIGKILL)
        time.sleep(0.005)


def keep(job: dict[str, Any]) -> NoReturn:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    main = os.fork()
    if main == 0:
        main_process(job)
    os.close(FILES)
    # A scheduler signals every process of a job; feedbench's own end is the only one that counts.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    woken, waker = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(waker)
    children_reap(main)
    while LIFELINE not in select.select([LIFELINE, woken], [], [])[0]:
        os.read(woken, 4096)
        children_reap(main)
    children_end(main)
    os._exit(0)
