klog-replicate(1)

# NAME

klog-replicate - keep a copy of a path, a server or a cluster's leaders

# SYNOPSIS

*klog-replicate* [_OPTION_]... _SOURCE_ _DIR_

*klog-replicate* [_OPTION_]... _DIR_

# DESCRIPTION

Keeps the log directory _DIR_ a follower of _SOURCE_, with the same batches at
the same offsets. _SOURCE_ is a topic or a whole log directory: a path, a
*klog-serve* or a Kafka cluster. New topics, partitions and settings are taken
over as they appear. It goes on where the last run ended, however that ended,
and reconnects by itself.

A copy can be read, served and copied in turn. It refuses writers until
*klog-cluster promote* has run on it.

The copy keeps what the source deletes by retention or trim, and a topic that the
source deletes. If the source has dropped records that the copy lacks, their range
is named on standard error, and the copy goes on.

If the source may have dropped tombstones that the copy has not seen, the
partition is copied afresh from the source's start. The old records stay until the
new ones are whole, and those below that start stay for good.

The positions of *klog-append --source* are copied with the records, so shipping
goes on in a promoted copy without repeating a line.

A topic with another id than its source, or with other records at the same
offsets, is left as it is. The message names the first offset that differs, and
the other topics go on.

With only _DIR_, it serves a cluster's node: it follows the leaders that the
*klog-serve* of _DIR_ assigns, and moves records that a new leader does not have
into side files. Only *--report*, *--json*, *-v* and the options for URLs apply.

On SIGTERM, SIGINT or SIGHUP it syncs and exits.

A copy is no more readable than its source. A copy of a URL is private to its
owner, and to the group of a directory that is shared with one.

# OPTIONS

*--topics* _REGEX_
	Of a log directory, only the topics whose whole name matches.

*--once*
	Copy what is there now, sync it, and exit: an incremental backup.

*--groups*
	Bring the offsets that groups have committed too, with their metadata, each at
	most as far as the copy goes.

*--throttle* _RATE_
	Copy at most so many bytes a second, such as _20M_, all partitions together.

*--keep-old*
	Keep the records that the source's retention or a trim deletes. This is the
	default.

*--no-keep-old*
	Let the copy's log start follow the source's: a standby.

*--demote*
	Make a topic that takes writes a copy again, as after a failover. It must
	have the source's id.

*--report* _DURATION_
	Print each partition's end, the source's end, the lag and the bytes copied:
	this often, and at the end.

*--json*
	Report one JSON object a line.

*--metrics* _HOST_:_PORT_
	Serve /metrics for Prometheus there, over plain HTTP and to anyone.

*-X* _NAME_=_VALUE_
	For URLs: a setting of the client; see *klog*(1). Repeatable.
	_metadata.max.age.ms_ (5s) says how often to look for new topics, partitions,
	settings and committed offsets.

*--config* _FILE_
	For URLs: such settings, one a line.

*--connect-timeout* _DURATION_
	For URLs: how long to wait for a connection. Default: 10s.

*--retry-for* _DURATION_
	For URLs: how long *--once* retries, once connected. Default: 2m.

*-v*, *--verbose*
	At the end, say what was copied.

*-h*, *--help*
	Show the help.

*--version*
	Show the version.

# EXIT STATUS

*0*
	*--once* is done. Without it: it was stopped by a signal.

*1*
	Failed, or a topic or partition could not be copied.

*2*
	Wrong usage.

*3*
	The source or the copy is damaged.

*4*
	All else was copied, but the source had dropped records that the copy lacks, or
	tombstones that may concern its older records; it did not show a topic's
	settings; it is a node's directory that lacks partitions; the copy may still hold
	a key that is erased there; or, with *--once*, a group or a shipping position was
	left out.

# EXAMPLES

A nightly backup, and its use:

```
seq 1000 | klog-append data/orders
klog-replicate data backup --once --groups
klog-cluster promote backup
```

A standby for one topic of a server, which could be Kafka as well:

```
klog-serve data &
klog-replicate kafka://127.0.0.1:9092/orders standby --groups --no-keep-old &
```

# SEE ALSO

*klog*(1), *klog-cluster*(1), *klog-mirror*(1), *klog-serve*(1)
