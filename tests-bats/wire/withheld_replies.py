"""Usage: withheld_replies.py. Prints how many batches klog-append has under way after 0, 1 and 2 replies."""

import contextlib
import struct

from client import expect, wait_until
from failovers import Tool, numbers
from mock_cluster import Cluster


class Withholding(Cluster):
    """Stores each batch at once, and keeps the reply until it is released."""

    def __init__(self):
        self.withheld = []
        super().__init__()

    def serve(self, broker, connection):
        with connection, connection.makefile("rb") as incoming, contextlib.suppress(OSError):
            while length := incoming.read(4):
                request = incoming.read(int.from_bytes(length, "big"))
                reply = self.answer(broker, request)
                reply = struct.pack(">i", len(reply)) + reply
                if request.startswith(b"\0\0"):  # The key of Produce.
                    self.withheld.append((connection, reply))
                else:
                    connection.sendall(reply)

    def release(self):
        wait_until(lambda: self.withheld)
        connection, reply = self.withheld.pop(0)
        connection.sendall(reply)


def main():
    cluster, values = Withholding(), numbers(20)
    writer = Tool("klog-append", cluster.url(), "--batch-size", "1")
    writer.feed(values)
    writer.process.stdin.close()
    for released in range(len(values)):
        if released < 3:
            wait_until(lambda: cluster.withheld)
            # A writer that can send no more asks whether its silent leader is still alive.
            cluster.await_more("metadata", 2)
            print(len(cluster.withheld))
        cluster.release()
    writer.finish()
    expect(cluster.partitions[0].values(), values)


if __name__ == "__main__":
    main()
