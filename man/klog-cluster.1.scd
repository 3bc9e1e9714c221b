klog-cluster(1)

# NAME

klog-cluster - promote a copy, and look after a cluster

# SYNOPSIS

*klog-cluster promote* [_OPTION_]... _TARGET_

*klog-cluster user* *add*|*remove*|*list* [_OPTION_]... _TARGET_ [_USER_]

*klog-cluster acl* *add*|*remove*|*list* [_OPTION_]... _TARGET_

*klog-cluster keygen* _NAME_

# DESCRIPTION

## promote

Makes a copy that *klog-replicate*(1) has made writable: all of a log directory,
or one topic. Each partition begins a new leader epoch. A group's offset beyond
the end of a partition is taken back to that end, and a transaction that is
still open is aborted; both are named on standard error.

It refuses while *klog-replicate* runs on the copy, and on a cluster's node. If
it is interrupted, run it again.

## user

Manages the users of _TARGET_: a log directory, or the URL of *klog-serve*(1) or
Kafka. A cluster's node takes changes only by URL. *add* sets a password, for
SCRAM and PLAIN, or adds a key, for CURVE. *remove* removes a user, but not its
rules. *list* prints each user's mechanisms and public keys.

*--password-file* _FILE_
	For *add*: its first line is the password. Without this and *--key*, the
	password comes from standard input, or on a terminal from a prompt.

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
them, and for a topic or a group, all that apply to it. A denial wins over any
allowance.

*--user* _USER_
	A user, the subject of a certificate, or \* for all.

*--allow* _OPERATIONS_, *--deny* _OPERATIONS_
	With commas, of: all, read, write, create, delete, alter, describe,
	cluster-action, describe-configs, alter-configs, idempotent-write.

*--topic* _NAME_, *--group* _NAME_
	That one, or \* for all.

*--topic-prefix* _NAME_, *--group-prefix* _NAME_
	Those whose names begin so.

*--cluster*
	The cluster itself.

*--host* _ADDRESS_
	Only for clients at this IP address.

## keygen

Makes a pair of keys for CURVE: the secret _NAME_.key, which only its owner can
read, and the public _NAME_.pub. It overwrites neither.

# OPTIONS

*--json*
	Print one JSON object a line.

*-X* _NAME_=_VALUE_
	For URLs: a setting of the client. Repeatable. See *klog*(1).

*--config* _FILE_
	For URLs: such settings, one a line. *-X* goes before them.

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

0 when done; 1 if it failed or was refused; 2 for wrong usage; 3 if it found
damage.

# EXAMPLES

```
klog-replicate data backup --once --groups
klog-cluster promote backup
echo hello | klog-append backup/orders
```

# SEE ALSO

*klog*(1), *klog-replicate*(1), *klog-serve*(1)
