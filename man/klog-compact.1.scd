klog-compact(1)

# NAME

klog-compact - keep only the newest record of each key, or erase a key

# SYNOPSIS

*klog-compact* [_OPTION_]... _TARGET_

# DESCRIPTION

Removes the records that a newer one with the same key has replaced, and merges
small segments. Offsets, order and timestamps stay as they are. _TARGET_ is a log
directory, a topic or a partition; *klog*(1) describes targets and sizes.

It is made for cron: it is silent, runs beside writers and readers, waits for
another run on the same partition, and may be killed at any moment. With nothing
to do it reads no records and changes nothing.

Only topics whose _cleanup.policy_ includes *compact* are compacted, and only
their closed segments. A partition is due when the share of its bytes that is not
yet compacted exceeds _min.cleanable.dirty.ratio_, when such a record is older
than _max.compaction.lag.ms_, or when a tombstone has expired. A tombstone stays
for _delete.retention.ms_ from its first compaction, and for as long as another
partition holds an older value of its key. Segments with a record
younger than _min.compaction.lag.ms_ wait. Records without a key are kept, and
those of aborted transactions are removed.

A partition with a damaged segment, or with too little room for a rewrite, is
named and left as it is. The others are still compacted.

# OPTIONS

*--roll*
	Close the active segment first, so that its records count too.

*--force*
	Ignore the dirty ratio. On a named topic or partition, ignore its
	_cleanup.policy_ too. A topic that Kafka made has no known policy, and needs
	this.

*--erase* _KEY_
	Remove every value that _KEY_ has now from all segments, the active one
	included, whatever the topic's settings. Repeatable. Tombstones stay, and none
	is written. _TARGET_ must be a whole topic, or a log directory with *--topics*,
	which must match a topic. It may be at the URL of a *klog-serve*.

	In a cluster it reaches every replica, and waits for them. Each copy that
	*klog-replicate* makes follows at its next run. What travels is a salted hash
	of _KEY_ and each partition's end, so later values stay.

	Exit status 0 means that no file of the topic holds a value of _KEY_, on any
	replica. A side file, a damaged segment or a broker that has not confirmed is
	named, and the status is 4.

*--memory* _SIZE_
	Memory for keys, at least 64K. More keys take more passes, with the same
	result. Default: 128M.

*--dry-run*
	Print what would become of each segment and why, and change nothing.

*--topics* _REGEX_
	In a log directory, only the topics whose whole name matches.

*--json*
	Print the plan, also in a real run, as one object a line: _topic_,
	_partition_, _segment_, _action_, _kept_, _removed_, _bytes_, _kept_bytes_ and
	_reason_. The actions are *keep*, *roll*, *rewrite*, *merge* and *remove*.

*-X* _NAME_=_VALUE_
	For URLs: a setting of the client; see *klog*(1). Repeatable.

*--config* _FILE_
	For URLs: such settings, one a line. *-X* wins over them.

*--connect-timeout* _DURATION_
	For URLs: how long to wait for a connection. Default: 10s.

*--retry-for* _DURATION_
	For URLs: how long to retry, once connected. Default: 2m.

*-v*, *--verbose*
	Say on standard error what was done.

*-h*, *--help*
	Show the help.

*--version*
	Show the version.

# EXIT STATUS

*0*
	Done.

*1*
	Failed: there is too little room, say, or a named topic is not a compacted one.

*2*
	Wrong usage.

*3*
	Damaged data was found.

*4*
	A value of an erased key may remain, or a node's settings may be out of date.

# EXAMPLES

See what compaction would drop, with the active segment too, and then drop it:

```
printf 'ann:1\\nbob:1\\nann:2\\n' |
    klog-append data/users -K : -c cleanup.policy=compact
klog-compact data/users --roll --dry-run
klog-compact data --roll
```

Take all records of a key off the disk:

```
klog-compact data/users --erase bob
```

# SEE ALSO

*klog*(1), *klog-retain*(1), *klog-topic*(1)
