"""What a cluster of three nodes spends on many partitions, each with three replicas."""

import re
import signal
import subprocess
import time
from collections.abc import Iterator

from bench.example_cluster import Cluster, running
from bench.measure import WrongResultError
from bench.processes import cpu_seconds, open_descriptors, peak_memory_bytes, wait_until
from bench.report import Row, figure, format_bytes
from bench.workspace import Workspace

MOST_IN_A_TOPIC = 10_000
IDLE_SECONDS = 5
PROGRAMS = {"`klog-serve`": "serve-*", "`klog-replicate`": "replicate-*", "ZooKeeper": "zookeeper"}


def run(workspace: Workspace) -> Iterator[Row]:
    many = min(max(workspace.lines // 500, 30), MOST_IN_A_TOPIC)
    for partitions in many // 10, many:
        with running(workspace.scratch / "cluster") as cluster:
            for work, result in costs(cluster, partitions):
                yield figure(f"{partitions:,} partitions: {work}", result)


def costs(cluster: Cluster, partitions: int) -> Iterator[tuple[str, str]]:
    topic = f"{cluster.url}/t"
    start = time.perf_counter()
    subprocess.run(["klog-topic", "create", topic, f"--partitions={partitions}", "--replicas=3"], check=True)
    wait_until(
        "all replicas exist", lambda: len(list(cluster.directory.glob("node-*/t-*"))) == 3 * partitions
    )
    cluster.await_health()
    yield "create, until all replicas exist", since(start)

    start = time.perf_counter()
    append(topic, partitions, "--partitioner=round-robin")
    yield "a first record in each, synced on all replicas", since(start)
    cluster.await_health()

    pids = {name: cluster.pids(pattern) for name, pattern in PROGRAMS.items()}
    before = {name: cpu_seconds(ids) for name, ids in pids.items()}
    time.sleep(IDLE_SECONDS)
    idle = {name: (cpu_seconds(ids) - before[name]) / IDLE_SECONDS / len(ids) for name, ids in pids.items()}
    yield "idle CPU of one process, in cores", ", ".join(f"{name} {idle[name]:.3f}" for name in pids)
    peaks = {name: max(peak_memory_bytes([pid]) for pid in ids) for name, ids in pids.items()}
    yield "peak memory", ", ".join(f"{name} {format_bytes(peaks[name])}" for name in pids)
    yield "descriptors", ", ".join(f"{name} {max(map(open_descriptors, pids[name])):,}" for name in pids)

    sizes = zookeeper_node_sizes(cluster)
    yield "ZooKeeper's data", f"{sum(sizes):,} bytes in {len(sizes)} nodes, the largest {max(sizes):,}"
    yield "from a SIGKILL until all have leaders, and the last takes a write", failover(cluster, topic)


def failover(cluster: Cluster, topic: str) -> str:
    last = cluster.partitions()[-1]
    others = set(last["replicas"]) - {last["leader"]}
    start = time.perf_counter()
    cluster.signal(f"serve-{last['leader']}", signal.SIGKILL)
    append(topic, 1, f"--partition={last['partition']}")
    wait_until("all have leaders", lambda: all(row["leader"] in others for row in cluster.partitions()))
    return since(start)


def append(topic: str, records: int, *flags: str) -> None:
    subprocess.run(["klog-append", topic, *flags], input=b"a record\n" * records, check=True)


def zookeeper_node_sizes(cluster: Cluster) -> list[int]:
    def ask(commands: str) -> str:
        shell = ["java", "-cp", "/usr/share/java/zookeeper.jar", "org.apache.zookeeper.ZooKeeperMain"]
        shell += ["-server", cluster.zookeeper_address]
        return subprocess.check_output(shell, input=commands, stderr=subprocess.DEVNULL, text=True)

    paths = re.findall(r"^/klog\S*", ask("ls -R /klog\n"), re.MULTILINE)
    sizes = re.findall(r"^dataLength = (\d+)", ask("".join(f"stat {path}\n" for path in paths)), re.MULTILINE)
    if not sizes:
        raise WrongResultError("ZooKeeper's shell has listed no nodes")
    return list(map(int, sizes))


def since(start: float) -> str:
    return f"{time.perf_counter() - start:.1f} s"
