"""A lone server with a copy, and a cluster of three, on loopback."""

import socket
from dataclasses import dataclass

from torture.rig.processes import wait_until, whole_lines

SERVE = [
    *["--listen", "tcp://127.0.0.1:0", "--listen", "kafka://127.0.0.1:0", "--metrics", "127.0.0.1:0"],
    *["--maintain", "3s"],
]


@dataclass
class Site:
    name: str
    directory: str
    urls: list  # Of ZeroMQ, and of Kafka's protocol.
    metrics: str
    daemons: list


def await_site(processes, name, directory, daemons):
    ready = processes.work / f"{directory}.ready"
    wait_until(lambda: processes.expect_none_has_died() or ready.exists(), f"{name} to serve")
    *urls, metrics = whole_lines(ready)
    return Site(name, directory, urls, metrics, daemons)


def serve(processes, directory, *options):
    command = ["klog-serve", directory, "--ready-file", f"{directory}.ready", *SERVE, *options]
    return processes.start(f"{directory}-serve", *command)


def start_lone(processes):
    return await_site(processes, "lone", "lone", [serve(processes, "lone")])


def start_zookeeper(processes):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    lines = [f"dataDir={processes.work}/zookeeper", f"clientPort={port}", "clientPortAddress=127.0.0.1"]
    lines += ["admin.enableServer=false", "preAllocSize=1024", "maxSessionTimeout=60000"]
    (processes.work / "zoo.cfg").write_text("\n".join(lines) + "\n")
    processes.start(
        "zookeeper",
        *["java", "-Xmx96m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"],
        *[
            "-cp",
            "/usr/share/java/zookeeper.jar",
            "org.apache.zookeeper.server.ZooKeeperServerMain",
            "zoo.cfg",
        ],
    )
    return f"127.0.0.1:{port}/klog"


def start_cluster(processes):
    options = ["--zookeeper", start_zookeeper(processes), "-c", "zookeeper.connection.timeout.ms=2m"]
    daemons = []
    for number in 1, 2, 3:
        daemons.append(serve(processes, f"n{number}", "--id", number, *options))
        daemons.append(processes.start(f"n{number}-replicate", "klog-replicate", f"n{number}"))
    site = await_site(processes, "cluster", "n1", daemons)
    processes.run("klog-cluster", "status", site.urls[0], "--check", "--brokers", 3, "--wait", "100s")
    return site
