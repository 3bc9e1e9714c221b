klog-cluster(1)

# NAME

klog-cluster - promote a copy, and look after a cluster

# SYNOPSIS

*klog-cluster status*|*elect*|*reassign*|*rebalance*|*recover* [_OPTION_]... _URL_

*klog-cluster drain* [_OPTION_]... _URL_ _BROKER_

*klog-cluster promote* [_OPTION_]... _TARGET_

*klog-cluster user* *add*|*remove*|*list* [_OPTION_]... _TARGET_ [_USER_]

*klog-cluster acl* *add*|*remove*|*list* [_OPTION_]... _TARGET_

*klog-cluster quota* *set*|*remove*|*list* [_OPTION_]... _TARGET_

*klog-cluster keygen* _NAME_

# DESCRIPTION

_URL_ is that of any broker of a cluster, or of one topic there.

## status

Prints the brokers, the controller, and each partition with its leader, its
replicas and those in sync. Faults go to standard error.

*--check*
	Print only the faults, and exit 4 unless every partition has a leader and all
	its replicas in sync, and the broker reaches ZooKeeper. A topic that was made
	with fewer than the usual 3 replicas, as a broker was down, is a fault until
	it has got the rest.

*--wait* _DURATION_
	Wait up to this long for that to hold.

*--brokers* _N_
	Fewer brokers up are a fault too.

## elect

Gives partitions another leader, and first prints what each would lose. A
replica that is in sync loses nothing. For any other it changes nothing and
exits 4, unless it is forced.

*--broker* _N_
	The new leader, which is preferred from then on. Default: the preferred one if
	it is in sync; for a partition without a leader, the one that has most.

*-p*, *--partition* _N_
	Only this partition. Also for *reassign*.

*--force*
	Accept the loss. For *recover*: go on although a broker or a partition is
	missing, or committed records are only on harmed replicas.

## reassign

Moves a topic's partitions, and waits until that is done. A new replica copies
first, and the old one is deleted once all new ones are in sync. To take a move
back, reassign to the old brokers. The partitions then keep their number of
replicas, also if the cluster grows.

*--to* _N_,_N_...
	The brokers to hold them. The first is the preferred leader.

*--replicas* _N_
	So many replicas, on the brokers that hold least.

*--throttle* _RATE_
	Copy at most so many bytes a second to each broker. It must be above the rate
	of writes. Also for *rebalance* and *drain*.

*--no-wait*
	Return once the cluster knows. Also for *rebalance* and *drain*.

## rebalance

Moves partitions until the brokers that are up hold and lead about as many each.
Run it after adding a broker.

## drain

Moves all partitions off _BROKER_, which may be down. Stop it afterwards: while
it runs, it gets its share of new topics. Until its next start, *status* does
not miss it, and topics that have fewer than the usual 3 replicas do not grow
onto it. If no other broker can take a replica, a topic that has grown by itself
shrinks back, at most to the number that it began with; any other makes *drain*
fail.

## recover

Rebuilds ZooKeeper's data from the brokers' directories. All brokers must be
running, and have found ZooKeeper empty.

## promote

Makes a copy that *klog-replicate*(1) has made writable: all of a log directory,
or one topic. Each partition begins a new leader epoch. A group's offset beyond
the end of a partition is taken back to that end, and a transaction that is
still open is aborted; both are named on standard error. An erasure that the copy
has heard of is finished, and spares what is written from now on.

The retention of its source deletes nothing in a copy that kept old records, also
afterwards. The command that applies it is printed on standard error.

It refuses while *klog-replicate* runs on the copy, and on a cluster's node. If
it is interrupted, run it again.

## user

Manages the users of _TARGET_: a log directory, or the URL of *klog-serve*(1) or
Kafka. A cluster's node takes changes only by URL. *add* sets a password, for
SCRAM and PLAIN, or adds a key, for CURVE. *remove* removes a user, but not its
rules. *list* prints each user's mechanisms and public keys.

*--password-file* _FILE_
	For *add*: its first line is the password. Without this and *--key*, the
	password comes from standard input, or on a terminal from a prompt. It
	cannot begin or end with a blank; those at the end of a file's line are dropped.

*--key* _FILE_
	A public key from *keygen*: to add, or to remove alone. Repeatable.

*--iterations* _N_
	For *add*: of the password's hash, from 4096 to 16384. Default: 8192.

*--password*
	For *remove*: only the password.

## acl

Manages the rules of who may do what, on a _TARGET_ as for *user*. *add* makes a
rule for each combination of the options below, which may all be repeated.
*remove* removes and prints the rules that fit all that is given. *list* prints
them, and for a user, a host, a topic or a group, all that apply to it. A denial
wins over any allowance. *add* refuses a rule that could never match, and
any rule while a server without authentication serves the _TARGET_.

*--user* _USER_
	A user, the subject of a certificate, or \* for all, which includes ANONYMOUS.
	A subject is spelt as in RFC 2253: CN=shop,O=Example.

*--allow* _OPERATIONS_, *--deny* _OPERATIONS_
	With commas, of: all, read, write, create, delete, alter, describe,
	cluster-action, describe-configs, alter-configs, idempotent-write.

*--topic* _NAME_, *--group* _NAME_, *--transactional-id* _NAME_
	That one, or \* for all.

*--topic-prefix* _NAME_, *--group-prefix* _NAME_, *--transactional-id-prefix* _NAME_
	Those whose names begin so.

*--cluster*
	The cluster itself.

*--host* _ADDRESS_
	Only for clients at this IP address.

## quota

Limits how fast clients produce to each broker and fetch from it, on a _TARGET_
as for *user*. *set* and *remove* are about the quotas of one user, one client
id, or the two together. *list* prints all quotas, or those that have the given
user or client id.

The most specific quota holds: a user's own beats the default for users, which
beats any for a client id alone. A client may send or get 10 seconds' worth at
once, and is then made to pause. Without authentication, every client is the
user ANONYMOUS.

*--user* _USER_, *--client-id* _ID_
	That one, or \* for the default, which gives each a budget of its own.

*--produce* _RATE_, *--fetch* _RATE_
	For *set*: bytes a second, such as 10M. For *remove* they take no value, and
	remove only that quota.

## keygen

Makes a pair of keys for CURVE: the secret _NAME_.key, which only its owner can
read, and the public _NAME_.pub. It overwrites neither.

# OPTIONS

*--dry-run*
	Only print what *elect*, *reassign*, *rebalance*, *drain* or *recover* would do.

*--json*
	Print one JSON object a line.

*-X* _NAME_=_VALUE_
	For URLs: a setting of the client. Repeatable. See *klog*(1).

*--config* _FILE_
	For URLs: such settings, one a line. *-X* wins over them.

*--connect-timeout* _DURATION_
	For URLs: how long to wait for a connection. Default: 10s.

*--retry-for* _DURATION_
	For URLs: how long to retry, once connected. Default: 2m.

*--topics* _REGEX_
	Of a log directory, only the topics whose whole name matches.

*-v*, *--verbose*
	Say what was done.

*-h*, *--help*
	Show the help.

*--version*
	Show the version.

# EXIT STATUS

*0*
	Done.

*1*
	Failed, or refused.

*2*
	Wrong usage.

*3*
	Damaged data was found.

*4*
	*--check* has found a fault, or something needs *--force*.

# EXAMPLES

On a cluster with the brokers 1, 2 and 3, give a topic a second replica:

```
klog-topic create tcp://127.0.0.1:7451/orders \\
    --partitions 3 --replicas 1
klog-cluster reassign tcp://127.0.0.1:7451/orders \\
    --replicas 2 --throttle 20M
klog-cluster status tcp://127.0.0.1:7451
```

Empty broker 3, and wait until all is well without it:

```
klog-cluster drain tcp://127.0.0.1:7451 3
klog-cluster status tcp://127.0.0.1:7451 --check --wait 1m
```

Make a copy writable:

```
seq 1000 | klog-append data/orders
klog-replicate data backup --once --groups
klog-cluster promote backup
echo hello | klog-append backup/orders
```

Let a user read a topic, in a group:

```
echo 'a long password' | klog-cluster user add data ann
klog-cluster acl add data --user ann --allow read \\
    --topic orders --group billing
klog-cluster acl list data
```

Slow one client down:

```
klog-cluster quota set backup --client-id backfill --produce 5M
klog-cluster quota list backup
```

# SEE ALSO

*klog*(1), *klog-replicate*(1), *klog-serve*(1)
