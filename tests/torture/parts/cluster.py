"""Three nodes and three ZooKeeper servers under faults, and what their clients saw."""

import contextlib
import itertools

from torture.cluster.faults import WEIGHTS
from torture.cluster.machines import CLIENTS, NODES, ZOOKEEPERS, Cluster
from torture.cluster.nemesis import Nemesis
from torture.cluster.rounds import Round
from torture.rig.disk import Disk, enter_private_mounts
from torture.rig.network import Network
from torture.rig.processes import Processes

UNIT = "faults"
SHORT = len(WEIGHTS)
SHARE = 5


def run(trial):
    with contextlib.ExitStack() as stack:
        processes = stack.enter_context(Processes(trial))
        enter_private_mounts(processes)
        network = stack.enter_context(Network(processes, [*NODES, *ZOOKEEPERS, CLIENTS]))
        disks = {name: stack.enter_context(Disk(processes, name, 128)) for name in NODES}
        cluster = Cluster(network, disks, trial.tried)
        cluster.start()
        cluster.await_health()
        nemesis = Nemesis(trial, cluster)
        for number in itertools.count(1):
            Round(trial, cluster, number).run(nemesis)
            trial.say(f"nothing wrong after {nemesis.struck} faults and {trial.elapsed():.0f} s")
            if not trial.goes_on(nemesis.struck):
                Round(trial, cluster, number + 1).create_topics()
                return
