"""Endless streams of records that all differ, for one producer each."""

import itertools
from random import Random

from torture.history import Record


def events(producer, seed):
    random = Random(f"{seed} {producer}")
    for number in itertools.count():
        padding = random.randbytes(random.choice([0, 10, 10, 50, 50, 50, 400])).hex()
        yield Record(f"{producer}.{number}", f"{number}.{padding}")


def updates(producer, seed):
    """Keys are set a few times, and then deleted or left for good, so nothing hides one that comes back."""
    random = Random(f"{seed} {producer}")
    live = []
    for number in itertools.count():
        value = f"{number}.{random.randbytes(20).hex()}"
        dice = random.random()
        if len(live) < 40 or dice < 0.3:
            live.append(f"{producer}.{number}")
            yield Record(live[-1], value)
        elif dice < 0.7:
            yield Record(random.choice(live), value)
        else:
            yield Record(live.pop(random.randrange(len(live))), None if dice < 0.95 else value)
