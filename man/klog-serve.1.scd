klog-serve(1)

# NAME

klog-serve - put a log directory on the network

# SYNOPSIS

*klog-serve* [_OPTION_]... _DIR_

# DESCRIPTION

Serves the topics of _DIR_ as one Kafka broker: to Kafka's clients over TCP, and
to klog's tools over TCP or ZeroMQ. Local tools go on working on _DIR_
meanwhile, and each side sees at once what the other has written. A write with
_acks=all_ is acknowledged once it is synced.

It creates _DIR_ if it is missing, and a topic when a client first asks for it.
It coordinates consumer groups and transactions. Unless *SECURITY* says
otherwise, it listens on loopback only, and gives each user no more than the
files would. It stays in the foreground, logs to standard error, and tells
*systemd*(1) when it is ready. On SIGTERM, SIGINT or SIGHUP it syncs and exits.

# OPTIONS

*--listen* _URL_
	*kafka://*_HOST_:_PORT_ for Kafka's clients; *tcp://*_HOST_:_PORT_ or
	*ipc://*_PATH_ for ZeroMQ. Port 0 picks a free one. Repeatable. Default:
	tcp://127.0.0.1:7450 and kafka://127.0.0.1:9092.

*--advertise* _URL_
	The address that clients are told to use, as behind a port forwarder. Each
	belongs to the next listener of the same scheme. Repeatable.

*--trust-loopback*
	Let every user of this machine do everything. Without it, a client on
	loopback or ipc:// that has not authenticated gets no more than its user
	could do with the files of _DIR_, by the groups of the user database. The
	log names whoever is refused.

*--insecure*
	Allow a listener without authentication beyond loopback. Unless another
	listener has some, whoever reaches it can read, write and delete everything.
	It includes *--trust-loopback*.

*--id* _N_
	This broker's id. Default: 0.

*--zookeeper* _HOSTS_
	Be a node of the cluster that is kept there:
	_HOST_:_PORT_[,_HOST_:_PORT_]...[/_CHROOT_]. It needs *--id*. See *CLUSTERS*.

*--config* _FILE_
	Settings, as Java properties. Those that klog has no use for are named
	on standard error and ignored, so a Kafka broker's file will do. An unknown
	setting of security is refused, and so is _log.cleaner.enable_=false without
	*--maintain never*.

*-c*, *--setting* _NAME_=_VALUE_
	One setting, which wins over the file. Repeatable.

*--maintain* _DURATION_
	Do what *klog-retain*(1) and *klog-compact*(1) do, at the start and then with
	this pause between runs. *never* turns all of that off. Without the option,
	see *RETENTION AND COMPACTION*.

*--metrics* _HOST_:_PORT_
	Serve /metrics for Prometheus there, over plain HTTP and to anyone.

*--ready-file* _PATH_
	Once it serves, write the bound URLs there, one a line. The file is removed
	at a clean stop.

*-h*, *--help*
	Show the help.

*--version*
	Show the version.

# RETENTION AND COMPACTION

At its start and every 5 minutes, the server applies the retention and
compaction that somebody has set, on a topic or as a default. It leaves copies
alone, and does not apply the built-in 7 days.

The default _maintenance.interval.ms_ of _DIR_ changes that pause, and -1 turns
the runs off. So it is in a directory or a cluster that klog 0.1.0 or Kafka has
made; the log then names the command that turns them on.

# SETTINGS

Defaults for topics go by Kafka's broker-level names, such as _num.partitions_,
_log.retention.hours_ and _message.max.bytes_. They are stored as the defaults
of _DIR_, where local tools find them too. One lapses when the server is started
without it, unless something would then be deleted sooner. Those of a cluster,
of *klog-topic alter --defaults* and of klog 0.1.0 stay until
*klog-topic alter --defaults --unset* removes them.

The others are _node.id_, _listeners_, _advertised.listeners_ (these two only in
the file), _auto.create.topics.enable_ (true), _delete.topic.enable_ (true),
_socket.request.max.bytes_ (32M),
_queued.max.request.bytes_ (96M), _fetch.max.bytes_ (8M), _max.connections_
(10000), _max.partitions_ (200000), _connections.max.idle.ms_ (10m),
_max.incremental.fetch.session.cache.slots_ (1000),
_max.incremental.fetch.session.cache.bytes_ (128M),
_group.initial.rebalance.delay.ms_ (0), _group.min.session.timeout.ms_ (6s),
_group.max.session.timeout.ms_ (30m), _group.consumer.session.timeout.ms_ (45s),
_group.consumer.heartbeat.interval.ms_ (5s), _transaction.max.timeout.ms_ (15m),
_transactional.id.expiration.ms_ (7d) and _transaction.orphan.check.interval.ms_
(1m).

Listeners in the file may have names, with _listener.security.protocol.map_ and
settings under _listener.name.NAME_. All must have the same protocol and
settings. Those in _controller.listener.names_ are left out.

Quotas for users and client ids are set with *klog-cluster quota*.

# CLUSTERS

Each node runs *klog-serve* _DIR_ *--id* _N_ *--zookeeper* _HOSTS_ and
*klog-replicate* _DIR_, and needs a *tcp://* listener. The first node founds the
cluster. Topics that _DIR_ has when it first joins become the cluster's. From
then on local tools may read _DIR_, retain and compact it, but not write to it.
On SIGTERM a node hands its partitions over before it exits.

If a node's *klog-serve* is killed, other leaders are elected as soon as more
than half of the brokers have seen their connection to it close, and are refused
a new one. A silent node, one of only two, and an unclean election wait for
_zookeeper.session.timeout.ms_.

The settings are _zookeeper.connect_, _zookeeper.session.timeout.ms_ (3s),
_zookeeper.connection.timeout.ms_ (1m, at the start), _zookeeper.digest_
(_USER_:_PASSWORD_), _default.replication.factor_,
_replica.lag.time.max.ms_ (10s), _leader.return.delay.ms_ (5s),
_scrub.interval.ms_ (1d) and _scrub.bytes.per.second_ (64M).

Without _default.replication.factor_, a topic that names no number of replicas
begins on as many brokers as are up, and grows to 3 as others come.

To upgrade a cluster of klog 0.1.0, stop all its nodes and start the new ones,
which migrate ZooKeeper's data. While an old broker is registered, a new node
changes nothing and waits, for at most _zookeeper.connection.timeout.ms_.

# SECURITY

_ssl.keystore.location_ turns TLS on for all *kafka://* listeners: a PEM file
with a certificate and its key, unless _ssl.key.location_ has that.
_ssl.key.password_ opens an encrypted key. With _ssl.client.auth_ (none,
requested or required) and _ssl.truststore.location_, a client's certificate
makes it a user. With _sasl.enabled.mechanisms_ (SCRAM-SHA-256, SCRAM-SHA-512,
PLAIN), each client must log in. _curve.key.location_ turns CURVE on for all
ZeroMQ listeners. _login.timeout.ms_ (10s) bounds the handshakes.

Once any listener has authentication, what no rule allows is denied, except to
_super.users_, such as User:admin;User:ops. *klog-cluster*(1) makes keys, users
and rules. Rules without authentication stop the start, and so does a cluster
with authentication but without _zookeeper.digest_. With TLS or authentication on, SIGHUP reloads the certificates, and
does not stop the server.

# EXIT STATUS

*0*
	It was stopped by a signal.

*1*
	It cannot listen or join its cluster, or another server or Kafka has _DIR_.

*2*
	Wrong usage, or a setting or rule that protects cannot have its effect.

*4*
	_DIR_ is of another cluster.

# EXAMPLES

Serve a directory, write with a Kafka client, and read by URL and by path:

```
klog-serve data &
echo hello | kcat -b 127.0.0.1:9092 -t greetings -P
klog-read tcp://127.0.0.1:7450/greetings
klog-read data/greetings
```

Stand in for Kafka in a test, on a free port:

```
klog-serve scratch --listen kafka://127.0.0.1:0 --ready-file url &
until [ -e url ]; do sleep 0.1; done
klog-topic create "$(cat url)/events" --partitions 4
```

Admit only a known user, over CURVE:

```
klog-cluster keygen server
klog-cluster keygen ann
klog-cluster user add private ann --key ann.pub
klog-serve private --listen tcp://127.0.0.1:7460 \\
    -c curve.key.location=server.key -c super.users=User:ann &
echo hello | klog-append tcp://127.0.0.1:7460/notes \\
    -X curve.key.location=ann.key \\
    -X curve.server.key.location=server.pub
```

# SEE ALSO

*klog*(1), *klog-topic*(1), *klog-group*(1), *klog-cluster*(1), *klog-replicate*(1),
*klog-protocol*(7)
