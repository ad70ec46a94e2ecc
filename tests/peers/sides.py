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
# Large blocks get huge pages, as they do on a host whose policy for them is `always`.
HUGE_PAGE_MALLOC = "glibc.malloc.hugetlb=1"

# The rest of the workload that feedbench's loaders in bench/python are given.
FIXED = {"until": "decode", "crop": "random-resized", "crop_coverage": 0.1, "flip": True,
         "mean": [0.485, 0.456, 0.406], "deviation": [0.229, 0.224, 0.225], "image_key": None}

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


def environment_with(malloc):
    """MALLOC holds glibc's tunables, and None is its default."""
    return {name: value for name, value in os.environ.items()
            if name not in ("GLIBC_TUNABLES", "LD_PRELOAD") and not name.startswith("MALLOC_")
            } | ({"GLIBC_TUNABLES": malloc} if malloc else {})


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

    def start(self, peer, malloc):
        environment = environment_with(malloc) | {
            "NO_GCE_CHECK": "true", "CUDA_VISIBLE_DEVICES": "", "TF_CPP_MIN_LOG_LEVEL": "2",
            "OMP_NUM_THREADS": "1", "PYTHONPATH": str(HERE.parents[1] / "bench" / "python")}
        with open(self.folder / f"{peer}.log", "a") as log:
            return subprocess.Popen([self.python_of(peer), HERE / f"{peer}_side.py"], text=True,
                                    stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log,
                                    env=environment)

    def ask(self, peer, do, malloc=None, **job):
        if (peer, malloc) not in self.servers:
            self.servers[peer, malloc] = self.start(peer, malloc)
        server = self.servers[peer, malloc]
        try:
            print(json.dumps({"do": do, **job}), file=server.stdin, flush=True)
            answer = json.loads(server.stdout.readline())
        except (BrokenPipeError, json.JSONDecodeError):
            sys.exit(f"{self.python_of(peer)} could not run {peer}; see {self.folder / peer}.log")
        if "error" in answer:
            sys.exit(f"{peer} failed:\n{answer['error']}")
        if job.get("last"):
            self.servers.pop((peer, malloc)).communicate()
        return answer

    def close(self):
        for server in self.servers.values():
            server.communicate()

    def versions(self):
        return {peer: self.ask(peer, "versions") for peer in PACKAGES}

    def peer(self, peer, data, recipe, cores=1, tuned=False, malloc=None, **variant):
        # A tuned heap goes on growing, and faulting, until it holds every batch in flight.
        return self.ask(peer, "load", TUNED_MALLOC if tuned else malloc, tuned=tuned,
                        cpus=self.cpus[-cores:], seconds=self.seconds,
                        warm_up_turns=3 if tuned else 1, files=data.files, shards=data.shards,
                        **RECIPE | recipe | FIXED, **variant)

    def start_feedbench(self, data, recipe, cores=1, nice=0, malloc=None):
        command = ["nice", "-n", nice, "taskset", "--cpu-list",
                   ",".join(map(str, self.cpus[-cores:])), PROGRAM, "run", *data.shards,
                   "--cache=warm", "--shuffle-buffer=0", f"--workers={cores}", "--json=-",
                   *flags_of(RECIPE | recipe)]
        return subprocess.Popen(map(str, command), stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                env=environment_with(malloc))

    def feedbench(self, data, recipe, cores=1):
        return summary_of(self.start_feedbench(data, recipe | {"duration": self.seconds}, cores))

    def together(self, peer, data, recipe, cores=1, malloc=None):
        """A stock loader's figures, with the summary of a feedbench that shared its cores.

        A shared host's speed wanders by more than the errors that are to be measured. Two programs
        that take turns every few milliseconds see the same speed.
        """
        self.ask(peer, "versions", malloc)  # waits for the import
        ours = self.start_feedbench(data, recipe | {"duration": "5m"}, cores, 3, malloc)
        try:
            theirs = self.peer(peer, data, recipe, cores, malloc=malloc)
        finally:
            ours.send_signal(signal.SIGINT)
        return theirs | {"feedbench": summary_of(ours)}

    def in_turn(self, peer, data, recipe):
        """The same with each alone on its core, as a user would run them."""
        return self.peer(peer, data, recipe) | {"feedbench": self.feedbench(data, recipe)}
