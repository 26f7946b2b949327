# Prometheus rules for Millrace. docs/monitoring.md has a runbook entry under each alert's name.
groups:
  - name: millrace
    rules:
      - alert: MillraceNotObserved
        expr: millrace_pipeline_observed == 0 or absent(millrace_pipeline_observed)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The console is not scraped, or cannot read Kafka, so most other alerts are blind.
          runbook: docs/monitoring.md#millracenotobserved

      - alert: MillraceServiceStopped
        expr: millrace_instances == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No process runs {{ $labels.role }} {{ $labels.name }}.
          runbook: docs/monitoring.md#millraceservicestopped

      # One alert for each sink, since an outage makes all its tables stale together.
      - alert: MillraceTablesStale
        expr: |
          count without (topic) (
            millrace_table_freshness_seconds > 900
            unless ignoring (state, code) millrace_table_state{state=~"paused|parked"}
          )
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} tables of sink {{ $labels.sink }} are more than 15 minutes behind their source.'
          runbook: docs/monitoring.md#millracetablesstale

      - alert: MillraceTablesParked
        expr: count without (topic, state) (millrace_table_state{state="parked"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} tables of sink {{ $labels.sink }} are parked with {{ $labels.code }}.'
          runbook: docs/monitoring.md#millracetablesparked

      # A short retention is no danger while the sink keeps up, so the time left must also be falling.
      - alert: MillraceRetentionRunningOut
        expr: |
          min without (topic) (
            (millrace_retention_left_seconds < 6 * 3600 and deriv(millrace_retention_left_seconds[10m]) < -0.5)
            or millrace_retention_left_seconds == 0
          )
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: In {{ $value | humanizeDuration }} Kafka may delete records that sink {{ $labels.sink }} has not read.
          runbook: docs/monitoring.md#millraceretentionrunningout

      - alert: MillraceMirrorDiffers
        expr: millrace_verify_timestamp_seconds{outcome="differs"}
        labels: { severity: critical }
        annotations:
          summary: The last verify found that the mirror of {{ $labels.topic }} differs from MySQL.
          runbook: docs/monitoring.md#millracemirrordiffers

      - alert: MillraceSourceBehind
        expr: millrace_source_lag_seconds > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Kafka is {{ $value | humanizeDuration }} behind source {{ $labels.source }}.
          runbook: docs/monitoring.md#millracesourcebehind

      - alert: MillraceCopyStalled
        expr: sum without (topic) (changes(millrace_copy_progress_rows[15m]) and millrace_copy_progress_rows) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: No copy for sink {{ $labels.sink }} has moved for 15 minutes.
          runbook: docs/monitoring.md#millracecopystalled

      - alert: MillraceKeepsFailing
        expr: rate(millrace_errors_total{code!="conflict"}[2m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.stage }} has been failing with {{ $labels.code }} for 10 minutes.'
          runbook: docs/monitoring.md#millracekeepsfailing

      # A series begins with its first letters, which increase() does not see.
      - alert: MillraceDeadLetters
        expr: |
          increase(millrace_records_dead_lettered_total[15m]) > 0
          or (millrace_records_dead_lettered_total unless millrace_records_dead_lettered_total offset 15m)
        labels: { severity: warning }
        annotations:
          summary: Records of {{ $labels.topic }} could not be read, and went to {{ $labels.name }}.dead-letters.
          runbook: docs/monitoring.md#millracedeadletters

      - alert: MillraceTableWarning
        expr: count without (topic) (millrace_table_warning)
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} tables of sink {{ $labels.sink }} have the warning {{ $labels.code }}.'
          runbook: docs/monitoring.md#millracetablewarning
