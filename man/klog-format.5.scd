klog-format(5)

# NAME

klog-format - the files of a log directory

# DESCRIPTION

Segments, indexes and committed offsets are in Apache Kafka's formats. klog adds
files of its own, which Kafka ignores. Each of those that has content carries a
version, which is 1 unless this page says otherwise. A file of a newer version is refused as such,
and never taken for a damaged one. *klog-dump*(1) prints most of them.

Integers are big-endian: _i32_ is signed and has 32 bits, _u8_ is unsigned and
has 8. A _varint_ is zigzag-encoded, 7 bits a byte, the lowest first, with the top
bit set in all bytes but the last. _text(T)_ is a length of type _T_, and so many
bytes. A _flag_ is an i8 that is 0 or 1. Times are epoch milliseconds, unless
nanoseconds are named. CRCs are CRC-32C.

Where a file is named after a group or a source, each byte other than a letter,
a digit, \_ and - is written as %XX. Beyond 200 characters, ~ and a hash stand for
the rest.

## The frame

klog's own binary files have this around their fields, in every version:

```
mark      4 bytes   KLG and a letter
version   i16
length    u32       of the fields
fields
crc       u32       of all before it
```

# THE LOG DIRECTORY

_TOPIC_-_N_/
	A partition. With the ending ._HEX_-delete it is being deleted; the next
	deletion removes one that a crash has left. With ._ID_-stray, it lay where a
	cluster's partition belongs, and is not served.

_TOPIC_.topic, klog.defaults
	Settings; see below.

_TOPIC_.gone
	The topic's file, while its partitions are being deleted. If a crash leaves it,
	the topic is gone, and the rest goes when it is next deleted or created.

_TOPIC_.grow
	There while partitions that the topic's file counts may still lack their
	directories. It has the lines _version=1_ and _first=N_, the first such
	partition; an empty file stands for 0. Any other missing directory is damage,
	except on a cluster's node and in a directory of Kafka's.

\_\_consumer\_offsets.used, \_\_transaction\_state.used
	The partitions of that topic that have been made: the lines _version=1_,
	_id=TOPIC\_ID_ and _partitions=N,N..._. Only those can be lost.

klog.users, klog.acls, klog.quotas
	Users, access rules and quotas; see below.

klog.transactions
	See *TRANSACTIONS ON A PATH*.

klog.node, klog.following
	Only on a cluster's node; see below.

klog.topics.lock, klog.serve.lock, klog.replicate.lock, klog.transactions.lock, .lock
	See *LOCKS*. They are empty, but for the summary that the first may hold.

klog.tmp, _NAME_.tmp
	Here and in a partition: a file on its way to another name. A crash may leave
	it, and its next user replaces it.

## TOPIC.topic and klog.defaults

Lines of _NAME_=_VALUE_, replaced by rename. The number of partitions stands last,
so that a file that was cut short is refused. klog.defaults has neither _id_ nor
_partitions_. On a cluster's node, the first line is *# crc32c=* and 8 hex digits,
the CRC of the rest. A file that does not match such a line is refused.

```
version=1
id=irjXr39oeffCKb9yAf_C-g
retention.ms=2592000000
partitions=8
```

The file of a topic that is or was a copy has version 2, and these lines beside
the settings that hold:

*copy*=*keeps-old*|*standby*
	With *keeps-old*, retention that was not set on the copy deletes nothing.

*source.*_NAME_=_VALUE_
	The source's value. A setting without an equal one was set on the copy.

*copy.set.here*=_NAME_[,_NAME_]...
	The settings that were set on the copy, even to the source's value.

A topic with a file of version 1 whose first partition follows a source is read
as a copy that keeps old records.

klog.defaults is written before a directory's first topic, in version 2. A file
of version 1, or none, also means _maintenance.interval.ms_=-1. A cluster with
that value keeps version 1. Version 2 may have these lines:

*server.*_NAME_=_VALUE_
	A lone server was started with this default. If the line _NAME_ has the same
	value, it may lapse at the next start.

*displaced.*_NAME_=_VALUE_
	The default that holds again when the server's lapses.

## klog.users, klog.acls and klog.quotas

Text of at most 900 KiB, for the directory's owner alone. The first line is
*klog-users 1*, *klog-acls 1* or *klog-quotas 1*. The others are fields between
tabs, with backslash escapes; empty lines and those that begin with # are skipped.

In klog.users, the salt, SCRAM's two keys and the seed are in base64, and a public
key is in Z85. The salts that unknown users are told are made from the seed.

```
password    USER  MECHANISM  ITERATIONS  SALT  STORED_KEY  SERVER_KEY
key         USER  PUBLIC_KEY
decoy-seed  SEED
```

In klog.acls, _KIND_ is that of the resource, such as topic:

```
allow|deny  User:USER  HOST  OPERATION  KIND  literal|prefix  NAME
```

In klog.quotas, _USER_ and _CLIENT_ are a name after =, \* for the default, or -
if the quota has no such part. _BROKER_ is an id, or \* for all. _SETTING_ is a
throttle for moves, such as leader.replication.throttled.rate. A _RATE_ is in
bytes a second.

```
client  USER  CLIENT  producer_byte_rate|consumer_byte_rate  RATE
broker  BROKER  SETTING  RATE
```

The files _NAME_.key and _NAME_.pub of *klog-cluster keygen* may lie anywhere.
They hold *klog-secret-key 1* or *klog-public-key 1*, and the key in Z85.

## klog.node

It makes the directory a cluster's node, which has only the partitions that its
broker holds. Its modification time is when the server has last confirmed the
topic files. Lines of _NAME_=_VALUE_:

```
version     2
cluster     the cluster's id
broker      this broker's id
disk        a random id of this directory
stamp       the cache stamp at the last start; see klog.hint
importing   true until its topics have become the cluster's
starts      a count that ZooKeeper keeps too
stopped     true if the server has stopped in good order
file        this file's own inode and time of birth, as INODE.TIME
url.N       the address of each broker that it has known
```

The count rises when the node joins, when it stops, and every 10 seconds while
its replicas change: first here, then in ZooKeeper. The directory is taken for
a snapshot if its count is lower than ZooKeeper's, and for a possible one if the
file is a copy and _stopped_ is false.
Version 1 lacks these three lines, and has the count 0.

## klog.following: KLGF

What *klog-serve* wants the node's *klog-replicate* to copy, and from whom. The
file is a series of frames, and is never synced. The first lists all followed
partitions, and each later one those that have changed. A torn last frame does
not count. The server replaces the file at its start, and when it has grown to
over twice its first frame. Version 1 has only one frame.

```
broker        i32
leaders       i32 count; each a broker (i32) and its URL, text(i32)
public keys   the same, with each live broker's key
key file      text(i32)   the path of this node's secret key
to the end, for each partition:
  topic         text(i32)
  partition     i32       -1: only the topic's file has changed
  topic id      text(i32)
  leader epoch  i32
  leader        i32       -1: no longer followed
  throttle      i64       bytes a second, or 0
```

## klog.topics.lock: KLGT

In a directory of 128 topics and partitions or more, whoever changes a topic
leaves a summary here. It says that every topic has a file, that its partitions
count up from 0, and that no deletion is unfinished, so that the next change
needs no listing. It is a cache: unsynced, and ignored if it is torn or if the
directory no longer fits it. A node and a directory of Kafka's have none, nor
has a file system whose times count only seconds.

The summary is written once the file system's clock has passed the directory's
mtime, so that any later change shows. It can miss a change that is made by hand
_while_ a topic is being changed, if that leaves the directory's number of links
as it is. Emptying the file is always safe.

```
device, inode, birth time   i64 each, of the directory; times are in ns
mtime, size, links          i64 each
boot and mount              i64, a hash
partitions                  i64
lineage                     i64, random, and new after a deletion
```

# A PARTITION

_BASE_ is a segment's first offset, in 20 digits.

_BASE_.log
	A segment: batches, one after the other.

_BASE_.index
	Entries of 8 bytes: a batch's last offset minus _BASE_ (i32), and its position
	in the segment (i32).

_BASE_.timeindex
	Entries of 12 bytes: the largest timestamp so far (i64), and the last offset of
	its batch minus _BASE_ (i32). Both indexes are caches: a reader checks the
	batch that an entry points to, and scans if the entry is wrong or missing.

_BASE_.txnindex
	For each transaction whose abort marker lies in the segment, 34 bytes: the
	version 0 (i16), the producer's id, the transaction's first offset, the
	marker's offset, and the last stable offset after the marker (i64 each). Kafka
	hides aborted records by it; klog goes by the markers.

_OFFSET_.snapshot
	The producers and open transactions below _OFFSET_, in a partition that has had
	a transaction: the version 1 (i16), a CRC-32C of the rest (u32), a count (i32),
	and for each producer its id (i64), epoch (i16), last sequence number (i32),
	last offset (i64), last batch's offset delta (i32), timestamp (i64),
	coordinator's epoch (i32), and its open transaction's first offset or -1 (i64).
	A writer on a path is listed only while its transaction is open.
	The log and the .txnindex files are synced below _OFFSET_. A snapshot that
	cannot be parsed is passed over. The holder of the sync lock writes one as
	klog.snapshot.tmp, and renames it.

leader-epoch-checkpoint
	Where each leader epoch begins, as lines: 0, the number of entries, and for
	each the epoch, a space and the offset.

klog.state, klog.hint, klog.epochs, klog.segments, klog.manifest, klog.producers, klog.erasures
	See below.

klog.lock
	Empty. See *LOCKS*.

klog.doubt
	Empty. In a cluster: what a writer has cut off after a power cut may have been
	damage, or klog.hint was missing, and *klog-serve* has yet to tell ZooKeeper.

klog.aside._BASE_._POSITION_._N_
	A side file: bytes that were cut out of a segment at _POSITION_, unchanged.
	klog never needs them. Retention deletes them when their records expire.

klog.new.log._BASE_, klog.new.index._BASE_, ...
	A segment's file that compaction or a repair is still writing. The next run
	removes what a crash has left.

klog.append.tmp
	The batches of *klog-append --expect-offset*, until a rename makes them the
	last segment. A later writer removes what a crash has left.

klog.fresh.part/, klog.fresh/, klog.fresh.gone/
	In a copy that starts afresh: a partition of its own with the source's log.
	It has the first name while it is fetched, the second while it is whole and
	is being merged into the copy, and the third while it is removed.

## Batches

klog writes Kafka's format 2, and reads 0 and 1 too. The header has 61 bytes:

```
base offset        i64
length             i32   of all that follows
leader epoch       i32
magic              i8    2
crc                u32   of all that follows
attributes         i16
last offset delta  i32
base timestamp     i64
max timestamp      i64
producer id        i64   -1 for none
producer epoch     i16   -1 for none
base sequence      i32   -1 for none
record count       i32
```

Bits 0 to 2 of the attributes name the codec with which all that follows the
header is compressed: 0 none, 1 gzip, 2 snappy, 3 an LZ4 frame, 4 zstd. Bit 3
says that the max timestamp is the time of the append, and holds for all records.
Bit 4 marks a transaction's batch, and bit 5 a control batch, which holds no
data. With bit 6, the base timestamp is also when tombstones may go.

Each record is as follows. A length of -1 stands for null.

```
length           varint         of all that follows
attributes       i8             0
timestamp delta  varint         from the base timestamp
offset delta     varint         from the base offset
key              text(varint)
value            text(varint)
header count     varint
each header      a name and a value, both text(varint)
```

## klog.state: KLGS

What the segments cannot tell. There are two copies, each padded to 512 bytes,
that are overwritten in place and synced one after the other. So a change needs
no free space, and a power cut leaves the old state or the new. Replication syncs
only the first of the two; the next change begins with the other. A missing or
empty file stands for the defaults.

*revision* i64
	Rises with each change. The intact copy with the highest counts.

*generation* i64
	Rises before a change that voids positions in segments, such as a repair or a
	truncation.

*log start* i64
	Records below it are deleted, even if a segment still holds them.

*gaps below* i64
	From this offset on none is missing, so a gap is damage.

*merged below* i64
	Only below this offset may a compacted segment overlap its successors.

*leader epoch* i32
	Goes into each new batch.

*role* i8
	0 takes appends; 1 is a follower's copy, and refuses them.

*sync failed* flag
	Makes writers refuse until a repair.

*clean below* i64
	Compaction has left one record for each key below this offset.

*compaction due* i64
	From this time on, compaction has work even if nothing is dirty.

*merging* i64, i64
	The start and end offset of a merge that has not finished. Empty otherwise.

*topic id* text(u8)
	Empty until the partition is given a role.

*leader* text(u8)
	A URL or a path, for the message that refuses a writer.

*in cluster* flag
	Lets only *klog-serve* append, and keeps readers, retention, compaction and
	trim below the high watermark.

*has transactions* flag
	Set before the first batch of a transaction is stored here. From then on,
	writers keep the .txnindex and .snapshot files.

*purged below* i64
	Tombstones and transaction markers may be missing below this offset.

*purge id* i64
	Random. It changes when a copy that ends below that offset can no longer be
	trusted.

*purge covers* i64
	Tombstones below this offset may go without a new id: what they delete was
	gone before it was drawn.

*copied under* i64
	The source's purge id when this log began to be copied, or 1 if the source was
	still empty. For Kafka, the time of that beginning, or a later one at which the
	copy had caught up.

*has manifest* i8
	Only in version 2, which is written once it is 1: klog.manifest counts. Version
	1 ends before this field.

## klog.hint: KLGH

With it, opening a partition costs the same whatever its size. It is rewritten
after each append, or by a lone server after the sync that the append waits for.
It is synced only when it is first made. It is checked against the log, and a
missing or torn one costs a scan of the last segment. A cluster's replica has the
file from its first role on, at first with an empty log and the cache stamp 0; see
klog.doubt.

*generation* i64
	The hint is void unless this is the state's.

*cache stamp* u64
	Names the boot and the mount. While it holds, unsynced writes cannot have been
	lost.

*directory time* i64
	In nanoseconds. While the directory keeps it, nobody needs to list the
	segments.

*end*, *synced* 108 bytes each
	The last segment as it was after the last append, and after the last sync.
	Either may lie too early.

*high watermark* i64
	In a cluster. One that is stale is only lower, and without a hint it is 0.

Each of *end* and *synced* is:

```
base offset, next offset           i64, i64
size, position of the last batch   i64, i64
leader epoch                       i32
first timestamp                    i64
largest timestamp, its offset      i64, i64
entries in .index, in .timeindex   i64, i64
last entry of .index               offset i64, position i64
last entry of .timeindex           timestamp i64, offset i64
```

## klog.epochs: KLGE

Only in a cluster: the text of leader-epoch-checkpoint, which has no checksum of
its own. It is replaced by rename just before that file, and counts instead of it
unless it is missing or damaged.

## klog.segments: KLGC

A cache that takes a lookup by time or offset straight to its segment. Each roll
adds one frame of 46 bytes, unsynced. From a segment whose frame is missing, torn
or void, a lookup by time goes through the segments' own indexes. The file is
ignored in Kafka's directories, removed when a hint is begun anew, and rid of
deleted segments at every 1,024th frame.

```
generation                      i64, void unless it is the state's
base offset of the segment      i64
base offset of its successor    i64
largest timestamp               i64
```

## klog.manifest: KLGM

The closed segments that the log must have, in slots of 32 bytes and in no order.
A slot holds one frame, or zeros. A roll adds a frame, unsynced, once the name of
the segment is on the disk; a writer or a compaction adds those that are lacking.
Before a segment is unlinked, its frames are overwritten with zeros and synced.
A torn frame is passed over. The file is ignored in Kafka's directories, and
unless the state says that it counts.

```
base offset of the segment      i64
base offset of its successor    i64, when the frame was written
after Kafka                     i16, 1 if there was a partition.metadata
```

If there is a partition.metadata now, a frame with 0 is void.

## klog.producers: KLGD

A server's memory of idempotent producers below some synced offset. The log after
that offset is read at the first use, and all of the log if the file is damaged.

```
generation   i64
offset       i64
to the end, for each remembered batch:
  producer id        i64
  producer epoch     i16
  time last seen     i64
  base sequence      i32
  last offset delta  i32   -1 if it only tells the next sequence
  base offset        i64
```

## klog.erasures: KLGX

Each key that was erased from the partition, for its copies and followers. The
file is replaced whole, under the write lock.

```
topic id  text(i32)
to the end, for each erasure:
  salt          text(i32)   the topic's id, or else 16 random bytes
  key hash      32 bytes    SHA-256 of the salt followed by the key
  end           i64         values from this offset on stay
  leader epoch  i32         and so do those of later epochs
  done in       i64         the log's generation when it was found
                            free of such values, or -1
```

# SOURCES

The files of *klog-append --source* _NAME_ lie in the topic's first partition. So
that none ends like one of Kafka's, the first letter of a name such as log or
index is written as %XX too.

## klog.source.NAME: KLGI and KLGB

The checkpoint, KLGI, has version 2 and is replaced by rename. Version 1 lacks
the fields with a star, and has a text(u32) of up to 512 first bytes in place of
the two hashes. The next run or erasure rewrites it.

```
name          text(u32)
topic id      text(u32)
producer id   i64
sequences     u32 count; each a partition and its next sequence, i32
file name     text(u32)   without its directory
partition*    i32         for lines without a key
shape*        text(u32)   of the last rotated name
other shapes* u32 count; each text(u32), of neighbours' names
directories*  u32 count; each text(u32), where a link has led
to the end, for each known file, the oldest first:
  inode               u64
  born, modified      i64, i64    in nanoseconds
  seen*               i64         when it last was the live file
  bytes taken         i64
  head hash           u64         XXH3 of the first 512 bytes taken
  first line hash     u16         low bits of XXH3, up to an LF, CR or 0
  crc                 u32         of the last 4 KiB taken
  lines taken         i64
  state               i8          0 open, 1 read to its end, 2 closed,
                                  3 a neighbour
  live, packed, gone  3 flags     as it was last seen
```

During a round of appends, a second frame follows, KLGB. It holds batches whose
input counts as taken, and of which the log may have some, all or none.
When the round is over, its first byte becomes 0, and the frame is cut off. So
whatever follows the checkpoint and begins with 0 means nothing.

```
round id      u64
cache stamp   u64
to the end, for each partition:
  partition   i32
  window      i64, i64   its first batch begins in here, or nowhere
  batches     u32 count; each text(u32)
```

## klog.source.NAME.lock: KLGP

The round's id (u64), and how many of its appends have begun and ended (i64). It
is never synced, and counts only while the round's cache stamp holds.

## klog.source.NAME.copied

Empty. It says that *klog-replicate* has brought the checkpoint, so the log may
hold batches of its producer beyond its sequence numbers. The shipper that has
left out their lines removes it.

# GROUPS

Committed offsets are records of the compacted topic *\_\_consumer\_offsets*, in
the partition where Kafka would look: the absolute value of Java's hash of the
group's name, modulo the number of partitions. A null value deletes the offset.
The header _klog.topic.id_ ties a commit to its topic. klog writes these versions,
and reads values up to version 4:

```
key     i16 1, group text(i16), topic text(i16), partition i32
value   i16 3, offset i64, leader epoch i32, metadata text(i16),
        time i64
```

A server also writes Kafka's record of a group's members there, with key version
2 and value version 3. For a group of the consumer protocol it writes Kafka's
records with the key versions 3 (the group's epoch), 5 (a member), 6 (the epoch of
the targets), 7 (a member's target), 8 (what it has now) and 16 (a pattern's
topics), each with value version 0. A group that has both kinds is classic. The
partition holds these files too:

klog.groups.lock, klog.groups/_GROUP_/lock
	Empty. See *LOCKS*. A group's directory stays when the group is deleted.

klog.groups/_GROUP_/roster
	The members that read without a server. It is replaced by rename, and never
	synced. An entry counts only while its seat is locked.

## roster: KLGR

```
group   text(varint)
to the end, for each member:
  seat     i32
  id       text(varint)   PID@HOST
  wanted   varint count; each a topic text(varint), a partition i32
  owned    the same
```

# TRANSACTIONS

The state of a transactional id is a record of the compacted topic
*\_\_transaction\_state*, in the partition that the id hashes to as a group's name
would. A null value deletes the id.

```
key     i16 0, id text(i16)
value   i16 0, producer i64, epoch i16, timeout i32, state i8,
        i32 count (-1 if Empty); each a topic text(i16),
          i32 count; each a partition i32
        update time i64, start time i64
```

The states are 0 Empty, 1 Ongoing, 2 PrepareCommit, 3 PrepareAbort, 4
CompleteCommit and 5 CompleteAbort. A value with tagged fields has Kafka's flexible
version 1, and a newer version is refused. The tags are 0, the previous producer;
1, the next producer; 2, the client's transaction version; and 3, the next epoch.

A server's producer ids are 2^60 plus 60 random bits. Its records have the header
_klog.retry.epoch_: in decimal, the epoch with which the producer may repeat an
InitProducerId, or -1.

## \_\_klog\_positions: KLGO

This compacted topic lies beside the output of a *klog-group run* whose input is
in another directory or cluster. Each of the worker's transactions adds a record
to its partition 0. The key is the transactional id,
klog-group:_GROUP_:_TOPIC_:_PARTITION_@_TOPIC-ID_. The value is a frame with:

```
offset  i64            the next record to read at the source
record  u64            the fingerprint of the record before it
token   text(varint)   "klog.position:" and 22 random characters
```

The record counts only while the group's commit at the source has the token as
its metadata, and the source has no other record before the offset. A fingerprint
is the XXH3 of three 64-bit numbers: the timestamp, and the XXH3 of the key and of
the value. In the id, a group's name of over 512 bytes is cut there and
followed by its size and CRC-32C, and a topic without an id is known by its
directory or URL.

## \_\_klog\_positions: KLGL and KLGN

*klog-mirror* keeps its positions in the same topic, at its destination. Its
transactional id is klog-mirror:_TOPIC_:_SOURCE-ID_:_NAME_, where _TOPIC_ is the
destination's name, and _NAME_ is empty without *--name*. A topic without an id is
known by its path or URL. The key of a position is
klog-mirror:_TOPIC_:_PARTITION_:_SOURCE-ID_:_NAME_, and its value is KLGL:

```
destination_id     text(varint)  the position is void for another topic id
owner              text(varint)  random, for each process
next               varint        the next offset to read at the source
skipped_below      varint        --since has left out records below it
last_batch         varint        the base offset of the last batch read, or -1
last_batch_crc     u32           that batch's CRC
destination_start  varint        the destination's end when the mirror began
destination_end    varint        the offset after the last copied record
first_page         varint
next_page          varint
runs               varint        their number; then for each:
  source           varint        counted from the end of the run before, or 0
  destination      varint        likewise
  count            varint
links              varint        their number; then for each:
  number           varint        of a page
  height           varint        0 for a page of runs
  stored_at        varint        the page's offset in this topic
  source           varint        the offset after the page's last run
  destination      varint        likewise
upstream           varint        their number; then for each:
  id               text(varint)
```

A run is copied records whose offsets follow each other on both sides. The links
lead to the earlier runs, and each of their three offsets is counted from that of
the link before, or from 0. _upstream_ has the topics from which other mirrors had
brought some of the records to the source.

A page's key is the position's, with #_NUMBER_ after klog-mirror. Its value, KLGN,
holds _runs_ and _links_, one of which is empty. A page gets a tombstone once the
destination's start has passed it; those from _first_page_ to before _next_page_
have none.

# TRANSACTIONS ON A PATH

A writer without a server holds one of 4096 slots. Its state is Kafka's record in
*\_\_transaction\_state*, of version 0, under the transactional id
_klog.local.SLOT_. Its producer id is 2^61, plus the slot times 2^49, plus 49
random bits, and its epoch is 0. _Ongoing_ is synced before any batch, the batches
before _PrepareCommit_, and that before any marker. The markers are synced before
the id's next record. A transaction whose writer has let go of its lock has
committed if its last record is _PrepareCommit_, and is aborted otherwise.

klog.transactions
	In the log directory: the line _version=1_, then _slots=_ and one byte for each
	slot. It is _1_, and synced, before the slot's writer begins a transaction, and
	_0_ or a zero byte while the slot has no unfinished one.

## klog.ids/HASH: KLGW

Who owns a transactional id that a program has chosen. The directory lies in the
partition of _klog.local.0_. _HASH_ is the id's CRC and its murmur2, in 8 hex digits
each. The file is overwritten in place, and never synced. A writer that starts
removes those that are not locked and have not changed for a week.

```
owner     u64   a random number, which each new owner replaces
producer  i64   of the id's open transaction, or -1
```

# LOCKS

All are open-file-description locks, so the kernel frees them when their holder
dies. Readers take none. Slot _N_ of a file begins at byte _N_ times 2^32, and the
length of the locked range is the holder's process id. After 10 seconds, a process
that waits names the holder.

Kafka's .lock
	Shared by every tool that writes. Kafka takes it exclusively, so each refuses
	while the other runs.

klog.serve.lock
	Slot 0 is held by *klog-serve*, so that a second one is refused. It also holds
	slot 1 under *--maintain* with a duration, slot 2 under *--maintain never*, and
	slot 3 if it has no authentication.

klog.topics.lock
	To create, alter or delete a topic.

klog.replicate.lock
	Slot 0 is shared by copies, which each hold one more slot for every topic. It
	is exclusive for a node's replicator, and to promote a directory.

klog.transactions.lock
	Slot _N_ is exclusive for the writer of that slot, or for whoever ends the
	transaction that a dead one has left there.

klog.transactions
	Slot _N_ is shared by the slot's writer, once it has ended its predecessor's
	transaction. Readers test it, and take no lock.

klog.ids/_HASH_
	Slot 0 is held while the id has a transaction open, and to take the id over.

klog.groups.lock
	A group's slot is the upper 31 bits of its name's CRC. Its local members share
	it. It is exclusive for *reset*, *import*, *delete* and a server that has
	members of the group.

klog.groups/_GROUP_/lock
	Slot 0 to change the roster. From slot 1 on, a seat for each member.

klog.source._NAME_.lock
	Slot 0 is held by the run that ships the source, and slot 1 too if it follows.

klog.lock
	Slot 2 for maintenance: retention, trim, compaction, repair and deletion. Slot 1
	for a sync, which serves all who wait for it. Slot 0 to assign offsets and
	write; never while waiting for input or compressing. Slot 3 to change
	klog.manifest. They are taken in that order, and after the locks of the log directory and of a group.

# KAFKA'S OTHER FILES

A directory that Kafka has written also has partition.metadata, meta.properties,
.kafka\_cleanshutdown, four checkpoints of offsets, and segments' files that end
in .cleaned, .swap or .deleted.
klog needs none of them in a directory of its own. Where they are there, it obeys
log-start-offset-checkpoint, and keeps that true when it trims.
*klog-dump*(1) shows them all, and *klog-check*(1) verifies them.

# EXAMPLES

The first batch's header, as bytes and as klog reads it, and the partition's state:

```
echo hello | klog-append data/greetings
od -A d -t x1 -N 61 data/greetings-0/00000000000000000000.log
klog-dump data/greetings-0 --records
```

# SEE ALSO

*klog*(7), *klog-dump*(1), *klog-check*(1), *klog-protocol*(7)
