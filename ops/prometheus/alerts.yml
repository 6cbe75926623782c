# docs/monitoring.md says what to do for each. Every API shows the same gauges, and `max by` makes them one.
groups:
  - name: sabot
    rules:
      - alert: SabotApiDown
        expr: >-
          up{job="sabot"} == 0 or absent(up{job="sabot"})
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "An API cannot be scraped"
      - alert: SabotStoreDown
        expr: >-
          max by (job, server) (sabot_store_up) == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "The store's server {{ $labels.server }} does not answer"
      - alert: SabotOperatorUnreadable
        expr: >-
          max by (job, operator) (sabot_operator_up) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.operator }} cannot be read"
      - alert: SabotOperatorHeld
        expr: >-
          max by (job, operator) (sabot_operator_frozen{reason="held"}) == 1
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.operator }} is held, since events may have been lost"
      - alert: SabotRebuildUnfinished
        expr: >-
          max by (job, operator) (sabot_operator_frozen{reason="rebuilding"}) == 1
        for: 30m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.operator }} is still frozen for a rebuild"
      - alert: SabotSettlementLate
        expr: >-
          max by (job, operator) (sabot_settlement_lag_seconds) > 30
          unless on (job, operator) sabot_operator_frozen == 1
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "Bets of {{ $labels.operator }} are not being paid"
      - alert: SabotCheckpointLate
        expr: >-
          max by (job, operator) (sabot_checkpoint_age_seconds) > 60
          unless on (job, operator) sabot_operator_frozen == 1
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "Events of {{ $labels.operator }} are not being signed"
      - alert: SabotKeptCheckpointLate
        expr: >-
          max by (job, operator) (sabot_kept_checkpoint_age_seconds) > 120
          unless on (job, operator) sabot_operator_frozen == 1
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The checkpoints of {{ $labels.operator }} are not reaching the archive"
      - alert: SabotBeaconLate
        expr: >-
          max by (job, operator) (sabot_beacon_wait_seconds) > 60
        labels: {severity: page}
        annotations:
          summary: "A round of {{ $labels.operator }} waits for its beacon"
      - alert: SabotTransfersStuck
        expr: >-
          max by (job, operator) (sabot_wallet_transfers_stuck) > 0
        labels: {severity: ticket}
        annotations:
          summary: "Wins or rollbacks of {{ $labels.operator }} wait for a person"
      - alert: SabotWalletFailing
        expr: >-
          max by (job, operator) (sabot_wallet_transfers_failing) > 0
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "The wallet of {{ $labels.operator }} is not taking wins"
      - alert: SabotReturnDrift
        expr: >-
          max by (job, operator, table, currency) (abs(sabot_return_drift_deviations)) > 5
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "The return of {{ $labels.operator }}/{{ $labels.table }} is beyond chance"
      - alert: SabotWitnessBehind
        expr: >-
          max by (job, operator, witness) (sabot_witness_lag_seconds) > 30
        for: 1m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.witness }} is not cosigning for {{ $labels.operator }}"
      - alert: SabotWitnessRefuses
        expr: >-
          max by (job, operator, witness, reason) (sabot_witness_trouble{reason!="unreachable"})
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.witness }} has {{ $labels.reason }} for {{ $labels.operator }}. After a key rotation or a new epoch it must be told; run sabot doctor"
      - alert: SabotArchiveDown
        expr: >-
          sabot_archive_up == 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The archive cannot be read"
      - alert: SabotArchiveBehind
        expr: >-
          max by (job, operator) (sabot_longest_stream_in_redis)
          > on (job) group_left max by (job) (4 * sabot_archive_file_events + 200000)
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "The history of {{ $labels.operator }} is not leaving Redis"
      - alert: SabotBackupFailed
        expr: max by (job) (sabot_backup_failed) == 1
        labels: {severity: ticket}
        annotations:
          summary: "The last backup failed, or left an operator out"
      - alert: SabotBackupMissing
        expr: max by (job) (sabot_backup_age_seconds) > 26 * 3600
        for: 1h
        labels: {severity: page}
        annotations:
          summary: "There has been no complete backup for over a day"
      - alert: SabotStoreMemoryHigh
        expr: >-
          max by (job, server) (sabot_store_memory_bytes / (sabot_store_max_memory_bytes > 0)) > 0.8
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.server }} has used over 80% of maxmemory"
      - alert: SabotReplicasMissing
        expr: >-
          max by (job, server) (sabot_store_replicas)
          < on (job) group_left max by (job) (sabot_store_replicas_wanted)
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.server }} has too few replicas to confirm a write"
      - alert: SabotClockStepped
        expr: max by (job) (sabot_clock_steps - min_over_time(sabot_clock_steps[30m])) > 0
        labels: {severity: page}
        annotations:
          summary: "The clock of a Redis server has jumped"
      - alert: SabotClocksDiffer
        expr: max by (job, server) (abs(sabot_store_clock_skew_seconds)) > 1
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "The clocks of {{ $labels.server }} and an API host differ"
      - alert: SabotLogAhead
        expr: max by (job, operator) (sabot_log_ahead_seconds) > 60
        labels: {severity: ticket}
        annotations:
          summary: "The log of {{ $labels.operator }} is ahead of Redis's clock"
      - alert: SabotProgramChanged
        expr: min by (job, process) (sabot_program_matches) == 0
        labels: {severity: page}
        annotations:
          summary: "The {{ $labels.process }}'s files do not have the expected digest"
      - alert: SabotProgramUnchecked
        expr: min by (job) (sabot_program_check_age_seconds) > 24 * 3600
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "No worker has checked its files for a day"
      - alert: SabotErrors
        expr: >-
          sum by (job) (rate(sabot_request_duration_seconds_count{status=~"5..", route=~"/v1/.*"}[5m]))
          / sum by (job) (rate(sabot_request_duration_seconds_count{route=~"/v1/.*"}[5m])) > 0.02
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Over 2% of calls fail"
      - alert: SabotBetsSlow
        expr: >-
          histogram_quantile(0.99, sum by (job, le) (rate(sabot_request_duration_seconds_bucket{
          method="POST", route="/v1/tables/{table}/rounds/{round}/bets"}[5m]))) > 1
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Over 1% of bets take more than a second"
