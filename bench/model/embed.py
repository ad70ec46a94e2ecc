#!/usr/bin/env python3
"""embed.py SYMBOL OUT.c FILE...: writes files as C source, as embedded.h describes."""

import sys
from pathlib import Path


def literal(data: bytes) -> str:
    lines = data.splitlines(keepends=True) or [b""]
    return "\n".join('"' + "".join(f"\\{byte:03o}" for byte in line) + '"' for line in lines)


def main(symbol: str, output: str, *paths: str) -> None:
    source = ['#include "model/embedded.h"', f"const EmbeddedFile {symbol}[] = {{"]
    for path in map(Path, paths):
        data = path.read_bytes()
        source.append(f"{{{literal(path.stem.encode())},\n{literal(data)},\n{len(data)}}},")
    Path(output).write_text("\n".join([*source, "{0}};\n"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
