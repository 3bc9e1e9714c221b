klog-retain(1)

# NAME

klog-retain - delete the oldest segments, by age or size

# SYNOPSIS

*klog-retain* [_OPTION_]... _TARGET_

# DESCRIPTION

Deletes whole segments from the front of each partition of _TARGET_, a log
directory, a topic or a partition, and stops at the first segment that must
stay. An expired active segment is closed and deleted too; offsets go on where
they were. It is silent when all goes well, may run beside writers, readers and
another run of itself, may be killed, and needs no free space.

Each topic's _retention.ms_ and _retention.bytes_ apply, if its _cleanup.policy_
includes *delete*. In a log directory, a topic's own setting always holds, and
*--max-age* and *--max-size* replace only what it inherits. On a named topic or
partition they win. The built-in 7 days apply only without *--max-age*,
*--max-size* and *--total-size*, and also count from a segment's last write.

A topic that has no klog settings, such as one of Kafka's, is touched only with
one of those three flags. On a cluster's node they are refused, because their
effect would spread to every replica.

In a log directory, these are skipped: topics that are only compacted; Kafka's
topics that show signs of compaction; and internal topics, whose names begin
with two underscores. To apply a flag to one of them, name it.

What a group in the topic's _retention.keep.unread_ has not committed always
stays. Side files go when the records in them would have gone.

*klog*(1) describes targets, sizes and durations.

# OPTIONS

*--max-age* _DURATION_
	Delete a segment if its newest record is older. A record dated in the future
	keeps its segment and all later ones, and is named on standard error.

*--max-size* _SIZE_
	In each partition, delete a segment if at least _SIZE_ remains without it.
	This is Kafka's rule for _retention.bytes_: a partition stays up to one
	segment larger than _SIZE_. With 0, all records go.

*--total-size* _SIZE_
	Delete the oldest closed segment of the whole target, again and again, until
	the logs hold at most _SIZE_. In a log directory, it spares topics with
	_retention.ms_=-1. They and skipped topics count towards it. If it is out of
	reach, all that may go is deleted, and the exit status is 4.

*--keep-unread* _GROUP_
	Delete no record that this consumer group has not committed, whatever the
	limits. A partition for which it has no offset keeps all. Repeatable.
	A server obeys only the setting _retention.keep.unread_. If one would delete
	what this flag spares, the exit status is 4.

*--topics* _REGEX_
	In a log directory, only the topics whose whole name matches.

*--dry-run*
	Print what would happen to each segment and why, and change nothing.

*--json*
	Print the plan, or what was done, as one object for each segment and for each
	side file that goes, with _topic_, _partition_, _segment_, _start_, _end_,
	_bytes_, _newest_, _action_, _reason_ and _why_.

*-v*, *--verbose*
	Say on standard error what was deleted and what was skipped.

*-h*, *--help*
	Show the help.

*--version*
	Show the version.

# EXIT STATUS

After an error in one partition, the others are still done.

*0*
	Done.

*1*
	Failed, for instance because Kafka is running on the directory, or a limit was
	given on a cluster's node.

*2*
	Wrong usage.

*3*
	A segment stays because it is damaged. See *klog-check*(1).

*4*
	*--total-size* is out of reach, a server would undo *--keep-unread*, or a
	node's settings may be out of date.

# EXAMPLES

Apply each topic's own settings, as cron would:

```
seq 1000 | klog-append data/orders
klog-retain data
```

See what a shorter life would delete:

```
klog-retain data/orders --max-age 12h --dry-run
```

Bound each partition, and the whole directory:

```
klog-retain data --max-size 1G --total-size 50G
```

Keep what the group billing has not read, under cron and under a server:

```
klog-topic alter data/orders -c retention.keep.unread=billing
```

# SEE ALSO

*klog*(1), *klog-topic*(1), *klog-compact*(1)
