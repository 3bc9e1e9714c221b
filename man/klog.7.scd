klog(7)

# NAME

klog - records, topics, groups and replicas: the concepts

# DESCRIPTION

klog is a commit log: writers add records at the end, and any number of readers
go through them in order, each at its own pace. Reading removes nothing. Its
model, its files and its protocol are those of Apache Kafka.

The directory is the whole system. The tools coordinate through the kernel's file
locks, so all but the network works without a daemon. *klog*(1) lists the tools.

# THE LOG

*Record*
	A value, a key, headers and a timestamp. Key and value are any bytes, or null,
	which is not the same as empty.

*Partition*
	A sequence of records, and the only thing that has an order. It is a
	directory, such as _data/orders-0_.

*Offset*
	A record's number in its partition. It never changes. Compaction and repair
	leave gaps. A partition's _start_ is the offset of the oldest record that it
	may still hold, and its _end_ the offset that the next one gets.

*Topic*
	One or more partitions under one name, with their settings. Records with the
	same key go to the same partition, and so keep their order, as long as the
	number of partitions stays the same. See *klog-topic*(1).

*Log directory*
	A directory of topics, such as _data_.

*Batch*
	Records that are written, compressed and checksummed together. A reader gets
	a batch whole or not at all.

*Segment*
	A file of batches, named after its first offset. Only a partition's last
	segment, the _active_ one, grows. Beside each lie two indexes, which are only
	caches. See *klog-format*(5).

# WRITING

Any number of processes may append to a partition. They take turns batch by
batch, and one that is killed blocks nobody.

A batch that is _written_ survives the death of any process, and readers may see
it. Once it is _synced_, it survives a power cut too. A record is _acknowledged_
when *klog-append*(1) prints its offset or exits with 0, and by default it is
synced by then.

A _transaction_ writes to several partitions, and all of it counts or none. Readers
stop at an open one. It ends with a _marker_ in each partition, which takes an
offset. If its writer on a path is killed, readers go on at once, and the next
writer, server, *klog-retain*(1), *klog-compact*(1) or repair adds the markers.

A crash may leave half a batch at the end of the log. Readers stop before such a
_torn tail_, and the next writer moves it to a _side file_. Bad bytes among what
was stored are _damage_: tools name it and exit with 3, and nothing cuts it out
but a repair. A segment or a partition that has vanished is damage too. See
*klog-check*(1).

# READING

A reader takes no lock and needs no permission to write. It starts at an offset
or a time, and ends at the log's end or _follows_ it. See *klog-read*(1).

A _consumer group_ is a name under which readers share a topic. Each partition
has one reader in the group at a time. That member _commits_ the offset up to
which it has dealt with the records, and whoever gets the partition next goes on
from there. So each record is delivered at least once: after a crash, those since
the last commit come again. The distance from the commit to the end is the
group's _lag_. See *klog-group*(1).

# FORGETTING

Records stay until one of these runs, from cron or in *klog-serve*(1), which
applies what somebody has set. Writers and readers go on meanwhile.

*Retention*
	Deletes a partition's oldest segments, by age or size, whether or not they
	were read, unless the topic names groups to wait for. See *klog-retain*(1).

*Compaction*
	Keeps only the newest record of each key, which makes the topic a table. A
	record with a null value, a _tombstone_, deletes its key. See
	*klog-compact*(1).

# THE NETWORK

*klog-serve*(1) makes a log directory a _broker_. It answers Kafka's requests
over TCP and over ZeroMQ; see *klog-protocol*(7). Kafka's clients work with it,
and klog's tools take its URL, or that of a Kafka broker, in place of a path.

# REPLICAS

*klog-replicate*(1) keeps a _copy_: the same batches at the same offsets, a
little later. It keeps what its source trims or expires, but not a key that is
_erased_ there. A copy refuses writers until it is _promoted_.

*klog-mirror*(1) keeps a _mirror_: the same records in an ordinary topic, which has
offsets of its own and takes other writers too.

In a _cluster_, each partition has _replicas_ on several brokers. One, the
_leader_, takes the writes, and its _followers_ copy them. Those that keep up are
_in sync_. The _high watermark_ is the offset below which all of these have the
records; consumers see nothing above it, and a write with _acks=all_ is
acknowledged once it lies below.

If a leader fails, the broker that is the _controller_ elects a replica that has
all acknowledged records. That begins a new _leader epoch_, a number in each
batch, by which a returning replica finds where its log has diverged. Apache
ZooKeeper holds what the brokers have agreed on. See *klog-cluster*(1).

# EXAMPLES

A key's records keep their order, and a group gets each of them once:

```
klog-topic create data/scores --partitions 2 \\
    -c cleanup.policy=compact
printf 'ann:1\\nbob:1\\nann:2\\n' | klog-append data/scores -K :
klog-read data/scores -g report -F '%p:%o %k %s\\n'
klog-group describe data report
```

Compaction drops ann's first record, and leaves the other offsets as they are:

```
klog-compact data/scores --roll
klog-read data/scores -F '%p:%o %k %s\\n'
```

# SEE ALSO

*klog*(1), *klog-format*(5), *klog-protocol*(7)
