"""Installs and drives the sides of a comparison: tf.data, a PyTorch DataLoader and feedbench."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from product import PROGRAM

HERE = Path(__file__).resolve().parent
PACKAGES = {
    "tensorflow": ["tensorflow-cpu=2.19"],
    "pytorch": ["pytorch-cpu=2.10", "torchvision=*=cpu*", "pillow"],
}
TUNED_MALLOC = ("glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=4000000000"
                ":glibc.malloc.arena_max=1")

# Workload keys, which every side is given.
RECIPE = {"image_size": 224, "dtype": "float32", "distort_color": False, "batch_size": 256,
          "crop_area": [0.05, 1], "crop_aspect": [0.75, 1.33]}
# What makes feedbench work as torchvision does. The peers each know one way only.
AS_TORCHVISION = {"crop": "random-resized", "resize": "antialias", "dct": "accurate",
                  "normalize": "mean-deviation"}


def install(peer, folder):
    """The interpreter of the peer's environment in FOLDER, which is made unless it is there."""
    prefix = folder / peer
    finished = prefix / "installed-for-feedbench"
    if not finished.exists():
        if not shutil.which("micromamba"):
            sys.exit(f"installing {peer} needs micromamba on the PATH; or name a Python that has "
                     f"it with --{peer}")
        print(f"installing {peer} in {prefix}", flush=True)
        if subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
                           "--override-channels", "--channel", "conda-forge",
                           *PACKAGES[peer]]).returncode != 0:
            sys.exit(f"micromamba could not install {peer}; name a Python that has it with "
                     f"--{peer}")
        finished.touch()
    return prefix / "bin" / "python"


def flags_of(recipe):
    for key, value in recipe.items():
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value).lower()
        yield f"--{key.replace('_', '-')}={text}"


def summary_of(process):
    output, errors = process.communicate()
    if process.returncode in (-signal.SIGINT, 128 + signal.SIGINT) and not output:
        sys.exit("feedbench had not started when its peer was done; the host is too busy")
    if process.returncode not in (0, 128 + signal.SIGINT):
        sys.exit(f"feedbench failed:\n{errors.decode(errors='replace')}")
    return json.loads(output)["summary"]


class Sides:
    """Keeps one process for each peer and malloc, since importing a framework takes seconds."""

    def __init__(self, python_of, folder, seconds):
        self.python_of, self.folder, self.seconds = python_of, folder, seconds
        self.cpus = sorted(os.sched_getaffinity(0))
        self.servers = {}

    def start(self, peer, tuned):
        environment = {name: value for name, value in os.environ.items()
                       if name not in ("GLIBC_TUNABLES", "LD_PRELOAD")
                       and not name.startswith("MALLOC_")}
        environment |= {"NO_GCE_CHECK": "true", "CUDA_VISIBLE_DEVICES": "",
                        "TF_CPP_MIN_LOG_LEVEL": "2", "OMP_NUM_THREADS": "1"}
        if tuned:
            environment["GLIBC_TUNABLES"] = TUNED_MALLOC
        with open(self.folder / f"{peer}.log", "a") as log:
            return subprocess.Popen([self.python_of(peer), HERE / f"{peer}_loader.py"], text=True,
                                    stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log,
                                    env=environment)

    def ask(self, peer, do, tuned=False, **job):
        if (peer, tuned) not in self.servers:
            self.servers[peer, tuned] = self.start(peer, tuned)
        server = self.servers[peer, tuned]
        try:
            print(json.dumps({"do": do, "tuned": tuned, **job}), file=server.stdin, flush=True)
            answer = json.loads(server.stdout.readline())
        except (BrokenPipeError, json.JSONDecodeError):
            sys.exit(f"{self.python_of(peer)} could not run {peer}; see {self.folder / peer}.log")
        if "error" in answer:
            sys.exit(f"{peer} failed:\n{answer['error']}")
        if job.get("last"):
            self.servers.pop((peer, tuned)).communicate()
        return answer

    def close(self):
        for server in self.servers.values():
            server.communicate()

    def versions(self):
        return {peer: self.ask(peer, "versions") for peer in PACKAGES}

    def peer(self, peer, data, recipe, cores=1, tuned=False, **variant):
        # A tuned heap goes on growing, and faulting, until it holds every batch in flight.
        return self.ask(peer, "load", tuned, cpus=self.cpus[-cores:], seconds=self.seconds,
                        warm_up_turns=3 if tuned else 1, files=data.files, shards=data.shards,
                        **RECIPE | recipe, **variant)

    def start_feedbench(self, data, recipe, cores=1, nice=0):
        command = ["nice", "-n", nice, "taskset", "--cpu-list",
                   ",".join(map(str, self.cpus[-cores:])), PROGRAM, "run", *data.shards,
                   "--cache=warm", "--shuffle-buffer=0", f"--workers={cores}", "--json=-",
                   *flags_of(RECIPE | recipe)]
        return subprocess.Popen(map(str, command), stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def feedbench(self, data, recipe, cores=1):
        return summary_of(self.start_feedbench(data, recipe | {"duration": self.seconds}, cores))

    def together(self, peer, data, recipe, cores=1):
        """A stock loader's figures, with the summary of a feedbench that shared its cores.

        A shared host's speed wanders by more than the errors that are to be measured. Two programs
        that take turns every few milliseconds see the same speed.
        """
        self.ask(peer, "versions")  # waits for the import
        ours = self.start_feedbench(data, recipe | {"duration": "5m"}, cores, nice=3)
        try:
            theirs = self.peer(peer, data, recipe, cores)
        finally:
            ours.send_signal(signal.SIGINT)
        return theirs | {"feedbench": summary_of(ours)}
