klog-cluster(1)

# NAME

klog-cluster - promote a copy, and look after a cluster

# SYNOPSIS

*klog-cluster promote* [_OPTION_]... _TARGET_

# DESCRIPTION

## promote

Makes a copy that *klog-replicate*(1) has made writable: all of a log directory,
or one topic. Each partition begins a new leader epoch. A group's offset beyond
the end of a partition is taken back to that end, and a transaction that is
still open is aborted; both are named on standard error.

It refuses while *klog-replicate* runs on the copy, and on a cluster's node. If
it is interrupted, run it again.

# OPTIONS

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
