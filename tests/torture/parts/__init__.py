"""Each module here is a part of scripts/torture. Its docstring is its line in --help, and it defines:

UNIT        what its count counts
SHORT       its count in the short pass, or 0 to stay out of that
SHARE       its weight in --minutes, or 0 if it takes a fixed time, which comes on top
run(trial)  which returns if all was well, and raises Skip or Failure otherwise
"""

import importlib
import pkgutil


def load_parts():
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return {name: importlib.import_module(f"{__name__}.{name}") for name in names}
