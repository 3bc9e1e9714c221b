klog-mirror(1)

# NAME

klog-mirror - restore, migrate or replay topics into any other log

# SYNOPSIS

*klog-mirror* [_OPTION_]... _SOURCE_ _DEST_

# DESCRIPTION

Copies the committed records of _SOURCE_ to _DEST_, with their partition, order,
key, value, headers and timestamp. Each side is a path, a *klog-serve*, a klog
cluster or Kafka. _DEST_ stays writable and has offsets of its own; for a
read-only twin with the same offsets, see *klog-replicate*(1).

_SOURCE_ is a log directory or one topic. _DEST_ is a log directory, or for one
topic its new name in one. A path such as _data/replay_ that does not exist yet is
then taken as a topic; end it with / to mean a directory.

A missing topic is created with the source's partitions and settings, less those
that belong to the source's brokers. Without *--once*, it follows the source, and
takes up new topics and partitions.

The position is stored in the topic \_\_klog\_positions of _DEST_, in the
transaction of the records. However a run has ended, the same command goes on,
and repeats and skips nothing. A second mirror of a topic takes over from the
first. Consumers of _DEST_ need _isolation.level=read_committed_.

Before it writes anything, it refuses a destination that would delete the records
at once, replace their timestamps, or has too few partitions or too small a
_max.message.bytes_. The message names the option to pass. Records that a mirror
has brought from _DEST_ are not sent back, and a ring of three or more mirrors is
refused.

On SIGTERM, SIGINT or SIGHUP it commits what it has, and exits.

# OPTIONS

*--topics* _REGEX_
	Of a log directory, only the topics whose whole name matches.

*--once*
	Copy what is there now, and exit.

*--groups*
	Move each group to the copy of the first record that it has not read at the
	source. A group that has members at _DEST_, or has gone further there, stays.

*--since* _TIME_
	Begin each partition at its first record of this time or later.

*--until* _TIME_
	End each partition before its first record of this time or later. It needs
	*--once* or *--verify*. A later run goes on from there.

*--name* _NAME_
	Keep a position of its own under this name, to copy records into the same
	topic again.

*-c*, *--setting* _NAME_=_VALUE_
	A setting for each topic of _DEST_ that is mirrored into, in place of the
	source's. An existing topic is altered. Repeatable.

*--replicas* _N_
	Copies of each partition of a new topic. Default: the server's.

*--add-partitions*
	Add the partitions that an existing topic lacks. A topic that has been mirrored
	into grows with its source in any case.

*--allow-expiry*
	Copy also the records that the retention of _DEST_ will delete at once.

*--one-way*
	Do not look for a mirror in the other direction or for a ring, and copy also the
	records that have come from _DEST_.

*--dry-run*
	Print what would be created, altered and copied, and change nothing. It refuses
	what a real run would.

*--verify*
	Compare every record of both sides, and change nothing.

*--throttle* _RATE_
	Copy at most so many bytes a second, such as _20M_, all partitions together.

*--report* _DURATION_
	Print each partition's position in the source, the source's end, the lag and
	the bytes copied: this often, and at the end.

*--json*
	With *--report* or *--dry-run*, print one JSON object a line.

*--metrics* _HOST_:_PORT_
	Serve /metrics for Prometheus there, over plain HTTP and to anyone.

*-X* _NAME_=_VALUE_
	For URLs: a setting of the client, on both sides; see *klog*(1). Repeatable.
	_metadata.max.age.ms_ (5s) says how often to look for new topics, partitions
	and commits.

*--config* _FILE_
	For URLs: such settings, one a line.

*--source-config* _FILE_, *--dest-config* _FILE_
	Such a file for one side. It wins over *--config*, and *-X* over both.

*--connect-timeout* _DURATION_
	For URLs: how long to wait for a connection. Default: 10s.

*--retry-for* _DURATION_
	For URLs: how long to retry, once connected. Default: 2m.

*-v*, *--verbose*
	At the end, say what was copied or compared.

*-h*, *--help*
	Show the help.

*--version*
	Show the version.

# EXIT STATUS

*0*
	*--once* has copied all, or *--verify* has found no difference. Without them:
	it was stopped by a signal.

*1*
	Failed, or a topic could not be copied.

*2*
	Wrong usage, or _DEST_ is the source.

*3*
	A log is damaged, or *--verify* has found a difference.

*4*
	_DEST_ is refused, or another mirror has taken over. Or all else was copied, but
	the source had dropped records before they were copied, or did not show all its
	settings or partitions. With *--once* also: an open transaction held records
	back, a record lies too far in the future, a group was not moved, or there is no
	topic.

# EXAMPLES

A backup, its restore, and a check:

```
seq 1000 | klog-append data/orders
klog-read data/orders -g billing -n 400
klog-replicate data backup --once --groups
klog-mirror backup restored --once --groups
klog-mirror backup restored --verify
```

The last hour once more, into another topic:

```
klog-mirror data/orders data/replay --once --since 1h
```

A migration into a server, which could be Kafka as well:

```
klog-serve new &
klog-mirror data kafka://127.0.0.1:9092 --groups &
```

# SEE ALSO

*klog*(1), *klog-replicate*(1), *klog-group*(1), *klog-format*(5)
