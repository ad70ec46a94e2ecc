"""check_layers.py FILE...: includes run one way, and each library stays in its folder of bench/."""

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
    "store": r"lmdb\.h|liburing(\.h|/.*)",
    "image": r"(jpeglib|jerror|jconfig|jmorecfg|turbojpeg|webp/.*|(libpng\d*/)?png)\.h",
    "host": r"hwloc(\.h|/.*)",
    "json": r"(cjson/)?cJSON.*\.h",
    "format": r"(zlib|lzma|bzlib|snappy-c|zstd.*|lz4)\.h|isa-l(\.h|/.*)",
    "cluster": r"mpi\.h",
}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])(.+?)[>"]')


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
    for number, line in enumerate(path.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        fault = include and include_fault(folder, include[2], include[1] == '"')
        if fault:
            yield f"{path}:{number}: {fault}"


if __name__ == "__main__":
    paths = [path for path in map(Path, sys.argv[1:]) if path.parts[0] == "bench"]
    sys.exit("\n".join(fault for path in paths for fault in file_faults(path)) or 0)
