"""What the clients of one site do: some stay for the whole run, and others come and go."""

import json
import signal
import socket
import subprocess
import urllib.request

from torture.rig.processes import wait_until
from torture.trial import Failure

RECORDS_A_BEAT = 40
KEYS = 150
TOPICS = {
    "events": ["segment.bytes=16K", "retention.bytes=48K"],
    "table": ["segment.bytes=16K", "cleanup.policy=compact", "delete.retention.ms=5s"],
}


def fresh_name(number):
    """All have one hash, so that as groups they do not go on opening further partitions of offsets."""
    return "".join("BB" if number >> bit & 1 else "Aa" for bit in range(24))


class Traffic:
    def __init__(self, processes, site, tried):
        self.processes = processes
        self.site = site
        self.tried = tried
        self.sent = 0
        self.guest = self.victim = None
        self.visits = [
            self.churn_topic,
            self.join_group,
            self.append_once,
            self.drop_connections,
            self.scrape,
        ]
        zmq, kafka = site.urls
        for topic, settings in TOPICS.items():
            options = [f"-c{setting}" for setting in settings]
            processes.run("klog-topic", "create", f"{zmq}/{topic}", "--partitions", 3, *options)
        self.writers = [
            self.stay(f"{topic}-in", "klog-append", f"{url}/{topic}", "-K:", "-Z", stdin=subprocess.PIPE)
            for url, topic in zip(site.urls, TOPICS, strict=True)
        ]
        self.readers = [
            self.stay("member", "klog-read", f"{kafka}/events", "-f", "-g", "steady", output="/dev/null"),
            self.stay("reader", "klog-read", f"{zmq}/table", "-f", output="/dev/null"),
            self.stay("local", "klog-read", f"{site.directory}/events", "-f", output="/dev/null"),
        ]

    def stay(self, name, *command, **options):
        return self.processes.start(f"{self.site.name}-{name}", *command, **options)

    def residents(self):
        return self.site.daemons + self.writers + self.readers

    def beat(self):
        numbers = range(self.sent, self.sent + RECORDS_A_BEAT)
        lines = "".join(
            f"k{number % KEYS}:{number:0100}\n" if number % 7 else f"k{number}:\n" for number in numbers
        )
        for writer in self.writers:
            writer.popen.stdin.write(lines.encode())
            writer.popen.stdin.flush()
        self.sent += RECORDS_A_BEAT
        self.tried["records"] += len(self.writers) * RECORDS_A_BEAT

    def visit(self, number):
        """Each kind of visit takes the transports in turn."""
        turn, kind = divmod(number, len(self.visits))
        self.visits[kind](self.site.urls[turn % 2], fresh_name(turn))

    def churn_topic(self, url, name):
        self.processes.run("klog-append", f"{url}/{name}", "--partitions", 2, text="a\nb\n")
        read = self.processes.run("klog-read", f"{url}/{name}", "-g", name).stdout
        if sorted(read.split()) != ["a", "b"]:
            raise Failure(f"{url}/{name} holds {read!r}")
        self.processes.run("klog-topic", "delete", f"{url}/{name}")
        self.tried["topics made and deleted"] += 1

    def join_group(self, url, _):
        """It leaves at the next such visit."""
        if self.guest:
            self.guest.end(signal.SIGTERM)
        self.guest = self.stay(
            "guest", "klog-read", f"{url}/events", "-f", "-g", "steady", output="/dev/null"
        )
        self.tried["members come and gone"] += 1

    def append_once(self, url, name):
        self.processes.run("klog-append", f"{url}/table", "-k", "visitor", text=name)
        self.tried["short-lived producers"] += 1

    def drop_connections(self, url, _):
        """One in silence, one amid a request, and a reader that is killed while it waits."""
        host, port = url.partition("://")[2].split(":")
        for start in b"", b"\0\1\0\0half":
            with socket.create_connection((host, int(port))) as connection:
                connection.sendall(start)
        if self.victim:
            self.victim.end()
        self.victim = self.stay("victim", "klog-read", f"{url}/events", "-f", output="/dev/null")
        self.tried["connections dropped"] += 3

    def scrape(self, *_):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.site.metrics) as page:
            page.read()

    def finish(self):
        """A process that has stalled is flat too, so all must have kept up."""
        url = self.site.urls[0]
        for writer in self.writers:
            writer.popen.stdin.close()
            if writer.wait() != 0:
                raise Failure(f"{writer.name} failed:\n{self.processes.last_words(writer)}")
        events = self.describe(f"{url}/events")
        if sum(row["end"] for row in events) != self.sent:
            raise Failure(f"{url}/events ends at {events}, after {self.sent} records")
        wait_until(lambda: any(row["start"] for row in self.describe(f"{url}/events")), "retention")
        wait_until(lambda: self.count(f"{url}/table") < self.sent * 0.9, "compaction")
        lag = ["klog-group", "describe", url, "steady", "--max-lag", 0]
        wait_until(lambda: self.processes.run(*lag, may_exit=(0, 4)).returncode == 0, "the group to catch up")

    def count(self, target):
        return self.processes.run("klog-read", target).stdout.count("\n")

    def describe(self, target):
        rows = self.processes.run("klog-topic", "describe", target, "--json").stdout
        return [json.loads(row) for row in rows.splitlines()]
