"""Usage: login_limits.py NAME URL N. As limits.py, for the limits of logins and of access.

The certificates and keys are those of security.bash.
"""

import contextlib
import ssl
import sys
import time

import zmq
from client import DEADLINE_SECONDS, Client, expect
from kafka.protocol.metadata import MetadataRequest
from limits import REQUEST_HEADER_BYTES, error_or_closed
from logins import connect, key_in, log_in, read_to_end
from zeromq_peers import API_VERSIONS
from zmq.utils.monitor import recv_monitor_message


def request_bytes(url, count):
    """In two requests together."""
    client, first = Client(url), count // 2
    expect(error_or_closed(client, bytes(first - REQUEST_HEADER_BYTES)), 0)
    return error_or_closed(client, bytes(count - first - REQUEST_HEADER_BYTES))


def shake_hands(url, padding):
    """The bytes that it has taken, and whether the server has finished too. ALPN's names pad the hello."""
    context = ssl.create_default_context(cafile="ca.pem")
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    names = 100
    context.set_alpn_protocols(["x" * (10 + (padding + number) // names) for number in range(names)])
    incoming, outgoing, sent = ssl.MemoryBIO(), ssl.MemoryBIO(), 0
    tls, connection = context.wrap_bio(incoming, outgoing, server_hostname="127.0.0.1"), connect(url)

    def persist(step):
        nonlocal sent
        while True:
            with contextlib.suppress(ssl.SSLWantReadError):
                return step()
            sent += outgoing.pending
            connection.sendall(outgoing.read())
            received = connection.recv(1 << 16)
            incoming.write(received) if received else incoming.write_eof()

    persist(tls.do_handshake)
    handshake_bytes = sent + outgoing.pending
    tls.write(len(API_VERSIONS).to_bytes(4, "big") + API_VERSIONS)
    with contextlib.suppress(ssl.SSLError, ConnectionError):
        return handshake_bytes, bool(persist(tls.read))
    return handshake_bytes, False


def tls_bytes(url, count):
    """Whether a request after a whole handshake of so many bytes is served."""
    unpadded, _ = shake_hands(url, 0)
    sent, is_served = shake_hands(url, count - unpadded)
    expect(sent, count)
    return 0 if is_served else "closed"


def curve_bytes(url, count):
    """Whether a handshake whose two commands have so many bytes succeeds. A property pads the second."""
    hello, initiate = 200, 257
    properties = len(b"\x0bSocket-Type....DEALER" + b"\x08Identity...." + b"\5X-Pad....")
    peer = zmq.Context.instance().socket(zmq.DEALER)
    peer.linger, peer.reconnect_ivl = 0, -1
    peer.curve_serverkey = key_in("server.pub")
    peer.curve_publickey, peer.curve_secretkey = key_in("admin.pub"), key_in("admin.key")
    peer.set(zmq.METADATA, b"X-Pad:" + b"x" * (count - hello - initiate - properties))
    events = peer.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED)
    peer.connect(url)
    assert events.poll(DEADLINE_SECONDS * 1000)
    return 0 if recv_monitor_message(events)["event"] == zmq.EVENT_HANDSHAKE_SUCCEEDED else "closed"


def silent_seconds(url, count):
    """How long a silent peer stays connected, rounded down to a multiple of so many."""
    began = time.monotonic()
    read_to_end(connect(url))
    return int(time.monotonic() - began) // count * count


def denials(url, count):
    """How many of so many topics she may not see."""
    request = MetadataRequest[4]([f"t{number}" for number in range(count)], False)
    return sum(topic[0] == 29 for topic in log_in(url, "alice", "PLAIN").call(request).topics)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](sys.argv[2], int(sys.argv[3])))
