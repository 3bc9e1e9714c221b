klog-read(1)

# NAME

klog-read - print the records of topics, and follow new ones

# SYNOPSIS

*klog-read* [_OPTION_]... _TARGET_...

# DESCRIPTION

Prints each value and a newline, from the earliest record to the end as it was at
the start, one partition after the other. A _TARGET_ is a topic, a partition, a
segment file or a log directory. *klog*(1) describes targets, durations and times.

Without *-g*, reading takes no lock and writes nothing, so it works on a read-only mount and on
the files of a running Kafka broker. Only whole batches with a good checksum are
printed.

# OPTIONS

## Which records

*--topics* _REGEX_
	In a log directory, only the topics whose whole name matches this extended
	regular expression. Without it, topics that begin with two underscores are
	left out.

*-p*, *--partition* _N_
	Only this partition.

*-f*, *--follow*
	At the end, wait for more: across new segments, new partitions, retention
	and compaction. Records that are deleted before they are read are named on
	standard error, and make the exit status 4.

*--from* _OFFSET_
	Begin at this offset in each partition. Also *earliest* or *latest*.

*--to* _OFFSET_
	Stop before this offset in each partition. It must not lie before *--from*.

*--since* _TIME_
	Only records with this timestamp or a later one.

*--until* _TIME_
	Only records with an earlier timestamp. It must not lie before *--since*.

*--tail* _N_
	Only the last _N_ records of each partition, of those that the other options
	select.

*-n*, *--count* _N_
	Stop after _N_ records in all.

*--timeout* _DURATION_
	Stop after this long. Exit 4 if *--count* was not reached. Without *-f*, also
	if a server was still being waited for, or, without *-g*, if records are left.

*--merge*
	Merge the partitions by timestamp. Each keeps its own order.

*-k*, *--key* _KEY_
	Only this key, in whichever partition.

*--latest*
	Only the newest value of each key that is not deleted. Keys beyond 8 MiB of
	memory go through temporary files in *$TMPDIR*, or _/tmp_.

*--isolation* _LEVEL_
	*committed* (the default) hides aborted transactions, and every record from
	the start of the oldest open one, as Kafka's consumer does. A read that ends
	there says so on standard error.
	*uncommitted* reads to the end of the files.

*--skip-damaged*
	Name damaged bytes, go on at the next good batch, and exit 3 at the end.
	Without it, reading stops there with 3.

## Output

On a terminal, control characters in records and bytes that are not UTF-8 are
shown as escapes, such as \\x1b. Tabs and newlines stay. A pipe or a file gets
the bytes as they are.

*-K*, *--key-delimiter* _SEP_
	Print the key and _SEP_ before each value.

*-D*, *--delimiter* _SEP_
	End each record with _SEP_ instead of a newline.

*-0*
	End each record with a zero byte.

*--length-prefixed*
	Print each value after its length: 4 bytes, big-endian, -1 for null.

*-F*, *--format* _FORMAT_
	Print _FORMAT_ for each record, and nothing after it. See *FORMAT*.

*--json*
	Print one JSON object a line, with _topic_, _partition_, _offset_,
	_timestamp_ (epoch milliseconds, -1 for none), _key_, _value_ and _headers_
	(a list of objects with _key_ and _value_). Bytes that are not UTF-8 go in
	_key\_base64_ or _value\_base64_ instead.

*--null* _TEXT_
	Print _TEXT_ for a null key or value, instead of nothing.

*--raw*
	Print the record batches as they are stored. A batch of which only a part is
	selected, or lies after the log's start, is made anew from those records.

## Groups

*-g*, *--group* _NAME_
	Read as a member of this group: share the partitions with its other members,
	begin at its offsets, and commit what is safe on standard output.
	Without *-f*, exit when this member's share is read and no partition is
	without an owner. Records that *-k* leaves out count as read.

	A file is synced first. In a pipe, only what the other end has taken counts,
	and the member waits for that until a signal or *--timeout*. A reader that
	hangs up before the end of its input, as *head*(1) does, has confirmed nothing
	since the last commit, which is said on standard error. With *-n*, all that
	was taken counts. To commit only what a command has dealt with, use *run* of
	*klog-group*(1).

*--no-commit*
	Print what the group has not read, without joining it or moving its offsets.

*--reset* _POLICY_
	Where a new group starts: *earliest* (the default) or *latest*. A partition
	that is added later is read from its start, and so is one whose next records
	have been deleted, which is said on standard error. Unless this option is
	given, such a run ends with status 4. With *fail*, a new group and deleted
	records exit 4 at once.

## General

*-v*, *--verbose*
	Say on standard error how many records were read.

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

# FORMAT

The tokens are those of *kcat*(1).

*%t*, *%p*, *%o*
	Topic, partition and offset.

*%T*
	Timestamp, in epoch milliseconds.

*%k*, *%s*
	Key and value.

*%K*, *%S*
	Their sizes in bytes, -1 for null.

*%R*
	The size of the value as 4 bytes, big-endian.

*%h*
	The headers, as _NAME_=_VALUE_ with commas between them.

*%%*
	A percent sign.

# EXIT STATUS

*0*
	Done, or the output was a pipe that closed.

*1*
	Failed.

*2*
	Wrong usage.

*3*
	Damaged data was found, or a segment or a partition is lost. What was
	printed is good.

*4*
	*--timeout* came too early, records were deleted before they were read, or
	*--reset fail* has applied. Or the directory is a broker's, and some of what
	was asked for is on other brokers or in tiered storage; the rest was printed.
	That does not apply if one partition that is here was named.

# EXAMPLES

Store some records, and print the last two:

```
printf 'ann:1\\nbob:2\\nann:3\\n' | klog-append data/scores -K :
klog-read data/scores --tail 2
```

Print the current value of each key:

```
klog-read data/scores --latest -K =
```

Print the last hour, with positions:

```
klog-read data/scores --since 1h --merge -F '%p:%o %k %s\\n'
```

Wait up to 30 seconds for a record at offset 2:

```
klog-read data/scores -f --from 2 -n 1 --timeout 30s
```

Print only what is new since the last time:

```
klog-read data/scores -g report
```

# SEE ALSO

*klog*(1), *klog-append*(1), *klog-group*(1), *klog-topic*(1)
