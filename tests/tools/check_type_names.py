"""check_type_names.py: no two files of bench/ give the same name to a type."""

import re
import sys
from collections import defaultdict
from pathlib import Path

# At the margin: the end of a body, or a whole typedef with its body on one line or of a function.
DEFINITION = re.compile(r"""^(?: \} \s (\w+) ;
                                | typedef [^;{]* \{ .* \} \s (\w+) ;
                                | typedef [^;{(]*? \(? \*? (\w+) \)? \( (?!\*)
                                | typedef \s (?!struct\s) [^;{(]*? (\w+) (?:\[.*\])? ;
                                | struct \s (\w+) \s \{ )""", re.MULTILINE | re.VERBOSE)
# Each of these fills in the same types of one template, for its own instruction set.
ONE_TEMPLATE = re.compile(r"kernels_\w+\.c$")


def faults(root):
    homes = defaultdict(set)
    for path in root.rglob("*.[ch]"):
        for names in DEFINITION.findall(path.read_text()):
            homes["".join(names)].add(ONE_TEMPLATE.sub("kernels_*.c", str(path)))
    return [f"the type {name} means several things: {', '.join(sorted(paths))}"
            for name, paths in sorted(homes.items()) if len(paths) > 1 and name[0].isupper()]


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path("bench"))) or 0)
