"""Checks that each layer of libklog includes only itself and the layers below it.

`api` stands on `client` and below, and nothing stands on it. Its installed headers include only each
other and the standard library.

Usage: check_layers.py FILE...   (paths from the repository's root)
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = ["base", "format", "storage", "group", "protocol", "net", "client", "cluster", "broker"]
PROJECT_INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|<((?:klog|libklog|tools|tests)/[^>]+)>)')
INSTALLED_HEADERS = Path("libklog/api/include")
FOREIGN_INCLUDE = re.compile(r'\s*#\s*include\s*+(?!"klog/\w+\.h"|<\w+>)(\S+)')


def layer_of(path: Path) -> str | None:
    match path.parts:
        case ("klog", _):
            return "api"
        case ("libklog", layer, _, *_) if layer in [*LAYERS, "api"] and ".." not in path.parts:
            return layer
    return None


def violations(source: Path) -> Iterator[str]:
    layer = layer_of(source)
    if layer is None:
        yield f"{source}: is in none of the layers ({', '.join(LAYERS)})"
        return
    allowed = [*LAYERS[: LAYERS.index("cluster" if layer == "api" else layer)], layer]
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), start=1):
        if source.is_relative_to(INSTALLED_HEADERS) and (foreign := FOREIGN_INCLUDE.match(line)):
            yield f"{source}:{number}: includes {foreign[1]}, but may use only klog/ and the standard library"
        elif include := PROJECT_INCLUDE.match(line):
            header = Path(include[1] or include[2])
            if layer_of(header) not in allowed:
                yield f"{source}:{number}: includes {header}, but may use only: {', '.join(allowed)}"


def main() -> int:
    sources = [Path(name) for name in sys.argv[1:] if name.startswith("libklog/")]
    found = [violation for source in sources for violation in violations(source)]
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
