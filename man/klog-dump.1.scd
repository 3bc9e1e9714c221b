klog-dump(1)

# NAME

klog-dump - show the structure of any file in a log directory

# SYNOPSIS

*klog-dump* [_OPTION_]... _TARGET_...

# DESCRIPTION

Prints what each file holds, batch by batch or entry by entry. A _TARGET_ is a
file, a partition, a topic or a log directory, of klog or of Apache Kafka.
*klog*(1) describes targets.

It takes no lock and writes nothing, so it works on a read-only mount and beside a
running broker. Its memory does not grow with the size of a segment or an index.

Damage is shown in its place, named on standard error with its file and byte
position, and passed. Each file is judged on its own; *klog-check*(1) also compares
them with each other.

In the table, bytes that would drive a terminal or are not UTF-8 are escaped as
*\\xNN*. Use *--json* to get them exactly.

# OPTIONS

*-r*, *--records*
	Print each batch's records too: those of aborted and open transactions as
	well. Control records are decoded, and so are the offset commits and classic
	groups in *\_\_consumer_offsets*, and the states in
	*\_\_transaction_state*. Other records show their bytes.

*--offsets-topic*
	With *--records*, decode the records as those of *\_\_consumer_offsets*,
	wherever the files lie.

*--topics* _REGEX_
	In a log directory, only the topics whose whole name matches this extended
	regular expression.

*--json*
	Print one JSON object a line. See *JSON*.

*-h*, *--help*
	Show the help.

*--version*
	Show the version.

# FILES

A file's name says how it is read.

*.log*, and KRaft's *.checkpoint*
	Batches, in the formats v0, v1 and v2. A line below a batch shows what sets it
	apart, such as its producer as _ID_/_EPOCH_. A compressed v0 or v1 message
	stores neither its base offset nor its count.

*.index*, *.timeindex*, *.txnindex*
	Entries, with absolute offsets. The zeros that pad an active index are counted,
	not listed. Only the first entry that is out of order is named.

*.snapshot*
	Producers, with the offset since which each has had a transaction open.

*.swap*, *.deleted*, *.cleaned*
	Like the file without that ending. A cleaned segment may be unfinished.

*\*-offset-checkpoint*, *leader-epoch-checkpoint*, *klog.epochs*
	Entries.

*meta.properties*, *partition.metadata*, *.topic*, *klog.defaults*, *klog.state*, *klog.hint*, *klog.segments*, *klog.manifest*, *klog.producers*, *klog.node*
	Names and values.

*klog.erasures*
	The salted hash of each erased key, and how far its erasure reaches.

*klog.following*
	The partitions that a cluster's node follows, and their leaders.

*quorum-state*, *.kafka_cleanshutdown*
	Their text.

*klog.groups*
	The roster of each group that reads without a server, as it was last written:
	members that have died since are still in it.

*klog.source.\**
	How far *klog-append --source* has taken each file that it knows, and how many
	batches of an unfinished round each partition is to get.

*klog.aside.\**
	Bytes that klog took out of a segment. Any good batches among them are shown,
	and the rest is no damage.

Lock files, temporary files, unknown files and directories that are no partitions
are listed as skipped. Name a *-delete*, *-future* or *-stray* directory to see
into it. An unknown file that is named as a _TARGET_ is read as a segment. An index
whose name has no base offset counts from 0.

# JSON

Every object has *file* and *type*. Times are epoch milliseconds, -1 for none. The
types, and their other members:

*batch*
	position, base_offset, last_offset, count, bytes, codec, max_timestamp, magic,
	crc, timestamp_type, leader_epoch, producer_id, producer_epoch, base_sequence,
	transactional, control, delete_horizon

*record*
	offset, timestamp, key, value and headers, as in *klog-read*(1). One of Kafka's
	own also has *decoded*, an object whose *type* is offset_commit, offset_deleted,
	group_metadata, group_deleted, transaction, transaction_deleted, commit, abort,
	leader_change, snapshot_header, snapshot_footer, kraft_version or kraft_voters.
	For a group of the consumer protocol it is consumer_group, consumer_member,
	consumer_target_epoch, consumer_target, consumer_assignment, consumer_pattern,
	consumer_topic_metadata or consumer_record_deleted. Assignments have the ids of
	their topics in place of the names.

*offset_index*
	offset, position

*time_index*
	timestamp, offset

*aborted_transaction*
	producer_id, first_offset, last_offset, last_stable_offset

*producer*
	producer_id, epoch, last_sequence, last_offset, open_since, timestamp,
	offset_delta, coordinator_epoch

*checkpoint*
	topic, partition, offset

*leader_epoch*
	leader_epoch, start_offset

*closed_segment*
	base_offset, next_offset, max_timestamp, generation

*property*
	name, value

*member*
	group, seat, id, owned, wanted

*line*
	text

*zeros*
	position, bytes

*damage*, *unparsed*
	position, bytes, cause. Unparsed bytes are no damage: a write that is in progress
	or was interrupted, for example.

*skipped*
	cause

# EXIT STATUS

*0*
	Done, or the output was a pipe that closed.

*1*
	A file could not be read. The others were.

*2*
	Wrong usage.

*3*
	Damaged data was found.

# EXAMPLES

Store some records, and look at their segment:

```
seq 1000 | klog-append data/numbers -z zstd
klog-dump data/numbers-0/00000000000000000000.log
```

See the first records in their batches:

```
klog-dump data/numbers-0/*.log --records | head
```

Count the batches of each codec in a log directory:

```
klog-dump data --json | jq -r 'select(.type == "batch").codec' |
    sort | uniq -c
```

# SEE ALSO

*klog*(1), *klog-check*(1), *klog-index*(1), *klog-read*(1), *klog-format*(5)
