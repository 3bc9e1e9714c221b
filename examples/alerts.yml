# Alert rules for Prometheus. They expect klog-serve and klog-replicate to be scraped as the job "klog".
groups:
  - name: klog
    rules:
      - alert: KlogDown
        expr: up{job="klog"} == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: KlogPartitionsOffline
        expr: max(klog_offline_partitions) > 0
        for: 30s
        labels: {severity: page}
        annotations: {summary: "{{ $value }} partitions have no leader. See klog-cluster status."}
      - alert: KlogWritesRefused
        expr: sum(klog_below_minimum_partitions) > 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "{{ $value }} partitions have too few replicas in sync to take writes."}
      - alert: KlogUnderReplicated
        expr: sum(klog_under_replicated_partitions) > 0
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "{{ $value }} partitions have a replica that is behind."}
      - alert: KlogReplicatorStopped
        expr: klog_replicator_running == 0
        for: 1m
        labels: {severity: ticket}
        annotations: {summary: "klog-replicate is not running beside {{ $labels.instance }}."}
      - alert: KlogZooKeeperUnreachable
        expr: klog_cluster_joined == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} is out of touch with ZooKeeper, so it cannot fail over."}
      - alert: KlogDamage
        expr: klog_damaged_partitions > 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} has damaged partitions. See klog-check."}
      - alert: KlogDiskFilling
        expr: klog_disk_free_bytes / klog_disk_size_bytes < 0.1
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "The disk of {{ $labels.instance }} is over 90% full. See klog-topic du."}
      - alert: KlogSlowDisk
        expr: histogram_quantile(0.99, rate(klog_sync_duration_seconds_bucket[5m])) > 0.5
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Syncs on {{ $labels.instance }} take over half a second."}
      - alert: KlogLoginsFailing
        expr: increase(klog_failed_logins_total[5m]) > 20
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "Logins to {{ $labels.instance }} keep failing. Its log says from where."}
      - alert: KlogGroupFallsBehind
        expr: klog_group_lag_records > 100000 and deriv(klog_group_lag_records[15m]) > 0
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.group }} is {{ $value }} records behind in {{ $labels.topic }}."}
      - alert: KlogCopyFallsBehind
        expr: klog_copy_lag_records > 100000
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "The copy of {{ $labels.topic }} on {{ $labels.instance }} is behind."}
