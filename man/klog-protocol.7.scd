klog-protocol(7)

# NAME

klog-protocol - how a client talks to klog-serve

# DESCRIPTION

*klog-serve*(1) answers the requests of Apache Kafka's protocol on two transports.
On *kafka://*, each message follows its length (i32) on a TCP connection, so any
Kafka client works. On *tcp://* and *ipc://*, ZeroMQ carries the same messages.

This page has what a ZeroMQ client needs to write, to read, to take part in a
group, and to run transactions. It gives one version of each request; Kafka's
protocol guide describes the other versions, and the requests for administration.

# ZEROMQ

Connect a DEALER socket, of ZeroMQ 4 or later, to the server's ROUTER. A message
is one request or one response, in one frame, without a length and without an
empty frame before it. So a REQ socket does not work. On the wire that is ZMTP
3.0 or 3.1, with the mechanism NULL or CURVE. With NULL, the server refuses a REQ
at the handshake, and answers a heartbeat but ignores its time to live.

Requests need not wait for each other, and responses come in their order. So a
Fetch that waits holds back what follows it: give it a socket of its own. The
server reads one request ahead, so a second one also holds back ZeroMQ's own
heartbeats.

An empty message from the server means that the connection is closed. Make a new
socket. That happens after a request that is malformed, unknown or larger than
_socket.request.max.bytes_ (32M), after a Produce with _acks_ 0 that has failed,
and after 1,024 frames in a row that complete no request, such as heartbeats. An
idle connection is closed without that message.

Set *ZMQ_RECONNECT_IVL* to -1, or a queued request could overtake one that was
lost. A DEALER does not report a lost connection, so wait with a timeout or watch
it with a socket monitor, and then make a new socket.

If the server has _curve.key.location_, set *ZMQ_CURVE_SERVERKEY* to its public
key, and your own pair, whose public key names the user. SASL is for *kafka://* only.

The brokers of a cluster also open lifelines to this listener, which are not
ZeroMQ. A broker sends _klog-lifeline-1_, the incarnation that the server has
registered and its own, with spaces between them. The server answers with the
same bytes, possibly after the start of ZeroMQ's greeting, and keeps the
connection until its process ends. It closes one that names another incarnation.

# ENCODING

Integers are signed and big-endian: _i8_, _i16_, _i32_ and _i64_. A _str_ is a
length (i16) and so many bytes of UTF-8; _bytes_ has an i32 for its length. A
_uuid_ is 16 bytes. [...] is an array: a count (i32), and so many of what stands
inside. A length or count of -1 is null. Times are epoch milliseconds. Each
message begins with a header:

```
request    key i16, version i16, correlation_id i32, client_id str
response   correlation_id i32
```

The response repeats the correlation id, which the client chooses. Below, > is
what follows the header in the request, and < in the response. _throttle_ is
always 0, and _error_ is 0 for success.

# FINDING A PARTITION

## ApiVersions: key 18, version 0

```
>
< error i16, [key i16, lowest_version i16, highest_version i16]
```

A client need not ask.

## Metadata: key 3, version 4

```
> [topic str], create i8
< throttle i32, [broker i32, host str, port i32, rack str],
  cluster_id str, controller i32,
  [error i16, topic str, is_internal i8,
   [error i16, partition i32, leader i32,
    [replica i32], [in_sync i32]]]
```

Any broker answers. A null array asks for all topics. With _create_ 1, a missing
topic is created. The addresses are for the transport on which you have asked; for
*ipc://*, _host_ is the socket's path. Send Produce, Fetch and ListOffsets to the
partition's _leader_, which is -1 while there is none.

# WRITING

## Produce: key 0, version 7

```
> transactional_id str, acks i16, timeout_ms i32,
  [topic str, [partition i32, batch bytes]]
< [topic str, [partition i32, error i16, base_offset i64,
               append_time i64, log_start i64]], throttle i32
```

_transactional_id_ is null outside a transaction, here and in InitProducerId.

Each partition gets exactly one batch, as in *klog-format*(5): format 2, with base
offset 0 and offset deltas that count up from 0. With _acks_ -1, the response
comes once all replicas in sync have synced the batch; with 1, once the leader has
written it; with 0, never. After _timeout_ms_, but no sooner than 500 ms, the error is
7 (REQUEST_TIMED_OUT), and the batch may or may not be stored. An idempotent
producer's batch that has not been written by then gets 56 (KAFKA_STORAGE_ERROR).

The client chooses the partition. To agree with *klog-append* and Kafka's Java
client, take MurmurHash2 of the key with the seed 0x9747b28c, clear its top bit,
and take the remainder by the number of partitions.

## InitProducerId: key 22, version 0

```
> transactional_id str, timeout_ms i32
< throttle i32, error i16, producer_id i64, producer_epoch i16
```

To have a batch stored once however often it is sent, put these two in its header.
Its base sequence is the number of records that this producer has sent to the
partition before, modulo 2^31. Keep at most five batches of a partition unanswered,
and after a failure send them again unchanged and in order.

# READING

## ListOffsets: key 2, version 1

```
> replica i32 (-1), [topic str, [partition i32, time i64]]
< [topic str, [partition i32, error i16, time i64, offset i64]]
```

It finds the first record at or after _time_, or else gives the offset -1. The
_time_ -2 asks for the partition's start, and -1 for its end.

## Fetch: key 1, version 10

```
> replica i32 (-1), max_wait_ms i32, min_bytes i32, max_bytes i32,
  only_committed i8, session i32 (0), session_epoch i32 (-1),
  [topic str, [partition i32, leader_epoch i32 (-1), offset i64,
               log_start i64 (-1), max_bytes i32]],
  forgotten i32 (0)
< throttle i32, error i16, session i32,
  [topic str, [partition i32, error i16, high_watermark i64,
               last_stable i64, log_start i64,
               [producer_id i64, first_offset i64], batches bytes]]
```

The response comes once there are _min_bytes_, or after _max_wait_ms_. Its first
batch comes whole, whatever its size. Check each batch's CRC, skip control batches,
and skip records below the offset that you have asked for. Fetch next from the last
batch's base offset plus its last offset delta plus 1, also if it has no records:
compaction leaves gaps. A gap at the end comes as a batch without records, so an
empty answer never means one. With _only_committed_ 1, the server leaves out the batches
of aborted transactions, and stops at _last_stable_, where the oldest open one begins.

# GROUPS

Send these requests to the group's coordinator, which any broker names.

## FindCoordinator: key 10, version 1

```
> name str, kind i8
< throttle i32, error i16, message str, broker i32, host str,
  port i32
```

_kind_ is 0 for a group, and 1 for a transactional id.

## OffsetCommit: key 8, version 2

```
> group str, generation i32, member str, retention_ms i64 (-1),
  [topic str, [partition i32, offset i64, metadata str]]
< [topic str, [partition i32, error i16]]
```

_offset_ is that of the next record to read. While the group has no members, a
client may commit without joining, with _generation_ -1 and an empty _member_.

## OffsetFetch: key 9, version 1

```
> group str, [topic str, [partition i32]]
< [topic str, [partition i32, offset i64, metadata str, error i16]]
```

_offset_ is -1 where nothing is committed.

## JoinGroup: key 11, version 1

```
> group str, session_timeout_ms i32, rebalance_timeout_ms i32,
  member str, type str ("consumer"),
  [assignor str, subscription bytes]
< error i16, generation i32, assignor str, leader str, member str,
  [member str, subscription bytes]

subscription   version i16 (0), [topic str], user_data bytes
```

Join with an empty _member_, and use the one in the response from then on. The
member that is the _leader_ gets all subscriptions, and divides the partitions.
klog's tools offer the assignor *range*: of each topic, the members in the order of
their ids get runs of partitions, and the first ones get one more if some are left.

## SyncGroup: key 14, version 0

```
> group str, generation i32, member str,
  [member str, assignment bytes]
< error i16, assignment bytes

assignment   version i16 (0), [topic str, [partition i32]],
             user_data bytes
```

Each member sends it after joining. The array is empty, except the leader's.

## Heartbeat: key 12, version 0

```
> group str, generation i32, member str
< error i16
```

Send it several times in each session timeout.

## LeaveGroup: key 13, version 0

```
> group str, member str
< error i16
```

# TRANSACTIONS

Find the coordinator of a transactional id, and send it InitProducerId with that
id. This fences the id's last owner, and aborts what it has left open. The server
aborts a transaction that stays open for longer than _timeout_ms_.

A transaction begins with its first AddPartitionsToTxn or AddOffsetsToTxn. Its
batches have bit 4 of their attributes set, and go in a Produce that names the id,
with _acks_ -1. Sequence numbers go on from one transaction to the next.

## AddPartitionsToTxn: key 24, version 0

```
> transactional_id str, producer_id i64, producer_epoch i16,
  [topic str, [partition i32]]
< throttle i32, [topic str, [partition i32, error i16]]
```

Add a partition before the transaction's first batch for it. If one partition is
refused, none is added, and the others get 55.

## AddOffsetsToTxn: key 25, version 0

```
> transactional_id str, producer_id i64, producer_epoch i16,
  group str
< throttle i32, error i16
```

## TxnOffsetCommit: key 28, version 0

```
> transactional_id str, group str, producer_id i64,
  producer_epoch i16,
  [topic str, [partition i32, offset i64, metadata str]]
< throttle i32, [topic str, [partition i32, error i16]]
```

Send it to the group's coordinator, after AddOffsetsToTxn. The offsets count only
if the transaction commits. From version 3 on, it also names the member and its
generation, and a member that the group has left behind is refused.

## EndTxn: key 26, version 2

```
> transactional_id str, producer_id i64, producer_epoch i16,
  commits i8
< throttle i32, error i16
```

Send it once all batches are acknowledged. Without an answer, send it again: a
transaction that has ended in the same way gets 0. If the answer is then 90, it may
have ended in either way. The producer's next control batch after one of the
transaction's batches tells which.

These versions make up Kafka's older protocol. The response to ApiVersions 3 and
later has the feature _transaction.version_ at level 2, which offers the newer one.
There, Produce 12 and TxnOffsetCommit 5 add their partitions by themselves, and
EndTxn 5 answers with the producer id and epoch of the next transaction, whose
sequence numbers begin at 0.

# ERRORS

The codes are Kafka's. These are the ones that a client should expect.

*3*, *5*, *6*, *56*
	The partition is unknown, has no leader, has another, or cannot be stored. Ask
	for Metadata, and try again.

*7*, *19*, *20*
	The replicas were too slow or too few. Try again. After 7 and 20, the batch may
	be in the log.

*14*, *15*, *16*
	The coordinator is not ready, or is another. Find it, and try again.

*22*, *25*, *27*
	The group has moved on. Stop reading and join again; after 25, with an empty
	_member_. After 27, commit first.

*1*
	The offset lies outside the log.

*2*
	The batch that was sent, or the one to be fetched, is damaged.

*10*, *18*, *32*, *87*
	The batch is too large for the topic or for a segment, has a timestamp out of
	range, or is otherwise not valid.

*29*, *30*, *31*, *53*
	No rule allows that on the topic, the group, the cluster or the transactional
	id, or the files' permissions do not, for a client of the same machine that has
	not logged in.

*45*, *47*
	The producer's sequence has a gap, or its epoch is old.

*48*, *49*, *90*, *120*
	The transaction is not in a state for that, the id has expired, or another owner
	or the timeout has fenced the producer. Abort, and send InitProducerId again.

*50*
	The timeout is longer than _transaction.max.timeout.ms_.

*51*
	The last transaction is still ending. Try again.

# ALL REQUESTS

With their keys and versions. Produce 0 to 2 are advertised, as librdkafka does
not compress otherwise, and refused. Most other requests of Kafka's clients get
the error 35 (UNSUPPORTED_VERSION), and the rest close the connection.

```
 0 Produce               3-13   30 CreateAcls                    1-3
 1 Fetch                 4-18   31 DeleteAcls                    1-3
 2 ListOffsets           1-10   32 DescribeConfigs               1-4
 3 Metadata              0-13   33 AlterConfigs                  0-2
 8 OffsetCommit          2-10   34 AlterReplicaLogDirs           1-2
 9 OffsetFetch           1-10   35 DescribeLogDirs               0-4
10 FindCoordinator       0-6    36 SaslAuthenticate              0-2
11 JoinGroup             0-9    37 CreatePartitions              0-3
12 Heartbeat             0-4    42 DeleteGroups                  0-2
13 LeaveGroup            0-5    43 ElectLeaders                  0-2
14 SyncGroup             0-5    44 IncrementalAlterConfigs       0-1
15 DescribeGroups        0-6    45 AlterPartitionReassignments   0-1
16 ListGroups            0-5    46 ListPartitionReassignments    0-0
17 SaslHandshake         0-1    47 OffsetDelete                  0-0
18 ApiVersions           0-4    48 DescribeClientQuotas          0-1
19 CreateTopics          0-7    49 AlterClientQuotas             0-1
20 DeleteTopics          0-6    50 DescribeUserScramCredentials  0-0
21 DeleteRecords         0-2    51 AlterUserScramCredentials     0-0
22 InitProducerId        0-5    60 DescribeCluster               0-2
23 OffsetForLeaderEpoch  2-4    61 DescribeProducers             0-0
24 AddPartitionsToTxn    0-5    65 DescribeTransactions          0-0
25 AddOffsetsToTxn       0-4    66 ListTransactions              0-2
26 EndTxn                0-5    68 ConsumerGroupHeartbeat        0-1
27 WriteTxnMarkers       1-2    69 ConsumerGroupDescribe         0-1
28 TxnOffsetCommit       0-5    74 ListConfigResources           0-1
29 DescribeAcls          1-3    75 DescribeTopicPartitions       0-0
```

Brokers, *klog-replicate*, *klog-compact* and *klog-cluster* also use requests of
klog's own, which are framed like Kafka's, and which other clients have no need of:

```
10000 ReplicaFetch    0-1    10006 ShippingPositions  0-0
10001 ClusterState    0-0    10007 FetchErasures      0-0
10002 Inventory       0-0    10008 RecordErasure      0-0
10003 MovePartitions  0-0    10009 CarryOutErasures   0-0
10004 Elect           0-0    10010 WriteMarkers       0-0
10005 Recover         0-0    10011 FindTransactions   0-0
                             10100 DescribeUserKeys   0-0
                             10101 AlterUserKeys      0-0
```

## ReplicaFetch: key 10000, version 1

```
> replica i32, max_wait_ms i32, max_bytes i32,
  [topic str, [partition i32, topic_id uuid, leader_epoch i32,
               end i64, synced i64, last_epoch i32, last_crc i64,
               high_watermark i64, log_start i64, max_bytes i32]],
  session i32, session_epoch i32,
  [forgotten_topic str, [partition i32]], interrupts i8
< error i16,
  [topic str, [partition i32, error i16, high_watermark i64,
               diverging_epoch i32, diverging_end i64, differs i8,
               log_start i64, end i64, through i64,
               purged_below i64, purge_id i64, batches bytes]],
  session i32, [changed_topic str, [partition i32]], stamp i64
```

Version 0 ends before _session_, in both directions. _replica_ is a follower's
broker, or -1 for a copy. A request says how far the asker's log goes and what it
knows, which for a follower is its acknowledgement. A partition gets an answer
only if there is news or an error, or if its _high_watermark_ is -1.

A session is opened with _session_epoch_ 0, and continued with the _session_ of
the response and the epochs 1, 2 and so on. Epoch -1 wants none. In a session, a
partition stays asked for until it is answered or forgotten. After the error 70 or
71, or a response with _session_ 0, name all partitions again, with epoch 0.

_changed_ lists the partitions without an answer that were named, or whose files
may have changed. Only those and the answered ones can have a new erasure or
shipping position. _stamp_ changes whenever a topic, a setting, a leader or an
access rule may have.

A follower has one session with a leader. That session ends when the follower opens
another, or is silent for _replica.lag.time.max.ms_. With _interrupts_ 1, on a
second connection, a request only ends the wait of the session's fetch.

# A CLIENT

This program, _client.py_, appends its arguments to partition 0 of a topic, and
prints that partition. It needs Debian's python3-zmq and python3-crc32c. To stay
short, it retries nothing and reads no compressed batches.

```
import io, struct, sys, time
import crc32c, zmq

def pack(layout, *values):
    return struct.pack(">" + layout, *values)

def text(value):
    return pack("h", len(value.encode())) + value.encode()

def varint(number):
    number, out = number << 1 ^ number >> 63, b""
    while number > 127:
        number, out = number >> 7, out + bytes([number & 127 | 128])
    return out + bytes([number])

class Reader(io.BytesIO):
    def take(self, layout):
        layout = struct.Struct(">" + layout)
        return layout.unpack(self.read(layout.size))
    def one(self, layout): return self.take(layout)[0]
    def some(self, count): return self.read(max(count, 0))
    def text(self): return self.some(self.one("h")).decode()
    def check(self):
        if error := self.one("h"): sys.exit(f"error {error}")
    def varint(self):
        number = shift = 0
        while (byte := self.one("B")) > 127:
            number, shift = number | (byte & 127) << shift, shift + 7
        number |= byte << shift
        return number >> 1 ^ -(number & 1)

def connect(url):
    socket = zmq.Context.instance().socket(zmq.DEALER)
    socket.reconnect_ivl, socket.linger = -1, 0
    socket.rcvtimeo = 30000
    socket.connect(url)
    return socket

def call(socket, key, version, body):
    socket.send(pack("hhi", key, version, 1) + text("demo") + body)
    return Reader((socket.recv() or sys.exit("closed"))[4:])

def leader(url, topic):
    body = pack("i", 1) + text(topic) + pack("b", 1)
    reply, urls = call(connect(url), 3, 4, body), {}
    for _ in range(reply.one("4xi")):
        broker, host = reply.one("i"), reply.text()
        urls[broker] = f"tcp://{host}:{reply.one('i')}"
        reply.text()
    reply.text(), reply.take("ii"), reply.check(), reply.text()
    for _ in range(reply.one("xi")):
        partition, broker = reply.take("2xii")
        if partition == 0: return connect(urls[broker])
        for _ in range(2): reply.some(4 * reply.one("i"))

def only(topic):  # One topic, and of it partition 0.
    return pack("i", 1) + text(topic) + pack("ii", 1, 0)

def produce(socket, topic, values):
    now, count = int(time.time() * 1000), len(values)
    rest = pack("hiqq", 0, count - 1, now, now)
    rest += pack("qhii", -1, -1, -1, count)
    for delta, value in enumerate(values):
        record = bytes(1) + varint(0) + varint(delta) + varint(-1)
        record += varint(len(value)) + value + varint(0)
        rest += varint(len(record)) + record
    crc = crc32c.crc32c(rest)
    batch = pack("qiibI", 0, 9 + len(rest), -1, 2, crc) + rest
    body = pack("hhi", -1, -1, 30000) + only(topic)
    reply = call(socket, 0, 7, body + pack("i", len(batch)) + batch)
    reply.read(len(only(topic))), reply.check()

def start(socket, topic):
    body = pack("i", -1) + only(topic) + pack("q", -2)
    reply = call(socket, 2, 1, body)
    reply.read(len(only(topic))), reply.check()
    return reply.one("8xq")

def fetch(socket, topic, offset):  # Prints; returns the next offset.
    body = pack("iiiibii", -1, 0, 1, 1 << 20, 1, 0, -1) + only(topic)
    body += pack("iqqii", -1, offset, -1, 1 << 20, 0)
    reply = call(socket, 1, 10, body)
    reply.read(10 + len(only(topic))), reply.check()
    reply.some(16 * reply.one("24xi"))
    batches = Reader(reply.some(reply.one("i")))
    while header := batches.read(21):
        base, length, crc = struct.unpack(">qi5xI", header)
        batch = Reader(batches.read(length - 9))
        if crc32c.crc32c(batch.getvalue()) != crc: sys.exit("CRC")
        attributes, last_delta, count = batch.take("hi30xi")
        if attributes & 7: sys.exit("compressed")
        for _ in range(0 if attributes & 32 else count):
            record = Reader(batch.read(batch.varint()))
            record.read(1), record.varint()
            number = base + record.varint()
            key, value = (record.some(record.varint()) for _ in "kv")
            if number >= offset: print(number, value.decode())
        offset = base + last_delta + 1
    return offset

url, topic, *words = sys.argv[1:]
socket = leader(url, topic)
if words: produce(socket, topic, [word.encode() for word in words])
offset = start(socket, topic)
while (following := fetch(socket, topic, offset)) != offset:
    offset = following
```

# EXAMPLES

```
klog-serve data &
/usr/bin/python3 client.py tcp://127.0.0.1:7450 greetings hello world
klog-read data/greetings
```

# SEE ALSO

*klog*(7), *klog-serve*(1), *klog-format*(5), *zmq_socket*(3), *zmq_curve*(7)
