klog-check(1)

# NAME

klog-check - verify a log directory, and repair it

# SYNOPSIS

*klog-check* [_OPTION_]... _TARGET_

# DESCRIPTION

Reads all of _TARGET_, which is a log directory of klog's or Kafka's, a topic, a
partition or a segment's log. It verifies each batch's CRC and records, the order
of offsets within and across segments, the indexes against the log, producer
snapshots, checkpoints and klog's own files. It reports segments and partitions
that klog has made and that are no longer there.

Each finding is one line on standard output, with the file, the byte position and
the offsets affected. _damage_ makes the exit status 3. A _warning_, such as an
interrupted write at the end of a log, does not. A _note_ is harmless, and is
printed only with *-v*.

A check takes no lock and writes nothing. It may run beside writers, retention,
compaction and Kafka, and on a read-only copy.

# OPTIONS

*--repair*
	Keep every good batch at its offset, move bad bytes to side files, and rebuild
	wrong indexes. Each line then says what was done. Lost offsets stay unused. A
	repair may be killed and run again, and *klog-append*(1) may run beside it.
	It refuses a directory on which Kafka runs, and does not touch a partition in
	which it finds nothing to do.

	A partition whose directory is lost is made anew, empty, and goes on at the
	highest offset that a group has committed there. A link that leads nowhere is
	left alone: mount its disk, or remove the link.

*--dry-run*
	Say what *--repair* would do, and change nothing.

*--quarantine* _DIR_
	Put side files below _DIR_ instead of beside their segments, for example on
	a disk that is not full. It must lie outside the log directory.

*--topics* _REGEX_
	In a log directory, only the topics whose whole name matches.

*--json*
	Print one object for each finding, with _severity_, _topic_, _partition_,
	_file_, _position_, _bytes_, _first_offset_, _last_offset_, _cause_, _remedy_,
	_repaired_ and _side_file_. What is not known is null.

*-v*, *--verbose*
	Print notes too, and say on standard error how much was checked.

*-h*, *--help*
	Show the help.

*--version*
	Show the version.

# FILES

_PARTITION_/klog.aside.\*
	Bytes that were moved aside. Retention deletes them when their records expire.

_PARTITION_/klog.new.\*
	Files that a repair is still writing. The next one removes what a crash left.

# EXIT STATUS

*0*
	No damage was found, or *--repair* has mended all of it.

*1*
	Failed: a file could not be read, the disk is full, or Kafka is running.

*2*
	Wrong usage.

*3*
	There is damage.

# NOTES

A repair cannot bring records back. If another broker holds a sound replica of
the partition, copy it from there instead.

# EXAMPLES

Check all of a log directory:

```
seq 1000 | klog-append data/orders
klog-check data
```

See what a repair of one partition would do:

```
klog-check data/orders-0 --repair --dry-run
```

Repair everything, and keep the bad bytes elsewhere:

```
klog-check data --repair --quarantine spare
```

# SEE ALSO

*klog*(1), *klog-index*(1), *klog-dump*(1), *klog-read*(1)
