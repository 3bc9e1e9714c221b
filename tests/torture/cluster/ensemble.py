"""The ZooKeeper servers of a cluster."""

import time

JAVA = ["java", "-Xmx96m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
JAVA += ["-cp", "/usr/share/java/zookeeper.jar"]

# An election takes a few seconds at most.
HANG_SECONDS = 20


class ZooKeeper:
    def __init__(self, host, ensemble):
        self.host = host
        self.process = None
        data = host.processes.work / host.name
        data.mkdir()
        (data / "myid").write_text(f"{ensemble.index(host) + 1}\n")
        # Its disk never loses power, so it need not sync.
        lines = ["tickTime=200", "initLimit=25", "syncLimit=6", "forceSync=no", "preAllocSize=1024"]
        lines += [f"dataDir={data}", "clientPort=2181", "admin.enableServer=false", "maxClientCnxns=0"]
        lines += [f"server.{number}={one.address}:2888:3888" for number, one in enumerate(ensemble, start=1)]
        self.config = data / "zoo.cfg"
        self.config.write_text("\n".join(lines) + "\n")

    def start(self):
        self.process = self.host.start(
            self.host.name,
            *JAVA,
            *["-Dzookeeper.jmx.log4j.disable=true", "-Dzookeeper.cnxTimeout=1000"],
            "-Dzookeeper.fastleader.maxNotificationInterval=1000",
            "org.apache.zookeeper.server.quorum.QuorumPeerMain",
            self.config,
        )


class Ensemble:
    def __init__(self, network, names, tried):
        hosts = [network.hosts[name] for name in names]
        self.hub = network.hub
        self.servers = {host.name: ZooKeeper(host, hosts) for host in hosts}
        self.address = ",".join(f"{host.address}:2181" for host in hosts)
        self.was_stopped = False
        self.tried = tried

    def start(self):
        for server in self.servers.values():
            server.start()

    def grants_a_session(self):
        """To ZooKeeper's own shell, so that no fault of klog's can pass for one of ZooKeeper's."""
        shell = [*JAVA, "org.apache.zookeeper.ZooKeeperMain", "-server", self.address, "ls", "/"]
        deadline = time.monotonic() + HANG_SECONDS
        while time.monotonic() < deadline:
            if self.hub.run("timeout", HANG_SECONDS // 2, *shell, may_exit=None).returncode == 0:
                return True
        return False

    def restart_if_hung(self):
        """For when no fault lasts.

        If the leader of ZooKeeper 3.8.0 is stopped along with a follower, and then stays the leader, it may
        never commit anything again.
        """
        if self.was_stopped and not self.grants_a_session():
            self.hub.processes.note("ZooKeeper hangs, and is restarted")
            self.hub.processes.expect_none_has_died()
            self.tried["restarts of a ZooKeeper that hung"] += 1
            for server in self.servers.values():
                server.process.end()
            self.start()
        self.was_stopped = False
