"""Hosts in network namespaces of their own, joined by a bridge in one more.

The namespaces have no names: each lasts as long as its processes, and nothing is added to the machine's own.
"""

import os
from collections import Counter

from torture.rig.processes import wait_until
from torture.trial import skipping

# Each of the kernel's features that the network needs, in a namespace that is gone at once.
PROBE = """
ip link add switch type bridge && ip link add one type veth peer name other &&
  nft 'add table ip probe; add set ip probe some { type ipv4_addr; }'
"""

FIREWALL = """
table ip torture {
  set unheard { type ipv4_addr; }
  chain input { type filter hook input priority 0; ip saddr @unheard drop; }
}
"""


class Host:
    def __init__(self, processes, name, address):
        self.processes = processes
        self.name = name
        self.address = address
        self.unheard = Counter()  # Cuts may overlap.
        holder = processes.start(f"namespace-{name}", "unshare", "--net", "sleep", "infinity")
        self.pid = holder.popen.pid
        namespace = f"/proc/{self.pid}/ns/net"

        def is_apart():
            processes.expect_none_has_died()
            return os.readlink(namespace) != os.readlink("/proc/self/ns/net")

        wait_until(is_apart, "a network namespace")
        # An open file names the namespace for good. A process id might come to name another.
        self.namespace = os.open(namespace, os.O_RDONLY)
        self.enter = ["nsenter", f"--net=/proc/{os.getpid()}/fd/{self.namespace}"]

    def start(self, name, *command, **options):
        return self.processes.start(name, *self.enter, *command, **options)

    def run(self, *command, **options):
        return self.processes.run(*self.enter, *command, **options)

    def configure(self, *lines):
        self.run("ip", "-batch", "-", text="".join(f"{line}\n" for line in lines))

    def update_firewall(self):
        rules = ["flush set ip torture unheard"]
        rules += [f"add element ip torture unheard {{ {address} }}" for address in +self.unheard]
        self.run("nft", "-f", "-", text="\n".join(rules) + "\n")


class Network:
    """`hub` holds the bridge. No cut parts it from a host, so the test looks on from there."""

    def __init__(self, processes, names):
        self.processes = processes
        self.names = names
        self.hub = None
        self.hosts = {}

    def __enter__(self):
        with skipping("it cannot make network namespaces with nftables"):
            self.processes.run("unshare", "--net", "sh", "-c", PROBE)
        self.hub = Host(self.processes, "hub", "10.0.0.254")
        self.hub.configure(
            "link add name switch type bridge",
            f"address add {self.hub.address}/24 dev switch",
            "link set dev switch up",
        )
        for number, name in enumerate(self.names, start=1):
            self.plug_in(Host(self.processes, name, f"10.0.0.{number}"))
        return self

    def __exit__(self, *_):
        for host in [self.hub, *self.hosts.values()]:
            os.close(host.namespace)

    def plug_in(self, host):
        self.hosts[host.name] = host
        self.hub.configure(
            f"link add name {host.name} type veth peer name eth0 netns {host.pid}",
            f"link set dev {host.name} master switch up",
        )
        host.configure(
            f"address add {host.address}/24 dev eth0", "link set dev eth0 up", "link set dev lo up"
        )
        host.run("nft", "-f", "-", text=FIREWALL)

    def cut(self, links):
        """Drops the packets of each (sender, receiver) in silence. Returns a function that mends the cut."""

        def count(step):
            for sender, receiver in links:
                self.hosts[receiver].unheard[self.hosts[sender].address] += step
            for receiver in sorted({receiver for _, receiver in links}):
                self.hosts[receiver].update_firewall()

        count(+1)
        return lambda: count(-1)

    def part(self, some, others=None):
        """Cuts both ways. By default, from all other hosts."""
        others = others or [name for name in self.hosts if name not in some]
        return self.cut([link for one in some for other in others for link in ((one, other), (other, one))])
