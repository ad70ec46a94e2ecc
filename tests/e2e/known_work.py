"""What known_loaders.py imports from beside itself."""

import time


def burn(milliseconds):
    end = time.thread_time() + milliseconds / 1e3
    while time.thread_time() < end:
        sum(range(200))


def batch_make(files, cpu_ms):
    sizes = []
    for path in files:
        with open(path, "rb", buffering=0) as file:
            sizes.append(len(file.read()))
        burn(cpu_ms)
    return sizes
