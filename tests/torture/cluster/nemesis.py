"""Strikes the cluster in episodes of up to three faults that overlap."""

import time
from random import Random

from torture.cluster.faults import A_DISK, MISSED, WEIGHTS


def finish(fault):
    """Returns what its generator returns."""
    try:
        next(fault)
    except StopIteration as end:
        return end.value
    raise AssertionError("a fault yields only twice")


class Nemesis:
    def __init__(self, trial, cluster):
        self.trial = trial
        self.cluster = cluster
        self.random = Random(trial.seed)
        self.deck = []
        self.struck = 0  # Only those that are over, and have not missed.

    def next_kind(self):
        """Deals from a deck, so that every kind comes up early: first one of each, and then by weight."""
        if not self.deck:
            self.deck = [
                kind for kind, weight in WEIGHTS.items() for _ in range(weight if self.struck else 1)
            ]
            self.random.shuffle(self.deck)
        return self.deck[-1]

    def run_episode(self, clients):
        random, note = self.random, self.cluster.processes.note
        lasting, taken = [], set()
        for _ in range(random.choice([1, 2, 2, 3])):
            fault = self.next_kind()(self.cluster, clients, random)
            kind, details, needs = next(fault)
            if needs & taken or (lasting and not self.trial.goes_on(self.struck + len(lasting))):
                break
            self.deck.pop()
            taken |= needs
            clients.hurry()
            time.sleep(random.uniform(0.02, 0.08))
            note(f"{kind}: {details}")
            next(fault)
            lasting.append((fault, kind, details))
            # Some end before anybody has noticed, some while the cluster reacts, and some after.
            time.sleep(random.choice([random.uniform(0, 0.3), random.uniform(0.8, 2.2)]))

        random.shuffle(lasting)
        for fault, kind, details in lasting:
            note(f"end of {kind}: {details}")
            if finish(fault) == MISSED:
                self.trial.tried["faults that missed, and are not counted"] += 1
            else:
                self.struck += 1
                self.trial.tried.update(["faults", f"faults: {kind}"])
            time.sleep(random.uniform(0, 0.4))

        # Otherwise the next episode hits a cluster that is still recovering.
        waits_for_clients = random.random() < 0.6
        if A_DISK in taken:
            self.cluster.await_whole_disks()
        if waits_for_clients:
            self.cluster.ensemble.restart_if_hung()
            clients.await_progress()
        self.cluster.processes.expect_none_has_died()
        clients.restart_consumers()
