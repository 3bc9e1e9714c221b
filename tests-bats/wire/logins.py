"""Clients that do not log in as they should. Usage: logins.py SCENARIO KAFKA_URL ZMQ_URL"""

import base64
import contextlib
import socket
import ssl
import struct
import subprocess
import sys
from pathlib import Path

import zmq
from client import DEADLINE_SECONDS, Client, make_batch
from kafka import KafkaConsumer, KafkaProducer
from kafka.protocol.metadata import MetadataRequest
from kafka.scram import ScramClient

API_VERSIONS, HANDSHAKE, AUTHENTICATE = 18, 17, 36


def string(text):
    return struct.pack(">h", len(text)) + text


def send_token(client, token):
    """The error, and all the rest of the reply."""
    client.send_bytes(AUTHENTICATE, 0, struct.pack(">i", len(token)) + token)
    reply = client.receive_bytes()
    return struct.unpack_from(">h", reply)[0], reply[2:]


def fail_to_log_in(url, user):
    """What the server has shown: the salt, the iterations, and its last reply."""
    client = Client(url)
    client.send_bytes(HANDSHAKE, 1, string(b"SCRAM-SHA-256"))
    assert client.receive_bytes()[:2] == b"\0\0"
    error, challenge = send_token(client, b"n,,n=" + user + b",r=abc")
    assert error == 0
    nonce, salt, iterations = challenge[6:].split(b",")
    ending = send_token(client, b"c=biws," + nonce + b",p=" + base64.b64encode(bytes(32)))
    assert client.receive_bytes() is None
    return base64.b64decode(salt[2:]), iterations, ending


def look_alike(url, _):
    known, unknown = fail_to_log_in(url, b"alice"), fail_to_log_in(url, b"nobody")
    assert known[1:] == unknown[1:]
    assert known[2][0] == 58
    assert len(known[0]) == len(unknown[0])
    assert known[0].isalnum()
    assert unknown[0].isalnum()
    assert fail_to_log_in(url, b"other")[0] != unknown[0]
    print(unknown[0].decode())


def send_too_much(url, _):
    client = Client(url)
    client.socket.sendall(struct.pack(">i", 9000))
    assert client.receive_bytes() is None

    client, answered = Client(url), 0
    while True:
        client.send_bytes(API_VERSIONS, 0, bytes(1000))
        if client.receive_bytes() is None:
            break
        answered += 1
    assert answered == 8

    for token in b"", b"\xff" * 100, b"n,,", b"n,a=admin,n=alice,r=abc", b"p=tls-unique,,n=alice,r=abc":
        client = Client(url)
        client.send_bytes(HANDSHAKE, 1, string(b"SCRAM-SHA-256"))
        client.receive_bytes()
        assert send_token(client, token)[0] == 58
        assert client.receive_bytes() is None


def connect(url):
    host, port = url.partition("://")[2].split(":")
    return socket.create_connection((host, int(port)), DEADLINE_SECONDS)


def read_to_end(connection):
    try:
        while connection.recv(1000):
            pass
    except ConnectionResetError:
        pass


def stay_silent(*urls):
    for connection in [connect(url) for url in urls]:
        read_to_end(connection)


def endless_handshake(url, _):
    """One ClientHello of 100 KB, in records of the usual size."""
    hello = b"\x01" + (100_000).to_bytes(3, "big") + bytes(20_000)
    connection = connect(url)
    connection.sendall(
        b"".join(b"\x16\x03\x03" + string(hello[at : at + 5000]) for at in range(0, 20_000, 5000))
    )
    read_to_end(connection)


def old_tls(url, _):
    context = ssl.create_default_context(cafile="ca.pem")
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    assert context.wrap_socket(connect(url), server_hostname="127.0.0.1").version() == "TLSv1.2"
    context.set_ciphers("DEFAULT@SECLEVEL=0")
    context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1_1
    try:
        context.wrap_socket(connect(url), server_hostname="127.0.0.1")
    except ssl.SSLError as error:
        print(error.reason)


def bare_tokens(url, _):
    """kafka-python has only the first version of the handshake."""
    for mechanism in "PLAIN", "SCRAM-SHA-256":
        settings = {
            "bootstrap_servers": url.removeprefix("kafka://"),
            "api_version": (2, 1),
            "security_protocol": "SASL_SSL",
            "ssl_cafile": "ca.pem",
            "sasl_mechanism": mechanism,
            "sasl_plain_username": "admin",
            "sasl_plain_password": "admin-secret",
        }
        KafkaProducer(**settings).send("t", mechanism.encode()).get(DEADLINE_SECONDS)
    assert next(KafkaConsumer("t", auto_offset_reset="earliest", **settings)).value == b"PLAIN"


def key_in(path):
    return Path(path).read_bytes().split()[2]


def with_curve(url, user, routing_id):
    client = Client("inproc://unused")
    client.socket = zmq.Context.instance().socket(zmq.DEALER)
    client.socket.rcvtimeo, client.socket.linger, client.socket.routing_id = 1000, 0, routing_id
    client.socket.curve_serverkey = key_in("server.pub")
    client.socket.curve_publickey = key_in(f"{user}.pub")
    client.socket.curve_secretkey = key_in(f"{user}.key")
    client.socket.connect(url)
    return client


def same_routing_id(_, url):
    """A ROUTER ignores a peer while it has not noticed that the former one of that id has left."""
    for user, expected in ("admin", 0), ("alice", 29):
        for _ in range(DEADLINE_SECONDS):
            client = with_curve(url, user, b"worker")
            try:
                assert client.produce("t", make_batch([user.encode()]))[0] == expected
                break
            except zmq.Again:
                pass
            finally:
                client.socket.close()
        else:
            raise TimeoutError


def with_tls(url):
    client = Client(url)
    client.socket = ssl.create_default_context(cafile="ca.pem").wrap_socket(
        client.socket, server_hostname="127.0.0.1"
    )
    client.incoming = client.socket.makefile("rb")
    return client


def log_in(url, user, mechanism):
    client = with_tls(url)
    client.send_bytes(HANDSHAKE, 1, string(mechanism.encode()))
    assert client.receive_bytes()[:2] == b"\0\0"
    if mechanism == "PLAIN":
        assert send_token(client, f"\0{user}\0{user}-secret".encode())[0] == 0
    else:
        scram = ScramClient(user, f"{user}-secret", mechanism)
        scram.process_server_first_message(send_token(client, scram.first_message().encode())[1][6:].decode())
        assert send_token(client, scram.final_message().encode())[0] == 0
    return client


def outlive_password(url, _):
    """Idle while the password changes, so that no request comes between a removal and the new one."""
    renew = "echo fresh | klog-cluster user add data alice"
    for change in renew, f"klog-cluster user remove data alice && {renew}":
        subprocess.check_call("echo alice-secret | klog-cluster user add data alice", shell=True)
        clients = [log_in(url, "alice", mechanism) for mechanism in ("PLAIN", "SCRAM-SHA-512")]
        bystander = log_in(url, "admin", "SCRAM-SHA-256")
        assert [client.metadata("t")[0] for client in clients] == [29, 29]
        subprocess.check_call(change, shell=True)
        bystander.send_bytes(API_VERSIONS, 0, b"")  # This makes the server look at its files.
        assert bystander.receive_bytes()
        for client in clients:
            client.send_bytes(API_VERSIONS, 0, b"")
            assert client.receive_bytes() is None


def flood_log(url, _):
    log_in(url, "alice", "PLAIN").call(MetadataRequest[4]([f"t{number}" for number in range(120)], False))
    for size in range(120):
        client = with_tls(url)
        client.socket.sendall(struct.pack(">i", 2**30 + size))
        with contextlib.suppress(ssl.SSLError):
            read_to_end(client.socket)


def crowd_of_strangers(url, _):
    strangers = [connect(url) for _ in range(20)]
    assert log_in(url, "admin", "PLAIN").create("t") == 0
    read_to_end(strangers[0])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
