"""Three nodes and three ZooKeeper servers, each on a host of its own."""

import json
import signal

from torture.cluster.ensemble import Ensemble
from torture.history import RECORD_FORMAT, Reading, parse_records
from torture.rig.processes import wait_until, whole_lines
from torture.trial import Failure

NODES = ["n1", "n2", "n3"]
ZOOKEEPERS = ["z1", "z2", "z3"]
CLIENTS = "clients"

# Short, so that a fault has run its course in a second or two.
NODE_SETTINGS = [
    "zookeeper.session.timeout.ms=1200",
    "zookeeper.connection.timeout.ms=10m",
    "replica.lag.time.max.ms=1000",
    "leader.return.delay.ms=500",
    "scrub.interval.ms=4000",
    "group.min.session.timeout.ms=1000",
    "auto.create.topics.enable=false",
]

# Each may refuse, as on a damaged replica, but none may crash. What the reader sees is checked too.
CRON = f"""
check() {{ "$@"; [ $? -lt 128 ] || exit; }}
while sleep 1.3; do
  check klog-retain "$1"
  check klog-compact "$1"
  check klog-read "$1/kept" --tail 5 -F '{RECORD_FORMAT}' >"$2/$$.$((run += 1))"
done
"""


class Node:
    PROGRAMS = ("serve", "replicate", "cron")

    def __init__(self, host, disk, ensemble):
        self.host = host
        self.name = host.name
        self.id = NODES.index(host.name) + 1
        self.disk = disk
        self.directory = disk.path / "klog"
        self.url = f"tcp://{host.address}:7450"
        self.kafka_address = f"{host.address}:9092"
        self.ready_file = host.processes.work / f"{self.name}.ready"
        self.local_reads = host.processes.work / f"{self.name}.read"
        self.local_reads.mkdir()
        self.has_lost_files = False  # In this round.
        self.running = {}
        self.commands = {
            "serve": [
                *[
                    "klog-serve",
                    self.directory,
                    "--id",
                    self.id,
                    "--insecure",
                    "--ready-file",
                    self.ready_file,
                ],
                *["--listen", self.url, "--listen", f"kafka://{self.kafka_address}"],
                *["--zookeeper", f"{ensemble.address}/klog"],
                *[f"--setting={setting}" for setting in NODE_SETTINGS],
            ],
            "replicate": ["klog-replicate", self.directory],
            "cron": ["sh", "-c", CRON, "cron", self.directory, self.local_reads],
        }

    def start(self, programs=PROGRAMS):
        for program in programs:
            if program == "serve":
                self.ready_file.unlink(missing_ok=True)
            self.running[program] = self.host.start(f"{self.name}-{program}", *self.commands[program])

    def send(self, number, programs=PROGRAMS):
        for program in programs:
            self.running[program].send(number)

    def kill(self, programs=PROGRAMS):
        self.host.processes.expect_none_has_died()
        for program in programs:
            self.running[program].begin_to_end()
        for program in programs:
            self.running[program].wait()

    def stop_server(self):
        server = self.running["serve"]
        # Until it serves, it may not have its handler yet.
        fine = (0,) if self.ready_file.exists() else (0, -signal.SIGTERM)
        if (status := server.end(signal.SIGTERM)) not in fine:
            raise Failure(f"{server.name} left with {status}:\n{self.host.processes.last_words(server)}")

    def take_local_readings(self):
        """Cron must not be running. Without a partition's state, it knows of no high watermark."""
        readings = []
        for path in sorted(self.local_reads.iterdir()):
            readings.append(Reading(f"{self.name}'s cron", parse_records(whole_lines(path))))
            path.unlink()
        has_lost_files, self.has_lost_files = self.has_lost_files, False
        return [] if has_lost_files else readings


class Cluster:
    def __init__(self, network, disks, tried):
        self.network = network
        self.processes = network.processes
        self.ensemble = Ensemble(network, ZOOKEEPERS, tried)
        self.nodes = {name: Node(network.hosts[name], disks[name], self.ensemble) for name in NODES}
        self.url = "tcp://" + ",".join(node.url.removeprefix("tcp://") for node in self.nodes.values())
        self.brokers = ",".join(node.kafka_address for node in self.nodes.values())
        self.complaint = ""
        self.flips = []  # In this round.
        self.moves = {}  # By topic and partition, the nodes of a reassignment that has been accepted.

    def start(self):
        """Without cron."""
        self.ensemble.start()
        for node in self.nodes.values():
            node.start(["serve", "replicate"])

    def succeeds(self, *command, **options):
        """Returns the finished command, or None. Its complaint is kept for a wait that fails."""
        self.processes.expect_none_has_died()
        done = self.network.hub.run(*command, may_exit=None, **options)
        self.complaint = f"{' '.join(map(str, command))}: {(done.stdout + done.stderr)[-1500:]}"
        return done if done.returncode == 0 else None

    def insist(self, *command, **options):
        """Runs a command until it succeeds, and returns its output. A busy machine has faults too."""
        return wait_until(lambda: self.succeeds(*command, **options), lambda: self.complaint).stdout

    def is_healthy(self):
        self.complaint = "a node that is not ready"
        self.processes.expect_none_has_died()
        return all(
            node.ready_file.exists()
            and self.succeeds("klog-cluster", "status", node.url, "--check", "--brokers", len(NODES))
            for node in self.nodes.values()
        )

    def await_health(self):
        self.ensemble.restart_if_hung()
        wait_until(self.is_healthy, lambda: f"the cluster to recover: {self.complaint}")

    def await_whole_disks(self):
        """One that has set damage aside is whole only once it is in sync again, so health comes last."""
        self.await_health()
        for node in self.nodes.values():
            self.insist("klog-check", node.directory)
        self.await_health()

    def placement(self, topic):
        """The names of the nodes that hold each partition."""
        status = self.insist("klog-cluster", "status", f"{self.url}/{topic}", "--json")
        rows = [row for row in map(json.loads, status.splitlines()) if row.get("topic") == topic]
        return {row["partition"]: [NODES[broker - 1] for broker in row["replicas"]] for row in rows}
