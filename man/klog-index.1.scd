klog-index(1)

# NAME

klog-index - print, search and rebuild offset and time indexes

# SYNOPSIS

*klog-index* _COMMAND_ [_OPTION_]... _TARGET_

# DESCRIPTION

Each segment has an offset index (_.index_) and a time index (_.timeindex_), and
if a transaction was aborted in it, an index of those (_.txnindex_).
klog treats them as caches, and reads the log where they are wrong or missing.
Kafka trusts them. *klog-check*(1) compares them with the log.

_TARGET_ is a partition, a topic or a log directory; see *klog*(1).

# COMMANDS

## dump

Print the entries of all indexes. _TARGET_ may also be one index, or a segment's
log. Offsets are absolute, and the zeros that pad an active index are not taken
for entries.

*--json*
	Print one object for each entry, with _file_, _type_ and the entry's fields.

## lookup

Print, for each partition, the offset and timestamp of one record, its file, and
the byte at which its batch begins. Where there is no such record these are *-*,
or null in JSON.

*--offset* _N_
	The first record at or after this offset.

*--time* _TIME_
	The first record that is not older.

*--json*
	Print one object for each partition, with _topic_, _partition_, _offset_,
	_timestamp_, _position_ and _file_.

## rebuild

Write the offset and time index of every segment anew, by the topic's
_index.interval.bytes_, and a transaction index where it is wrong. An interrupted
write at the end of the log is moved aside, as the next writer would. A damaged
segment is named and left to *klog-check --repair*. Writers wait while the active
segment is indexed. It refuses a directory on which Kafka runs.

*-v*, *--verbose*
	Say on standard error what was done.

# OPTIONS

*--topics* _REGEX_
	In a log directory, only the topics whose whole name matches.

*-h*, *--help*
	Show the help of the tool, or of the command before it.

*--version*
	Show the version.

# EXIT STATUS

*0*
	Done.

*1*
	Failed.

*2*
	Wrong usage.

*3*
	Damaged data was found.

# EXAMPLES

Print a partition's indexes:

```
seq 100000 | klog-append data/orders
klog-index dump data/orders-0
```

Find where an offset is stored, and where the last hour begins:

```
klog-index lookup data/orders --offset 54321
klog-index lookup data/orders --time 1h --json
```

Make the indexes anew from the segments:

```
klog-index rebuild data/orders
```

# SEE ALSO

*klog*(1), *klog-check*(1), *klog-dump*(1)
