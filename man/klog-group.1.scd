klog-group(1)

# NAME

klog-group - run workers, and list, describe, reset and delete consumer groups

# SYNOPSIS

*klog-group run* [_OPTION_]... _TARGET_ _GROUP_ *--* _COMMAND_...

*klog-group list* [_OPTION_]... _TARGET_

*klog-group* *describe*|*reset*|*delete*|*export* [_OPTION_]... _TARGET_ _GROUP_

*klog-group import* [_OPTION_]... _TARGET_ _GROUP_ [_FILE_]

# DESCRIPTION

A group remembers how far it has read each partition. Its members are processes
of *klog-group run* and *klog-read -g*. They find each other through the log
directory, share its partitions evenly, and take over at once from one that
leaves or dies. A partition has one reader in a group at a time.

A _TARGET_ is a log directory, or a topic or a partition in it. A _GROUP_ is any
UTF-8 text of 1 to 32,767 bytes. *klog*(1) describes targets, durations and times.

# COMMANDS

*run*
	Runs _COMMAND_ for each record, with the value and a newline on standard
	input, and commits when it exits 0: at least once, and without *-j* in order
	within a partition. No shell is involved. Whatever a run has started is killed when
	the run ends, or when the worker dies. With *--output*, a run ends when the
	command has exited and its output has ended. Otherwise, a standard output
	that is a file is synced before each commit. SIGINT, SIGTERM and SIGHUP are passed
	on to the command, and end the worker after it. With *--output*, a run in
	which such a signal reaches other processes than the command is not committed.

*list*
	Prints the names of the groups that have offsets or members. With *--json*:
	_group_, _members_, _partitions_ and the total _lag_.

*describe*
	Shows _group_, _topic_, _partition_, _committed_, _end_, _lag_, _lost_ and
	_member_ for each partition. _lag_ counts what is still to be read, _lost_
	what was deleted before the group came to it. A partition without a commit,
	or with one outside the log, lags by all that it holds. What is not known is
	null.

*reset*
	Moves the offsets, and prints the _old_ and the _new_ ones. On a log
	directory it moves those of the topics that the group reads. An offset
	outside a partition becomes its start or its end, with a warning.

*delete*
	Deletes the group. On a topic or a partition, it deletes only those offsets.

*export*
	Prints a line of _topic_,_partition_,_offset_ for each offset.

*import*
	Like *reset*, to the offsets in such lines, from _FILE_ or standard input.
	Of lines of _group_,_topic_,_partition_,_offset_, as Kafka exports them for
	several groups, it takes those of _GROUP_.
	They may come from a spreadsheet, with a header, quotes, semicolons or tabs.
	A bad line is named, and nothing is changed.

*list*, *describe* and *export* only read, also in the directory of a running
Kafka broker. *reset*, *delete* and *import* refuse a group that has members.
They override a position that a worker has stored with its output.

# OPTIONS

## run

*-f*, *--follow*
	At the end, wait for more. Without it, a worker exits when its share is done
	and no partition is without an owner.

*-n*, *--count* _N_
	Stop after _N_ records.

*--reset* _POLICY_
	Where a new group starts: *earliest* (the default) or *latest*. A group
	whose next records have been deleted goes on at the start; unless this option
	is given, that run ends with status 4. With *fail*, such a group and a new one
	exit 4 at once.

*--batch* _N_
	Hand over up to _N_ records of one partition a run.

*-j*, *--jobs* _N_
	Run up to _N_ commands at once, also within one partition; at most 1,000. A
	record waits for the earlier ones of its partition that have its key. No
	commit passes an unfinished record, and *--output* keeps the order of each
	partition's records.

*--delay* _DURATION_
	Start no record before its timestamp is so old. The records behind it in its
	partition wait too, also without *-f*.

*-K*, *--key-delimiter* _SEP_, *-D*, *--delimiter* _SEP_, *-0*, *--length-prefixed*, *-F*, *--format* _FORMAT_, *--json*, *--null* _TEXT_
	The form of the command's input, as in *klog-read*(1). *-F %s* gives it the
	value and nothing else.

*--output* _TARGET_
	Store each line that a successful run prints as a record of this topic,
	exactly once: in a transaction that also holds the group's position. If the
	topic lies in another directory or cluster than the input, the position is
	kept in *\_\_klog\_positions* there. Each transaction's marker takes up an
	offset. A run may print up to 256 MiB.

*--output-key-delimiter* _SEP_
	The key of an output line is what stands before the first _SEP_.

*--output-json*
	The output is records as *klog-read --json* prints them.

*--output-delimiter* _SEP_
	Split the output on exactly these bytes, and change nothing else.

*--output-length-prefixed*
	Each value in the output follows its length: 4 bytes, big-endian, -1 for null.

*--at-least-once*
	Store the output and the dead letters without transactions, on the disk
	before the commit. A crash between the two stores them twice. It is for a
	server that refuses transactions, or a topic that must have no markers.

*--ok-status* _LIST_
	These exit statuses are a success too, unless a signal is stopping the
	worker. A _LIST_ has numbers and ranges, such as _1,64-78_. Repeatable.

*--no-retry-status* _LIST_
	A run that exits with one of these statuses is not retried. Repeatable.

*--retries* _N_
	Run the command again up to _N_ times if it fails. The default is 0.

*--backoff* _DURATION_
	The pause before the first retry, 1 second by default. It doubles with each
	retry, up to 5 minutes.

*--timeout* _DURATION_
	A run that takes longer gets SIGTERM, and has failed.

*--kill-after* _DURATION_
	Send SIGKILL this long after another signal. With *--output*, a run whose
	output is still open this long after the command's exit is killed too, and
	has failed. The default is 5 seconds.

*--dead-letter* _TARGET_
	Store a record that has failed in this topic and go on, instead of exiting 1.
	It is stored exactly once, as with *--output*.
	The records of a batch that has failed are first run one by one. The record
	gains the headers _klog.origin.topic_, _klog.origin.partition_,
	_klog.origin.offset_, _klog.origin.timestamp_, _klog.group_, _klog.attempts_,
	_klog.cause_, _klog.status_ (the exit status, or 128 plus a signal's number) and
	_klog.stderr_ (the last 4 KiB of the command's standard error). They replace
	those of an earlier round.

## describe

*--max-lag* _N_
	Exit 4 if any partition is more than _N_ records behind, or its lag cannot
	be known. Markers, aborted records and gaps, which _lag_ includes, do not
	count here.

## reset and import

*--to* _PLACE_
	For *reset*: *earliest*, *latest*, an offset, or a time.

*--shift* _N_
	For *reset*: forward by _N_ offsets, or back by -_N_.

*-p*, *--partition* _N_
	For *reset*: only this partition.

*--dry-run*
	Print the old and the new offsets, and change nothing.

## General

*--topics* _REGEX_
	In a log directory, only the topics whose whole name matches this extended
	regular expression.

*--json*
	For *list*, *describe*, *reset* and *import*: print one JSON object a line.

*-v*, *--verbose*
	For *run* and *delete*: say on standard error what was done.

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

# ENVIRONMENT

*run* sets these for the command. In a batch they describe the first record.

*KLOG_GROUP*, *KLOG_TOPIC*, *KLOG_PARTITION*, *KLOG_OFFSET*
	Where the record is from.

*KLOG_TIMESTAMP*
	Its time, in epoch milliseconds.

*KLOG_KEY*, *KLOG_KEY_BASE64*, *KLOG_KEY_SIZE*
	Its key, empty for null, and the key's size, -1 for null. *KLOG_KEY* is
	unset if the key has a zero byte; both forms are if it is over 64 KiB.

*KLOG_COUNT*
	The number of records on standard input.

*KLOG_ATTEMPT*
	1, and one more with each retry.

# EXIT STATUS

*0*
	Done.

*1*
	Failed: the command could not be started, a record has failed without a dead
	letter, a server refuses transactions, the group is unknown or has members, or a CSV file is bad.

*2*
	Wrong usage.

*3*
	Damaged data was found.

*4*
	A lag is above *--max-lag* or unknown, a described partition has no leader,
	records were deleted before *run* came to them, or *--reset fail* has
	applied.

# EXAMPLES

Work through some jobs, and keep the results and the failures:

```
printf '6\\n0\\n3\\n' | klog-append data/jobs --partitions 2
klog-group run data/jobs divide --output data/results \\
    --dead-letter data/failed -- sh -c 'echo $((12 / $(cat)))'
klog-read data/failed --json
```

Try each failure again when it is a second old, four at a time:

```
klog-group run data/failed retry --delay 1s -j 4 \\
    --dead-letter data/hopeless -- sh -c 'echo $((12 / $(cat)))'
```

Put the failures back into the queue:

```
klog-group run data/failed requeue --json --output data/jobs \\
    --output-json -- cat
```

Check that the group keeps up:

```
klog-group describe data divide --max-lag 100
```

Save its offsets, rewind it by an hour, and put it back:

```
klog-group export data divide >offsets.csv
klog-group reset data/jobs divide --to 1h
klog-group import data divide offsets.csv
```

# SEE ALSO

*klog*(1), *klog-read*(1), *klog-append*(1), *klog-topic*(1)
