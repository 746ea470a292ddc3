# Sample Prometheus rules, for a scrape job named daifuku. runbook.md has a row for each.
groups:
  - name: daifuku
    rules:
      - alert: DaifukuNotReady
        expr: daifuku_ready == 0 or up{job="daifuku"} == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} cannot take writes"}

      - alert: DaifukuWritesFailing
        expr: |
          sum(rate(daifuku_commit_seconds_count{outcome=~"unavailable|outcome_unknown"}[5m]))
            > 0.01 * sum(rate(daifuku_commit_seconds_count[5m]))
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Over 1% of transactions fail"}

      - alert: DaifukuWritesSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(daifuku_commit_seconds_bucket{outcome="committed"}[5m]))) > 1
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Commits take {{ $value | humanizeDuration }} at p99"}

      - alert: DaifukuWarehouseDown
        expr: max(daifuku_warehouse_up) == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "No process can use the warehouse"}

      - alert: DaifukuLagging
        expr: max(daifuku_oldest_unshipped_seconds) > 60 or max(daifuku_backlog_partial) == 1
        for: 5m
        labels: {severity: page}
        annotations: {summary: "SQL trails the front"}

      - alert: DaifukuNotShipping
        expr: max by (kind) (daifuku_warning{kind=~"stalled|locked|no_replicator"}) == 1
        for: 1m
        labels: {severity: page}
        annotations: {summary: "Commits are kept from SQL ({{ $labels.kind }}); daifuku status gives the cause"}

      - alert: DaifukuClockWrong
        expr: daifuku_warning{kind="clock"} == 1
        labels: {severity: page}
        annotations: {summary: "The clock of {{ $labels.instance }} is far from the store's or the warehouse's"}

      - alert: DaifukuWarning
        expr: max by (kind) (daifuku_warning{kind=~"typed_rows|queue|late_commits|future|not_unique|trim"}) == 1
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "daifuku status has a warning: {{ $labels.kind }}"}

      - alert: DaifukuQuarantine
        expr: max(daifuku_quarantined_groups) > 0
        labels: {severity: page}
        annotations: {summary: "{{ $value }} groups are not being shipped"}

      - alert: DaifukuWarehouseLostCommits
        expr: sum(increase(daifuku_warehouse_losses_total[1h])) > 0
        labels: {severity: ticket}
        annotations: {summary: "The warehouse went back in time, and is being refilled"}

      - alert: DaifukuFollowUpsStuck
        expr: max(daifuku_stuck_followups) > 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "{{ $value }} chains of follow-ups are half done"}

      - alert: DaifukuErasureUnfinished
        expr: max(daifuku_unfinished_erasures) > 0
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: "An erasure has not finished"}

      - alert: DaifukuSubscriptionFailing
        expr: max(daifuku_warning{kind="subscription"}) == 1
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "A webhook or a consumer fails, or is far behind; daifuku subscriptions says which"}
