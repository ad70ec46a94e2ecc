"""check_layers.py FILE...: includes run one way, each library stays in its folder of bench/, and
the storage under test is touched only through the store."""

import re
import sys
from pathlib import Path

# From the top down. A folder includes only itself and folders on later lines.
LAYERS = """
cli
study verify report
job
cluster advice
pipeline python checkpoint synth trace
meter
measure
cache
dataset
store
model
format image host
json console
base
"""
DEPTH = {folder: depth for depth, line in enumerate(LAYERS.splitlines()) for folder in line.split()}

LIBRARY_HEADERS = {
    "store": r"(lmdb|expat)\.h|(curl|openssl)/.*|liburing(\.h|/.*)",
    "image": r"(jpeglib|jerror|jconfig|jmorecfg|turbojpeg|webp/.*|(libpng\d*/)?png)\.h",
    "host": r"hwloc(\.h|/.*)",
    "json": r"(cjson/)?cJSON.*\.h",
    "format": r"(zlib|lzma|bzlib|snappy-c|zstd.*|lz4)\.h|isa-l(\.h|/.*)",
    "cluster": r"mpi\.h",
}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])(.+?)[>"]')


# Where the storage under test is touched. Every file call there must be the store's.
STORE_USERS = ("dataset/", "cache/", "synth/", "verify/", "pipeline/", "meter/", "checkpoint/",
               "study/qualify/")
FILE_CALL = re.compile(
    r"(?<![\w.>])(f?open|openat|creat|close|p?read|p?write|f(data)?sync|sync_file_range|fcntl|flock"
    r"|[lf]?stat(at|x|fs|vfs)?|f?access(at)?|(fd)?opendir|scandir|glob|nftw|rename(at2?)?|remove"
    r"|(un|sym)?link(at)?|mkdir(at)?|rmdir|mk[do]?s?temp|posix_fadvise|(posix_)?fallocate"
    r"|f?truncate|file_(read|replace|write_all)|folder_create|json_(load|save))\(")
NOT_STORAGE = {"cache/flush.c"}  # it opens the terminal
COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|"(\\.|[^"\\\n])*"', re.DOTALL)


def call_faults(path):
    name = "/".join(path.parts[1:])
    if not name.startswith(STORE_USERS) or name in NOT_STORAGE:
        return
    code = COMMENT_OR_STRING.sub(lambda found: "\n" * found[0].count("\n"), path.read_text())
    for number, line in enumerate(code.splitlines(), 1):
        if call := FILE_CALL.search(line):
            yield f"{path}:{number}: {call[1]} would go unwatched; use store/store.h"


def include_fault(folder, header, quoted):
    for home, pattern in LIBRARY_HEADERS.items():
        if home != folder and re.fullmatch(pattern, header):
            return f"only bench/{home} may include {header}"
    target = header.split("/")[0]
    if target == "..":
        return f"name {header} from bench/, not through '..'"
    if quoted and target != folder and DEPTH.get(target, len(LAYERS)) <= DEPTH[folder]:
        return f"{folder} may not include {header}: {target} is not on a lower layer"
    return None


def file_faults(path):
    folder = path.parts[1]
    if folder not in DEPTH:
        yield f"{path}: bench/{folder} has no layer in {Path(__file__).name}"
        return
    yield from call_faults(path)
    for number, line in enumerate(path.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        fault = include and include_fault(folder, include[2], include[1] == '"')
        if fault:
            yield f"{path}:{number}: {fault}"


if __name__ == "__main__":
    paths = [path for path in map(Path, sys.argv[1:]) if path.parts[0] == "bench"]
    sys.exit("\n".join(fault for path in paths for fault in file_faults(path)) or 0)
