"""Usage: forwarder.py FILE. Prints a free loopback port, and forwards it to the one that FILE names.

FILE is read at each connection, and a line is printed for each.
"""

import contextlib
import socket
import sys
import threading
from pathlib import Path


def pump(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
while True:
    near, _ = listener.accept()
    far = socket.create_connection(("127.0.0.1", int(Path(sys.argv[1]).read_text())))
    print("forwarded", flush=True)
    for ends in ((near, far), (far, near)):
        threading.Thread(target=pump, args=ends, daemon=True).start()
