#!/usr/bin/env python3
"""policy.py FILE...: prints a Content-Security-Policy that allows these scripts and styles only."""

import base64
import hashlib
import sys
from pathlib import Path


def hashes(suffix: str) -> str:
    digests = (hashlib.sha256(path.read_bytes()).digest()
               for path in map(Path, sys.argv[1:]) if path.suffix == suffix)
    return " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)


print("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
      f"script-src {hashes('.js')}; style-src {hashes('.css')}", end="")
