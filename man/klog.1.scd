klog(1)

# NAME

klog - Kafka's commit log as a Unix toolkit

# SYNOPSIS

*klog* _COMMAND_ [_ARGUMENT_]...

# DESCRIPTION

klog keeps records in append-only files in Apache Kafka's format. Any number of
processes may write and read at once, and there is no daemon. *klog*(7) explains
topics, partitions, offsets and groups.

*klog* _NAME_ runs *klog-*_NAME_: the one beside *klog*, or else one on *PATH*.
*klog* alone lists the tools. This page holds what they have in common.

# COMMANDS

*append*
	Store each line of the input as a record. See *klog-append*(1).

*read*
	Print records, and follow new ones. See *klog-read*(1).

*group*
	Run workers, and manage consumer groups. See *klog-group*(1).

*topic*
	Manage topics and their settings. See *klog-topic*(1).

*dump*
	Show the structure of any file in a log directory. See *klog-dump*(1).

*retain*
	Delete the oldest segments, by age or size. See *klog-retain*(1).

*check*
	Verify a log directory, and repair it. See *klog-check*(1).

*index*
	Print, search and rebuild indexes. See *klog-index*(1).

*compact*
	Keep only the newest record of each key, or erase a key. See *klog-compact*(1).

*serve*
	Put a log directory on the network. See *klog-serve*(1).

*replicate*
	Keep a copy of a path, a server or a cluster's leaders. See *klog-replicate*(1).

*mirror*
	Restore, migrate or replay topics into any other log. See *klog-mirror*(1).

*cluster*
	Promote a copy, and look after a cluster. See *klog-cluster*(1).

*help* [_NAME_]
	List the tools, or show the help of one.

# OPTIONS

*-h*, *--help*
	Show the help.

*--version*
	Show the version.

# TARGETS

_data/orders_
	The topic _orders_ in the log directory _data_, with all its partitions.

_data/orders-2_
	One partition. If there is also a topic _orders-2_, it means that topic, and
	_data/orders-2/_ the partition.

_data/orders-2/00000000000000000000.log_
	One segment, wherever it was copied to. For tools that only read.

_data_
	Every topic of a log directory. Readers leave out those that begin with two
	underscores, unless *--topics* matches them.

A topic's name has 1 to 249 letters, digits, dots, underscores and hyphens. A
new path that ends in _-0_ makes that partition. A new path such as
_data/logs-2026_ could be a topic or a partition, and is refused: make the topic
with *klog-topic create* first.

# VALUES

_SIZE_
	1048576, 1M or 1MiB (powers of 1024), or 1.5GB (powers of 1000).

_DURATION_
	500ms, 90s, 12h, 7d, 1w or 1h30m.

_TIME_
	2026-01-31T12:00:00Z, the same with a space, a bare date, *now*, a duration
	meaning "ago", or @ and an epoch time: seconds up to 10 digits, else
	milliseconds. Without a zone, it is local time. If the clocks show it twice,
	it is the later for *--until*, and otherwise the earlier; the local zone's
	abbreviation, such as CEST, says which.

_SEP_, _FORMAT_
	These understand \\n, \\r, \\t, \\0, \\\\ and \\xNN.

# OUTPUT

Data goes to standard output, and everything else to standard error. Success is
silent. A tool whose output is a closed pipe ends quietly, but for a group's
member, which says what comes again. Any other failed write is an error.

# URLS

*klog-append*, *klog-read*, *klog-topic* (but for *du*) and *klog-group* also
take a URL as their target. So do *klog-replicate*, *klog-mirror*, *klog-cluster*
and *klog-compact --erase*. Without the topic, it stands for a log directory.

_tcp://host:7450/orders_, _ipc:///run/klog.sock/orders_
	A topic of *klog-serve*, over ZeroMQ.

_kafka://host:9092/orders_
	A topic of any server that speaks Kafka's protocol.

Several hosts may be given, with commas. *-X* and *--config* take _client.id_,
_request.timeout.ms_ (30s), _metadata.max.age.ms_ (5s),
_max.partition.fetch.bytes_ (1M), _session.timeout.ms_ (10s),
_heartbeat.interval.ms_ (1s) and _max.poll.interval.ms_ (5m).

For *kafka://*, they also take librdkafka's _security.protocol_,
_ssl.ca.location_, _ssl.certificate.location_, _ssl.key.location_,
_ssl.key.password_, _ssl.endpoint.identification.algorithm_ (https),
_enable.ssl.certificate.verification_ (true), _sasl.mechanism_ (SCRAM-SHA-512),
_sasl.username_ and _sasl.password_. For ZeroMQ, _curve.key.location_ is the
client's secret key, and _curve.server.key.location_ a file with the public keys
of the servers. Keep passwords in a *--config* file: a tool wipes them from its
command line as it starts, but other users can see them until then.

A *--config* file holds Java properties, so a backslash in a value is written
twice. The file of a Java or librdkafka client works as it is, with
_sasl.jaas.config_ and with stores in PEM. Its settings that klog has no use for,
such as _bootstrap.servers_ and _group.id_, are passed over. One about security
that klog cannot honour, and one that no client knows, is an error.

# EXIT STATUS

*0*
	Done.

*1*
	Failed.

*2*
	Wrong usage.

*3*
	Damaged data was found, or a segment or a partition is lost.

*4*
	A stated condition did not hold, or a part is missing from what was printed,
	shipped, copied or erased.

# ENVIRONMENT

*TZ*
	The zone of times that name none.

*NO_COLOR*
	If set, reports on a terminal are plain text.

# EXAMPLES

```
seq 100 | klog append data/numbers
klog read data/numbers --tail 3
klog topic describe data/numbers
```

# SEE ALSO

*klog*(7), *klog-format*(5), *klog-protocol*(7), *klog-append*(1), *klog-read*(1),
*klog-topic*(1)
