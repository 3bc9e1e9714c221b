klog-append(1)

# NAME

klog-append - store each line of the input as a record of a topic

# SYNOPSIS

*klog-append* [_OPTION_]... _TARGET_ [_FILE_]...

*klog-append* [_OPTION_]... _TARGET_ *--source* _NAME_ [*-f*] _FILE_

# DESCRIPTION

Reads each _FILE_, or standard input if there is none or it is *-*, and appends
one record for each line to _TARGET_: a topic or one partition. A missing topic
is created. Any number of writers may share a partition, and the records of each
stay in order. *klog*(1) describes targets, sizes, durations and times.

Input is text as people save it. LF and CRLF both end a line, the last line needs
no end, a UTF-8 byte-order mark is dropped, and UTF-16 with a mark is converted.
Other bytes pass unchanged. An empty line is an empty record, except with *-K*,
*--key-field*, *--time-field* or *--json*, where it is skipped. Input with CR line
ends only is refused; *-D '\\r'* splits it.

Input that is compressed with gzip, zstd, xz or bzip2 is decompressed, whatever its
name, except with *--whole*, *--length-prefixed* and *--raw*. An archive that is cut
off or damaged is an error, even with *--skip-bad*.

On a bad line, everything before it is stored, and the message names the line,
the cause and how many records went in. A line over the topic's
_max.message.bytes_ is a bad line. If only the headers of a dead letter make it
too large, it is stored without them; see *klog-group*(1).

On SIGINT, SIGTERM or SIGHUP it stores and syncs the whole lines that it has
read, and then ends by that signal.

A topic that is created on a path is no more readable than the files that it is
made from.

# OPTIONS

## Keys, headers and timestamps

*-K*, *--key-delimiter* _SEP_
	The key is what stands before the first _SEP_, and the value what follows.

*-k*, *--key* _KEY_
	One key for all records.

*--key-field* _POINTER_
	Lines are JSON, and the key is the field at this JSON Pointer, such as
	_/user/id_. A string gives its text, and anything else its JSON. The value
	is the line, unchanged. Nothing odd in another field is an error.

*--time-field* _POINTER_
	Lines are JSON, and the timestamp is this field: RFC 3339 or a common
	spelling of it, or epoch seconds, milliseconds, microseconds or nanoseconds.
	A zone's abbreviation must be UTC, GMT or the local zone's. A number that
	may be a date, such as 20260131, is refused.

*--timestamp* _TIME_
	The timestamp of all records. Default: now. There is one warning if records
	are already older than the topic's retention.

*-Z*, *--tombstones*
	Store an empty value as null, which deletes its key at compaction.

*-H*, *--header* _NAME_=_VALUE_
	Add a header to all records. Repeatable.

## Input

*-D*, *--delimiter* _SEP_
	Split on exactly these bytes, and leave line ends and encodings as they are.

*-0*
	Split on zero bytes.

*--whole*
	Each file is one record.

*--length-prefixed*
	Each value follows its length: 4 bytes, big-endian, -1 for null.

*--json*
	The input is what *klog-read --json*, *kcat -J* or *rpk topic consume* prints,
	pretty-printed too. Keys, values, headers and timestamps survive.

*--keep-partition*
	With *--json*, put each record in the partition that it names.

*--raw*
	The input is record batches, as *klog-read --raw* prints them. They get new
	offsets and lose their producer fields. Control batches are dropped.

*--skip-bad*
	Warn about a bad line and go on, instead of stopping.

## Topic and partition

*-p*, *--partition* _N_
	Put all records in this partition.

*--partitioner* _NAME_
	How a key chooses its partition: *murmur2* (the default, as in Kafka's Java
	client), *crc32* (as in librdkafka) or *round-robin*, which ignores it.
	Records without a key go round robin, one by one. With *--source* they stay
	in one partition, unless this is *round-robin*.

*--partitions* _N_
	Give a new topic _N_ partitions. An existing one is not altered; if it has
	fewer, or lacks a setting of *-c*, there is a warning.

*-c*, *--setting* _NAME_=_VALUE_
	Give a new topic this setting; see *klog-topic*(1). Repeatable. If the topic
	exists, and would delete records sooner by a value that it only inherits,
	nothing is stored, and the exit status is 4.

*--no-create*
	Fail if the topic does not exist.

## Writing

*-z*, *--compression* _CODEC_[:_LEVEL_]
	*none* (the default), *gzip* (levels 1 to 9), *snappy*, *lz4* (1 to 17) or
	*zstd* (up to 22). A topic's _compression.type_ takes precedence.

*--batch-size* _SIZE_
	Write a batch when it has this size before compression. Default: 256K, or
	less with more than 16 partitions.

*--linger* _DURATION_
	Write a batch when it has waited this long. Default: 5ms.

*--sync* _WHEN_
	*exit* (the default) syncs at the end, and once a second while there is
	unsynced data. *batch* syncs after each batch. *never* leaves it to the
	kernel, so a power cut may lose the last records.

*--acks* 0|1|all
	For URLs: wait for no acknowledgement, for the leader's, or until all
	replicas in sync have the batch (the default). With 0 nothing is sent twice.
	A path takes *--sync* instead, which a URL refuses, as it does
	*--expect-offset* and *--source*.

*--atomic*
	Store all input in one transaction: all of it appears, in all partitions, or
	none of it. A bad line, a signal or a full disk aborts. Input from a pipe
	first waits in a temporary file, in the log directory or for a URL in
	$TMPDIR, so that a slow source holds no reader back. The commit takes an
	offset in each partition that has got records, and *--print-offsets* prints
	after it. Not with *--expect-offset*, *--source*, *--sync*, *--acks* or
	*--linger*.

*--expect-offset* _N_
	Append all input in one piece if the partition's next offset is _N_.
	Otherwise write nothing, and exit 4. No crash leaves a part of it, and each
	record takes one offset. It takes at most 2 GiB.

*--print-offsets*
	Print the partition, a tab and the offset of each record, in input order,
	once it is as durable as *--sync* or *--acks* asks.

## Shipping a growing file

*--source* _NAME_
	Remember under _NAME_ how far _FILE_ is stored, and go on from there: each
	whole line exactly once, across crashes and log rotation. See SHIPPING. Not
	with *--whole*, *--raw* or *--expect-offset*.

*-f*, *--follow*
	With *--source*, wait for more lines, without polling, and for a _FILE_ that
	is missing.

## General

*-v*, *--verbose*
	Say on standard error how many records were stored.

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
	Show the help.

*--version*
	Show the version.

# SHIPPING

With *--source*, a run may be killed at any moment, and the next one neither
loses nor repeats a line, whatever flags, settings and partitions have changed
between them. It always syncs, so *--sync* has no effect. _NAME_ is any text of up
to 4096 bytes. It belongs to the topic, and is forgotten when that is deleted.

An unfinished last line is held back until it is finished, or until the file has
been rotated and its successor written to. A bad line stops each run at the same
place until it is corrected or *--skip-bad* is given.

Rotated files are looked for beside _FILE_, and are read oldest first. Rotation may
rename, copy and truncate, or move a link, and may compress with gzip, zstd, xz or
bzip2. Files that were there before the first run are left out. A file that a run
has seen is found under any name. An unseen one is stored only if _FILE_ has been
rotated, its name is like that of the last rotated file, and its time lies between
the two.

Where lines may have been missed, or an unseen file is in doubt, a run stores the
rest, names the cause and exits 4, once. A follower warns and goes on.

Runs of zero bytes that a power cut or a truncation has left in _FILE_ are skipped.

Runs with the same _NAME_ take turns. One without *-f* that meets a follower exits 1.

# EXIT STATUS

*0*
	Every record is on disk.

*1*
	Bad input, a full disk or another failure. The message says how many records
	were stored. If a commit fails, it may say that either all are or none.

*2*
	Wrong usage.

*3*
	The end of the partition or a source's checkpoint is damaged, or on a path the
	partition is lost.

*4*
	The next offset is not that of *--expect-offset*, the topic would delete
	records sooner than *-c* asks, lines of a source may have been missed, a
	server lacks records that it had acknowledged, or the transaction of
	*--atomic* has timed out or been aborted by somebody else.

# EXAMPLES

Store a file, compressed:

```
klog-append data/accounts -z zstd /etc/passwd
```

Spread JSON lines over 8 partitions by a field:

```
echo '{"id":7,"total":12.5}' |
    klog-append data/orders --partitions 8 --key-field /id
```

Copy a topic with its keys, headers, timestamps and partitions:

```
klog-read data/orders --json |
    klog-append copy/orders --partitions 8 --json --keep-partition
```

Store all of two files, or nothing:

```
klog-append data/names --atomic /etc/passwd /etc/group
```

Append only if nobody else has:

```
echo opened | klog-append data/account-events --expect-offset 0
```

Store what a file has gained since the last time:

```
klog-append data/account-changes --source passwd /etc/passwd
```

# SEE ALSO

*klog*(1), *klog-read*(1), *klog-topic*(1)
