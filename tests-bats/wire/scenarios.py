"""Usage: scenarios.py NAME URL. Runs one scenario against a klog-serve on the directory `data`."""

import fcntl
import os
import re
import struct
import subprocess
import sys
import time
from pathlib import Path

from client import Client, expect, make_batch, patched, wait_until
from kafka.protocol import admin, produce


def values(fetched):
    return [record[3] for record in fetched[2]]


def shell(command):
    return subprocess.check_output(command, shell=True, text=True).strip()


def versions(url):
    client = Client(url)
    client.send_bytes(18, 99, b"\0")
    expect(client.receive_bytes(), struct.pack(">hihhh", 35, 1, 18, 0, 4))
    expect(client.create("t"), 0)
    old = client.call(produce.ProduceRequest[2](1, 1000, [("t", [(0, b"")])]))
    expect(old.topics[0][1][0][1:3], (35, -1))


def empty_records(url):
    client = Client(url)
    client.create("t")
    for topic, start, error in [(b"t", 0, 0), (b"x", 0, 3), (b"t", 5, 1)]:
        head = struct.pack(">iiiib", -1, 0, 1, 1000, 0)
        client.send_bytes(1, 4, head + struct.pack(">ihciiqi", 1, 1, topic, 1, 0, start, 1000))
        reply = client.receive_bytes()
        expect((reply[19:21], reply[-4:]), (struct.pack(">h", error), bytes(4)))
        asked = struct.pack(">iiBBcBiiqiqi", 0, -1, 2, 2, topic, 2, 0, -1, start, -1, -1, 1000)
        client.send_bytes(1, 12, b"\0" + head + asked + b"\0\0\1\1\0")
        reply = client.receive_bytes()
        expect((reply[19:21], reply[-4:]), (struct.pack(">h", error), b"\1\0\0\0"))


def local_and_remote(url):
    client = Client(url)
    shell("klog-topic create data/t")
    waiting = client.start_fetch("t", 0, wait_ms=3_600_000)
    shell("echo local | klog-append data/t")
    expect(values(waiting()), [b"local"])
    expect(client.produce("t", make_batch([b"remote"])), (0, 1))
    expect(shell("klog-read data/t"), "local\nremote")
    shell("klog-topic delete data/t; echo anew | klog-append data/t --partitions 2")
    expect(client.metadata("t"), (0, 2))
    expect(client.produce("t", make_batch([b"again"])), (0, 1))
    expect(values(client.fetch("t", 0)), [b"anew", b"again"])


def five_batches(url):
    client = Client(url)
    client.metadata("t", create=True)
    batches = [make_batch([b"a", b"b"], producer=(9, 0, 2 * number)) for number in range(5)]
    replies = [client.start_produce("t", batch) for batch in batches]
    expect([reply() for reply in replies], [(0, 2 * number) for number in range(5)])


def missing_max_timestamp(url):
    client = Client(url)
    client.create("t")
    for sequence in range(2):
        batch = patched(make_batch([b"a"], producer=(9, 0, sequence)), 35, ">q", -1)
        expect(client.produce("t", batch), (0, sequence))
        [(_, timestamp, _, _)] = client.fetch("t", sequence)[2]
        expect(struct.unpack_from(">q", client.last_batches, 35), (timestamp,))
    expect(shell("klog-retain data; klog-check data && klog-read data/t --since 10m"), "a\na")


def bad_requests(url):
    bystander = Client(url)
    bystander.create("t")
    for key, version, body in [(999, 0, b""), (1, 3, b""), (3, 1, b"\x7f\xff\xff\xff"), (0, 7, b"\0")]:
        client = Client(url)
        client.send_bytes(key, version, body)
        expect(client.receive_bytes(), None)
    if not bystander.zmq:
        for start in [b"\x7f\xff\xff\xff", b"\xff\xff\xff\xff", b"GET / HTTP/1.1\r\n"]:
            client = Client(url)
            client.socket.sendall(start)
            expect(client.receive_bytes(), None)
    expect(bystander.create("../x"), 17)
    expect(bystander.metadata("../x", create=True), (17, 0))
    expect(bystander.produce("../x", make_batch([b"a"])), (3, -1))
    expect(bystander.produce("t", make_batch([bytes(40 << 20)], codec=4)), (10, -1))
    expect(bystander.produce("t", make_batch([b"a"])[:-2] + b"b\0"), (2, -1))
    expect(bystander.produce("t", make_batch([b"good"])), (0, 0))
    assert not os.path.exists("x.topic")


def held_lock(url, slot=0):
    bystander = Client(url)
    for topic in ["held", "free"]:
        bystander.create(topic)
        bystander.produce(topic, make_batch([b"first"]))
    with open("data/held-0/klog.lock", "r+b") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 1, slot << 32)
        blocked = [Client(url).start_produce("held", make_batch([b"late"])) for _ in range(40)]
        expect(bystander.produce("free", make_batch([b"second"])), (0, 1))
        seen = values(bystander.fetch("held", 0))
        expect(seen[:1] if slot else seen, [b"first"])
    expect(sorted(reply() for reply in blocked), [(0, 1 + number) for number in range(40)])


def held_sync(url):
    """To the server, another holder of the sync lock is a sync that does not end."""
    held_lock(url, slot=1)


def deaf_reader(url):
    shell("seq -f %0999.0f 30000 | klog-append data/t --sync never")
    deaf = Client(url)
    replies = [deaf.start_fetch("t", 0, max_bytes=4 << 20) for _ in range(12)]
    expect(Client(url).produce("t", make_batch([b"meanwhile"])), (0, 30000))
    expect([reply()[2][0][0] for reply in replies], [0] * 12)


def vanishing_readers(url):
    """They ask for 1 GB, read none of it, and go."""
    shell("seq -f %0999.0f 10000 | klog-append data/t --sync never")
    server = Path("/proc", os.environ["SERVER_PID"])

    def is_idle():
        def ticks():
            return sum(map(int, (server / "stat").read_text().split()[13:15]))

        before = ticks()
        time.sleep(0.3)
        return ticks() - before <= 3

    deaf = [Client(url) for _ in range(2)]
    for client in deaf * 62:
        client.start_fetch("t", 0, max_bytes=8 << 20)
    expect(shell(f"klog-read {url}/t | wc -l"), "10000")
    wait_until(is_idle)
    peak_kib = int(re.search(r"VmHWM:\s*(\d+)", (server / "status").read_text())[1])
    assert peak_kib < 400 << 10, f"the server took {peak_kib} KiB"
    for client in deaf:
        client.close()
    expect(shell(f"klog-read {url}/t | wc -l"), "10000")
    wait_until(is_idle)


def trickling_senders(url):
    """They hold all the memory for large requests, and send a byte now and then."""
    slow = [Client(url).socket for _ in range(3)]
    for connection in slow:
        connection.sendall(struct.pack(">i", 32 << 20))

    def trickle():
        time.sleep(0.1)
        try:
            for connection in slow:
                connection.send(b"x")
        except OSError:
            return True
        return False

    wait_until(trickle)
    client = Client(url)
    expect(client.create("t"), 0)
    expect(client.produce("t", make_batch([bytes(100_000)])), (0, 0))


def idle_crowd(url):
    """More connections than the server may open files."""
    client = Client(url)
    expect(client.create("t", partitions=20), 0)
    crowd = [Client(url) for _ in range(150)]
    expect(crowd[-1].receive_bytes(), None)
    for partition in range(20):
        expect(client.produce("t", make_batch([b"a"]), partition), (0, 0))
        expect(values(client.fetch("t", 0, partition)), [b"a"])


def damage(url):
    shell("for v in a b c; do echo $v | klog-append data/t; done; echo fine | klog-append data/u")
    with open("data/t-0/00000000000000000000.log", "r+b") as log:
        log.seek(69 + 67)
        log.write(b"X")
    client = Client(url)
    expect(values(client.fetch("t", 0)), [b"a"])
    expect(client.fetch("t", 1)[0], 2)
    expect(values(client.fetch("t", 2)), [b"c"])
    expect(values(client.fetch("u", 0)), [b"fine"])


def full_disk(url):
    client = Client(url)
    expect(values(client.fetch("t", 0)), [b"old"])
    batch = make_batch([bytes(10_000)], producer=(9, 0, 0))
    expect(client.produce("t", batch), (56, -1))
    os.remove("data/filler")
    expect(client.produce("t", batch), (0, 1))


def gaps(url):
    shell(
        "printf 'a:1\\nb:2\\nc:3\\n' | klog-append data/t -K : -c cleanup.policy=compact -c segment.bytes=100"
    )
    shell("for v in 4 5; do echo c:$v | klog-append data/t -K :; done; klog-compact data/t --roll --force")
    client = Client(url)
    for start in range(5):
        position, seen = start, []
        while position < 5:
            records = client.fetch("t", position, max_bytes=1)[2]
            seen += [record[0] for record in records if record[0] >= position]
            base, last_delta = struct.unpack_from(">q15xi", client.last_batches)
            assert base + last_delta >= position, "a consumer would fetch this offset for ever"
            position = base + last_delta + 1
        expect(seen, [offset for offset in (0, 1, 4) if offset >= start])


def many_partitions(url):
    client = Client(url)
    client.create("t", partitions=60)
    for round_number in range(2):
        batch = make_batch([b"v"], producer=(9, 0, round_number))
        request = produce.ProduceRequest[7](
            None, -1, 10000, [("t", [(number, batch) for number in range(60)])]
        )
        for _ in range(2):
            expect({answer[1:3] for answer in client.call(request).topics[0][1]}, {(0, round_number)})


def repeated_resources(url):
    client = Client(url)
    client.create("t")
    expect(len(client.call(admin.DescribeConfigsRequest[1]([(2, "t", None)] * 10_000, True)).resources), 1)


def all_settings(url):
    client = Client(url)
    client.create("model", partitions=3)
    wanted = client.settings("model") | {"cleanup.policy": "compact,delete", "preallocate": "true"}
    assert client.create("t", settings=wanted) in (0, 36)
    expect(client.settings("t"), wanted)
    expect(client.settings("0", resource_type=4)["num.partitions"], "3")


def kafkas_settings(url, kafka_url):
    """Every setting that Kafka has for a topic."""
    kafka, client = Client(kafka_url), Client(url)
    kafka.create("model")
    wait_until(lambda: kafka.settings("model"))
    wanted = kafka.settings("model")
    expect(client.create("like-kafkas", settings=wanted), 0)
    expect({name: client.settings("like-kafkas").get(name) for name in wanted}, wanted)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
