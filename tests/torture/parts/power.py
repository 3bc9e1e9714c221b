"""The tools and a lone server on an ext4 image that loses power, or fills up."""

import itertools
import shutil
from random import Random

from torture.power.following import Copy, Group
from torture.power.outages import Outages
from torture.power.shipping import Shipping
from torture.power.topic_changes import Topics
from torture.power.transactions import Conditions, Transactions
from torture.power.writing import Appends, Compaction, Retention, Server
from torture.rig.disk import Disk, enter_private_mounts
from torture.rig.processes import Processes

UNIT = "power cuts"
SHORT = 12
SHARE = 2

KINDS = [Appends, Compaction, Conditions, Copy, Group, Retention, Server, Shipping, Topics, Transactions]
# All is read after each cut, so the logs must not grow for ever.
CUTS_IN_A_LIFE = 20


def live_through_cuts(trial, outages, workloads, random):
    for workload in workloads:
        workload.prepare()
    # The first is sure to write until it finds no room.
    outages.fill([workloads[0], *random.sample(workloads[1:], 4)])
    order = random.sample(workloads, len(workloads))
    # Few at a time, or one's syncs would save the others' data.
    for workload in itertools.islice(itertools.cycle(order), CUTS_IN_A_LIFE):
        if not trial.goes_on(trial.tried[UNIT]):
            break
        other = random.choice(workloads)
        outages.cut([workload] if other is workload or random.random() < 0.5 else [workload, other])
    outages.go_on(workloads)


def run(trial):
    with Processes(trial) as processes:
        enter_private_mounts(processes)
        with Disk(processes, "disk", 64) as disk:
            for life in itertools.count():
                random = Random(f"{trial.seed} {life}")
                notes = trial.work / "notes"
                notes.mkdir()
                workloads = [kind(trial, processes, disk, notes, Random(random.random())) for kind in KINDS]
                live_through_cuts(trial, Outages(trial, processes, disk, random), workloads, random)
                if not trial.goes_on(trial.tried[UNIT]):
                    return
                shutil.rmtree(notes)
                disk.wipe()
