# promtool test rules alerts.test.yml. Each alert fires for the series at fault, and not for those beside it.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: 'up{job="sabot",instance="a"}'
        values: 0+0x70
    alert_rule_test:
      - {alertname: SabotApiDown, eval_time: 0m}
      - alertname: SabotApiDown
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page", instance: "a"}
            exp_annotations: {summary: "An API cannot be scraped"}
  - interval: 1m
    input_series:
      - series: 'sabot_store_up{job="sabot",instance="a",server="r:6379"}'
        values: 0+0x70
      - series: 'sabot_store_up{job="sabot",instance="a",server="fine"}'
        values: 1+0x70
    alert_rule_test:
      - {alertname: SabotStoreDown, eval_time: 0m}
      - alertname: SabotStoreDown
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page", server: "r:6379"}
            exp_annotations: {summary: "The store's server r:6379 does not answer"}
  - interval: 1m
    input_series:
      - series: 'sabot_operator_up{job="sabot",instance="a",operator="acme"}'
        values: 0+0x70
      - series: 'sabot_operator_up{job="sabot",instance="a",operator="fine"}'
        values: 1+0x70
    alert_rule_test:
      - {alertname: SabotOperatorUnreadable, eval_time: 0m}
      - alertname: SabotOperatorUnreadable
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page", operator: "acme"}
            exp_annotations: {summary: "acme cannot be read"}
  - interval: 1m
    input_series:
      - series: 'sabot_operator_frozen{job="sabot",instance="a",operator="acme",reason="held"}'
        values: 1+0x70
      - series: 'sabot_operator_frozen{job="sabot",instance="a",operator="fine",reason="rebuilding"}'
        values: 1+0x70
    alert_rule_test:
      - alertname: SabotOperatorHeld
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page", operator: "acme"}
            exp_annotations: {summary: "acme is held, since events may have been lost"}
  - interval: 1m
    input_series:
      - series: 'sabot_operator_frozen{job="sabot",instance="a",operator="acme",reason="rebuilding"}'
        values: 1+0x70
      - series: 'sabot_operator_frozen{job="sabot",instance="a",operator="fine",reason="held"}'
        values: 1+0x70
    alert_rule_test:
      - {alertname: SabotRebuildUnfinished, eval_time: 0m}
      - alertname: SabotRebuildUnfinished
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page", operator: "acme"}
            exp_annotations: {summary: "acme is still frozen for a rebuild"}
  - interval: 1m
    input_series:
      - series: 'sabot_settlement_lag_seconds{job="sabot",instance="a",operator="acme"}'
        values: 500+0x70
      - series: 'sabot_settlement_lag_seconds{job="sabot",instance="a",operator="fine"}'
        values: 1+0x70
      - series: 'sabot_settlement_lag_seconds{job="sabot",instance="a",operator="held"}'
        values: 500+0x70
      - series: 'sabot_operator_frozen{job="sabot",instance="a",operator="held",reason="held"}'
        values: 1+0x70
      - series: 'sabot_operator_frozen{job="sabot",instance="a",operator="acme",reason="held"}'
        values: 0+0x70
    alert_rule_test:
      - {alertname: SabotSettlementLate, eval_time: 0m}
      - alertname: SabotSettlementLate
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page", operator: "acme"}
            exp_annotations: {summary: "Bets of acme are not being paid"}
  - interval: 1m
    input_series:
      - series: 'sabot_checkpoint_age_seconds{job="sabot",instance="a",operator="acme"}'
        values: 500+0x70
      - series: 'sabot_checkpoint_age_seconds{job="sabot",instance="a",operator="fine"}'
        values: 1+0x70
      - series: 'sabot_checkpoint_age_seconds{job="sabot",instance="a",operator="held"}'
        values: 500+0x70
      - series: 'sabot_operator_frozen{job="sabot",instance="a",operator="held",reason="held"}'
        values: 1+0x70
      - series: 'sabot_operator_frozen{job="sabot",instance="a",operator="acme",reason="held"}'
        values: 0+0x70
    alert_rule_test:
      - {alertname: SabotCheckpointLate, eval_time: 0m}
      - alertname: SabotCheckpointLate
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page", operator: "acme"}
            exp_annotations: {summary: "Events of acme are not being signed"}
  - interval: 1m
    input_series:
      - series: 'sabot_kept_checkpoint_age_seconds{job="sabot",instance="a",operator="acme"}'
        values: 500+0x70
      - series: 'sabot_kept_checkpoint_age_seconds{job="sabot",instance="a",operator="fine"}'
        values: 1+0x70
      - series: 'sabot_kept_checkpoint_age_seconds{job="sabot",instance="a",operator="held"}'
        values: 500+0x70
      - series: 'sabot_operator_frozen{job="sabot",instance="a",operator="held",reason="held"}'
        values: 1+0x70
      - series: 'sabot_operator_frozen{job="sabot",instance="a",operator="acme",reason="held"}'
        values: 0+0x70
    alert_rule_test:
      - {alertname: SabotKeptCheckpointLate, eval_time: 0m}
      - alertname: SabotKeptCheckpointLate
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "ticket", operator: "acme"}
            exp_annotations: {summary: "The checkpoints of acme are not reaching the archive"}
  - interval: 1m
    input_series:
      - series: 'sabot_wallet_transfers_stuck{job="sabot",instance="a",operator="acme"}'
        values: 1+0x70
      - series: 'sabot_wallet_transfers_stuck{job="sabot",instance="a",operator="fine"}'
        values: 0+0x70
    alert_rule_test:
      - alertname: SabotTransfersStuck
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "ticket", operator: "acme"}
            exp_annotations: {summary: "Wins or rollbacks of acme wait for a person"}
  - interval: 1m
    input_series:
      - series: 'sabot_wallet_transfers_failing{job="sabot",instance="a",operator="acme"}'
        values: 1+0x70
      - series: 'sabot_wallet_transfers_failing{job="sabot",instance="a",operator="fine"}'
        values: 0+0x70
    alert_rule_test:
      - {alertname: SabotWalletFailing, eval_time: 0m}
      - alertname: SabotWalletFailing
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page", operator: "acme"}
            exp_annotations: {summary: "The wallet of acme is not taking wins"}
  - interval: 1m
    input_series:
      - series: 'sabot_return_drift_deviations{job="sabot",instance="a",operator="acme",table="t",currency="EUR"}'
        values: -6+0x70
      - series: 'sabot_return_drift_deviations{job="sabot",instance="a",operator="acme",table="u",currency="EUR"}'
        values: 4+0x70
    alert_rule_test:
      - {alertname: SabotReturnDrift, eval_time: 0m}
      - alertname: SabotReturnDrift
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "ticket", operator: "acme", table: "t", currency: "EUR"}
            exp_annotations: {summary: "The return of acme/t is beyond chance"}
  - interval: 1m
    input_series:
      - series: 'sabot_archive_up{job="sabot",instance="a"}'
        values: 0+0x70
    alert_rule_test:
      - {alertname: SabotArchiveDown, eval_time: 0m}
      - alertname: SabotArchiveDown
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "ticket", instance: "a"}
            exp_annotations: {summary: "The archive cannot be read"}
  - interval: 1m
    input_series:
      - series: 'sabot_longest_stream_in_redis{job="sabot",instance="a",operator="acme"}'
        values: 300000+0x70
      - series: 'sabot_longest_stream_in_redis{job="sabot",instance="a",operator="fine"}'
        values: 40000+0x70
      - series: 'sabot_archive_file_events{job="sabot",instance="a"}'
        values: 8192+0x70
    alert_rule_test:
      - {alertname: SabotArchiveBehind, eval_time: 0m}
      - alertname: SabotArchiveBehind
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "ticket", operator: "acme"}
            exp_annotations: {summary: "The history of acme is not leaving Redis"}
  - interval: 1m
    input_series:
      - series: 'sabot_store_memory_bytes{job="sabot",instance="a",server="r:6379"}'
        values: 90+0x70
      - series: 'sabot_store_memory_bytes{job="sabot",instance="a",server="fine"}'
        values: 90+0x70
      - series: 'sabot_store_max_memory_bytes{job="sabot",instance="a",server="r:6379"}'
        values: 100+0x70
      - series: 'sabot_store_max_memory_bytes{job="sabot",instance="a",server="fine"}'
        values: 0+0x70
    alert_rule_test:
      - {alertname: SabotStoreMemoryHigh, eval_time: 0m}
      - alertname: SabotStoreMemoryHigh
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page", server: "r:6379"}
            exp_annotations: {summary: "r:6379 has used over 80% of maxmemory"}
  - interval: 1m
    input_series:
      - series: 'sabot_store_replicas{job="sabot",instance="a",server="r:6379"}'
        values: 0+0x70
      - series: 'sabot_store_replicas{job="sabot",instance="a",server="fine"}'
        values: 1+0x70
      - series: 'sabot_store_replicas_wanted{job="sabot",instance="a"}'
        values: 1+0x70
    alert_rule_test:
      - {alertname: SabotReplicasMissing, eval_time: 0m}
      - alertname: SabotReplicasMissing
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page", server: "r:6379"}
            exp_annotations: {summary: "r:6379 has too few replicas to confirm a write"}
  - interval: 1m
    input_series:
      - series: 'sabot_request_duration_seconds_count{job="sabot",instance="a",route="/v1/tables/{table}/rounds/{round}/bets",method="POST",status="503"}'
        values: 0+5x70
      - series: 'sabot_request_duration_seconds_count{job="sabot",instance="a",route="/v1/tables/{table}/rounds/{round}/bets",method="POST",status="201"}'
        values: 0+95x70
    alert_rule_test:
      - {alertname: SabotErrors, eval_time: 0m}
      - alertname: SabotErrors
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page"}
            exp_annotations: {summary: "Over 2% of calls fail"}
  - interval: 1m
    input_series:
      - series: 'sabot_request_duration_seconds_bucket{job="sabot",instance="a",route="/v1/tables/{table}/rounds/{round}/bets",method="POST",le="1.0"}'
        values: 0+90x70
      - series: 'sabot_request_duration_seconds_bucket{job="sabot",instance="a",route="/v1/tables/{table}/rounds/{round}/bets",method="POST",le="2.5"}'
        values: 0+100x70
      - series: 'sabot_request_duration_seconds_bucket{job="sabot",instance="a",route="/v1/tables/{table}/rounds/{round}/bets",method="POST",le="+Inf"}'
        values: 0+100x70
    alert_rule_test:
      - {alertname: SabotBetsSlow, eval_time: 0m}
      - alertname: SabotBetsSlow
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "ticket"}
            exp_annotations: {summary: "Over 1% of bets take more than a second"}
  - interval: 1m
    input_series:
      - series: 'sabot_beacon_wait_seconds{job="sabot",instance="a",operator="acme"}'
        values: 0+60x5
      - series: 'sabot_beacon_wait_seconds{job="sabot",instance="a",operator="fine"}'
        values: 1+0x5
    alert_rule_test:
      - alertname: SabotBeaconLate
        eval_time: 4m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page", operator: "acme"}
            exp_annotations: {summary: "A round of acme waits for its beacon"}
  - interval: 1m
    input_series:
      - series: 'sabot_witness_lag_seconds{job="sabot",instance="a",operator="acme",witness="w"}'
        values: 0+60x5
      - series: 'sabot_witness_lag_seconds{job="sabot",instance="a",operator="fine",witness="w"}'
        values: 2+0x5
      - series: 'sabot_witness_trouble{job="sabot",instance="a",operator="acme",witness="w",reason="unknown_key"}'
        values: 1+0x5
      - series: 'sabot_witness_trouble{job="sabot",instance="a",operator="fine",witness="w",reason="unreachable"}'
        values: 1+0x5
    alert_rule_test:
      - alertname: SabotWitnessBehind
        eval_time: 4m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "ticket", operator: "acme", witness: "w"}
            exp_annotations: {summary: "w is not cosigning for acme"}
      - alertname: SabotWitnessRefuses
        eval_time: 4m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "ticket", operator: "acme", witness: "w", reason: "unknown_key"}
            exp_annotations: {summary: "w has unknown_key for acme. After a key rotation or a new epoch it must be told; run sabot doctor"}
  - interval: 1m
    input_series:
      - series: 'sabot_clock_steps{job="sabot",instance="a"}'
        values: 3+0x4 5+0x40
      - series: 'sabot_store_clock_skew_seconds{job="sabot",instance="a",server="one"}'
        values: 0+0x4 -86400+0x10
      - series: 'sabot_store_clock_skew_seconds{job="sabot",instance="a",server="two"}'
        values: 0.2+0x15
      - series: 'sabot_log_ahead_seconds{job="sabot",instance="a",operator="acme"}'
        values: 86400+0x15
      - series: 'sabot_log_ahead_seconds{job="sabot",instance="a",operator="other"}'
        values: 0+0x15
    alert_rule_test:
      - {alertname: SabotClockStepped, eval_time: 4m}
      - alertname: SabotClockStepped
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page"}
            exp_annotations: {summary: "The clock of a Redis server has jumped"}
      - {alertname: SabotClockStepped, eval_time: 40m}
      - alertname: SabotClocksDiffer
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page", server: "one"}
            exp_annotations: {summary: "The clocks of one and an API host differ"}
      - alertname: SabotLogAhead
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "ticket", operator: "acme"}
            exp_annotations: {summary: "The log of acme is ahead of Redis's clock"}
  - interval: 1m
    input_series:
      - series: 'sabot_program_matches{job="sabot",instance="a",process="api"}'
        values: 1+0x15
      - series: 'sabot_program_matches{job="sabot",instance="b",process="api"}'
        values: 1 0+0x14
      - series: 'sabot_program_matches{job="sabot",instance="a",process="worker"}'
        values: 1+0x15
      - series: 'sabot_program_check_age_seconds{job="sabot",instance="a"}'
        values: 86340+60x15
    alert_rule_test:
      - alertname: SabotProgramChanged
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page", process: "api"}
            exp_annotations: {summary: "The api's files do not have the expected digest"}
      - alertname: SabotProgramUnchecked
        eval_time: 14m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "ticket"}
            exp_annotations: {summary: "No worker has checked its files for a day"}
  - interval: 1m
    input_series:
      - series: 'sabot_backup_failed{job="sabot",instance="a"}'
        values: 0 1+0x70
      - series: 'sabot_backup_failed{job="fine",instance="a"}'
        values: 0+0x70
      - series: 'sabot_backup_age_seconds{job="sabot",instance="a"}'
        values: 93600+60x70
      - series: 'sabot_backup_age_seconds{job="never",instance="a"}'
        values: Inf+0x70
      - series: 'sabot_backup_age_seconds{job="fine",instance="a"}'
        values: 86400+60x70
    alert_rule_test:
      - {alertname: SabotBackupFailed, eval_time: 0m}
      - {alertname: SabotBackupMissing, eval_time: 59m}
      - alertname: SabotBackupFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "ticket"}
            exp_annotations: {summary: "The last backup failed, or left an operator out"}
      - alertname: SabotBackupMissing
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: "sabot", severity: "page"}
            exp_annotations: {summary: "There has been no complete backup for over a day"}
          - exp_labels: {job: "never", severity: "page"}
            exp_annotations: {summary: "There has been no complete backup for over a day"}
