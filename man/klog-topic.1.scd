klog-topic(1)

# NAME

klog-topic - manage topics and their settings

# SYNOPSIS

*klog-topic* _COMMAND_ [_OPTION_]... _TARGET_

# DESCRIPTION

A topic _data/orders_ is the text file _data/orders.topic_, which holds its
settings and its number of partitions, and the directories _data/orders-0_,
_data/orders-1_ and so on. Topics may be changed while writers and readers run.
*klog*(1) describes targets, sizes and durations.

# COMMANDS

## create

Create a topic, and its log directory if that is missing. _TARGET_ is always
taken as a topic, even if it ends like a partition.

*--partitions* _N_
	How many partitions it has. Default: the directory's _num.partitions_, or 1.

*-c*, *--setting* _NAME_=_VALUE_
	A setting. Repeatable.

*--replicas* _N_
	Copies of each partition. A path holds exactly 1, and a cluster has its own
	default.

*--if-not-exists*
	Leave a topic that exists as it is, without an error.

*-v*, *--verbose*
	Say on standard error what was done.

## list

Print the names of a log directory's topics.

*--topics* _REGEX_
	Only the topics whose whole name matches.

*--json*
	Print one object a line, with _topic_ and _partitions_.

## describe

Show the settings of a topic and where each comes from, and for each partition
its first offset, its next offset, its size and its number of segments. _TARGET_
may also be a partition or a log directory.

*--topics* _REGEX_
	In a log directory, only the topics whose whole name matches.

*--all*
	Show every setting, also those that nobody has set.

*--json*
	Print one object for each partition, with _topic_, _partition_, _start_,
	_end_, _bytes_, _segments_, _leader_, _replicas_, _isr_ and _settings_.
	The table has _leader_, _replicas_ and _isr_ only for a replicated topic.

## alter

Add partitions to a topic, or change settings.

*--partitions* _N_
	Raise the number of partitions to _N_. Stored records stay where they are,
	so later records of a key may go to another partition. A compacted topic
	would then keep each such key's old value for good, and needs *--force*.

*--force*
	Add partitions even to a compacted topic.

*-c*, *--setting* _NAME_=_VALUE_
	Change a setting. Repeatable.

*--unset* _NAME_
	Let a setting fall back to its default, or on a copy to its source's.
	Repeatable.

*--replicas* _N_
	Copies of each partition. A path holds exactly 1. A URL refuses it here.

*--defaults*
	_TARGET_ is a log directory. Change what applies to each of its topics that
	does not say otherwise; *--partitions* applies to new topics.

*-v*, *--verbose*
	Say on standard error what was done.

## delete

Delete one topic, with all its records.

*--if-exists*
	A missing topic is no error.

*-v*, *--verbose*
	Say on standard error what was done.

## trim

Delete the records before an offset, in one partition or in each partition of a
topic. No reader gets them any more. Segments that hold no other records are
removed at once; the rest of their bytes leave the disk with their segment. If
the offset lies beyond the end of any of the partitions, nothing is deleted.

*--before* _OFFSET_
	The first offset to keep. *latest* keeps none. Required.

*-p*, *--partition* _N_
	Only this partition.

*--dry-run*
	Print where each partition would begin, and change nothing.

*--json*
	Print one object for each partition, with _topic_, _partition_, _old_start_
	and _start_.

*-v*, *--verbose*
	Say on standard error what was done.

## du

Show what fills a log directory, a topic or a partition. For each topic, largest
first: its size with indexes, its oldest record, how much *klog-retain*(1) would
delete now, and why it spares the rest. Then the stray files, which belong to no
log and which retention does not count.

*--topics* _REGEX_
	In a log directory, only the topics whose whole name matches.

*--json*
	Print one object for each topic, with _topic_, _bytes_, _segments_,
	_oldest_, _expired_, _reason_ and _spared_, and one for each stray file,
	with _stray_, _bytes_ and _spared_.

## transactions

List the transactions that are open in a log directory, a topic or a partition,
the oldest first, with a line for each of their partitions there. A line shows the
transactional id, the writer's process if it runs on a path, the state, the age,
the offset of the first record, and how many offsets are held back from readers:
all from that record to the partition's end, whoever wrote them.

The state is *ongoing*; or *committing* or *aborting* if the outcome is decided and
markers are missing; or *hanging* if no coordinator knows the transaction. A hanging
one is listed under its producer id, with the age of its last record. A server shows
only the transactional ids that the user may describe, and only the offsets of topics
that the user may read.

*--abort* _ID_
	Abort the transaction that is listed with this id, in all its partitions, and
	wait until it holds no reader back. Its writer is fenced, and its commit
	fails. A hanging transaction is aborted only in the partitions of _TARGET_.
	A transaction that is committing cannot be aborted.

*--topics* _REGEX_
	In a log directory, only the topics whose whole name matches.

*--json*
	Print one object for each partition of each transaction, with _id_,
	_producer_id_, _process_, _state_, _age_ in milliseconds, _topic_,
	_partition_, _first_offset_ and _held_back_.

*-v*, *--verbose*
	Say on standard error what was done.

# OPTIONS

*-X* _NAME_=_VALUE_
	For URLs: a setting of the client, such as _client.id_. Repeatable. See
	*klog*(1).

*--config* _FILE_
	For URLs: such settings, one a line. *-X* wins over them.

*--connect-timeout* _DURATION_
	For URLs: how long to wait for a connection. Default: 10s.

*--retry-for* _DURATION_
	For URLs: how long to retry, once connected. Default: 2m.

*-h*, *--help*
	Show the help of the tool, or of the command before it.

*--version*
	Show the version.

# SETTINGS

Settings have Kafka's names. A topic's own setting comes first, then the default
of its log directory, then the built-in one. Sizes and durations may have units.
These matter most; *describe --all* lists the rest.

_cleanup.policy_ (delete)
	*delete* for retention, *compact* to keep the newest record of each key, or
	both with a comma. If it is empty, nothing is deleted. A compacted topic
	refuses records without a key.

_retention.ms_ (7d), _retention.bytes_ (-1)
	How old a segment and how large a partition may get before retention deletes
	segments. -1 is no limit, and so is any negative size. On a copy that keeps old
	records, also after its promotion, they delete nothing until they are set
	there.

_retention.keep.unread_ (none)
	Consumer groups, with commas between them. No retention deletes a record that
	one of them has not committed. In a name, %2C is a comma and %25 a percent
	sign. Kafka does not have this setting.

_maintenance.interval.ms_ (5m)
	Of a log directory only: how often *klog-serve*(1) applies the retention and
	compaction that somebody has set. -1 or 0 is never.

_segment.bytes_ (1G), _segment.ms_ (7d)
	The size, and the span of timestamps, at which a new segment begins.

_max.message.bytes_ (1048588)
	The largest batch, and so the largest record.

_compression.type_ (producer)
	*uncompressed*, *gzip*, *snappy*, *lz4* or *zstd* overrides each writer's
	choice.

_message.timestamp.type_ (CreateTime)
	With *LogAppendTime*, a record's timestamp is the time of its append.

# FILES

_DIRECTORY_/_TOPIC_.topic
	A topic's id, settings and number of partitions, as _NAME_=_VALUE_ lines.

_DIRECTORY_/klog.defaults
	The defaults of a log directory, in the same form.

# EXIT STATUS

If one topic's file cannot be read, *list*, *describe* and *du* name it, show the
other topics, and fail.

*0*
	Done.

*1*
	Failed.

*2*
	Wrong usage, such as an unknown setting.

*3*
	Damaged data was found.

*4*
	The offset given to *trim* lies beyond the end of a partition. Or
	*transactions* could not look at a partition, or the transaction to abort is
	not open or has committed.

# EXAMPLES

Create a topic, change it, and look at it:

```
klog-topic create data/orders --partitions 8 -c retention.ms=30d
klog-topic alter data/orders --partitions 12 --unset retention.ms
klog-topic describe data/orders
```

Set a default for all topics of the directory:

```
klog-topic alter data --defaults -c segment.bytes=256M
```

See what fills the disk, empty the topic, and delete it:

```
klog-topic du data
klog-topic trim data/orders --before latest
klog-topic delete data/orders
```

Find the transaction that holds readers back. *--abort* takes its id:

```
klog-topic transactions data
```

# SEE ALSO

*klog*(1), *klog-append*(1), *klog-read*(1), *klog-retain*(1)
