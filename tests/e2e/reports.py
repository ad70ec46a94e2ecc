"""Results for the tests of `report`, and ways to spoil them."""

import json

from product import DATA, feedbench

KINDS = ("run", "sweep", "qualify", "compare", "signoff")
HOSTILE = ("=1+1</script><script>document.title='hacked'</script><!--<img src=x onerror=alert(1)>"
           "\"'&amp;|`*_[a](http://b.example)\\\n# c\x1b[31m")


def stored(kind):
    """A result of an early feedbench, which every later one must still draw."""
    return json.loads((DATA / "results" / f"{kind}.json").read_text())


def report(folder, *inputs, name="report.html"):
    """Reports on documents, which are saved first, and paths. Returns the output's path."""
    paths = list(inputs)
    for place, document in enumerate(inputs):
        if isinstance(document, dict):
            paths[place] = folder / f"{place + 1}.json"
            paths[place].write_text(json.dumps(document))
    feedbench("report", *paths, "-o", folder / name)
    return folder / name


def rewritten(document, change):
    """A copy in which change(value) has replaced each member, the innermost first."""
    def walk(value):
        if isinstance(value, dict):
            return {key: change(walk(member)) for key, member in value.items()}
        return [change(walk(item)) for item in value] if isinstance(value, list) else value
    return {**walk(document), "schema": 1, "kind": document["kind"]}


def hostile(document):
    return rewritten(document, lambda value: HOSTILE if isinstance(value, str) else value)


def with_hosts(run, speeds):
    """A run as if on one host for each speed, in bytes a second."""
    summary = {**run["summary"], "cache_hit_ratio": 0}
    hosts = [{**run["hosts"][0], "name": f"node{rank}", "summary": summary,
              "ranks": [{"rank": rank, "bytes": 1e9, "seconds": 1e9 / speed,
                         "bytes_per_second": speed}]}
             for rank, speed in enumerate(speeds)]
    return {**run, "hosts": hosts}


def day_long(run):
    """A run with every list as long as docs/reference/results.md allows."""
    def stretch(values, count):
        return values and [values[i % len(values)] for i in range(count)]

    timeline = {name: stretch(values, 600) for name, values in run["timeline"].items()}
    timeline["seconds"] = [144 * (i + 1) for i in range(600)]
    shards = [i * 397 % 1024 for i in range(3072)]
    access = {"visits": 512000, "shard": shards, "epoch": [1 + i // 7 for i in range(3072)],
              "name": [f"imagenet-train-{shard:05}-of-01024.tfrecord" for shard in shards],
              "progress_seconds": [[28.1234 * i + 0.4321 * step for i in range(3072)]
                                   for step in range(5)]}
    epochs = [{**epoch, "epoch": i + 1, "start_seconds": 172.8 * i}
              for i, epoch in enumerate(stretch(run["epochs"], 500))]
    return {**run, "timeline": timeline, "access": access, "epochs": epochs}


def at_speed(run, factor, started=None):
    """A run as if it had been repeated, with little noise, at `factor` times its rate."""
    rate = run["summary"]["images_per_second"] * factor
    summaries = [{**run["summary"], "images_per_second": rate * noise}
                 for noise in (0.995, 1, 1.005, 1, 1)]
    repeats = {"count": 5, "summaries": summaries,
               "images_per_second": {"mean": rate, "low": rate * 0.99, "high": rate * 1.01}}
    return {**run, "summary": summaries[1], "repeats": repeats,
            "started": started or run["started"]}


def with_setting(document, **settings):
    return {**document, "workload": {**document["workload"], **settings}}


def months(folder, *factors):
    """A folder with a run for each month, whose names are not in the order of their dates."""
    folder.mkdir()
    for month, factor in enumerate(factors, 1):
        run = at_speed(stored("run"), factor, f"2026-{month:02}-05T08:00:00Z")
        (folder / f"run-{20 - month}.json").write_text(json.dumps(run))
    return folder
