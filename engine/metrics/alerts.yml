# Alerts on weir's metrics. The thresholds are starting points.
groups:
  - name: weir
    rules:
      - record: limiter:weir_denied:rate5m
        expr: sum by (job, limiter) (rate(weir_denied_total[5m]))
      - record: limiter:weir_denied:ratio_rate5m
        expr: |
          limiter:weir_denied:rate5m
            / (limiter:weir_denied:rate5m + sum by (job, limiter) (rate(weir_admitted_total[5m])))

      - alert: WeirDeniesManyRequests
        expr: |
          limiter:weir_denied:ratio_rate5m > 0.2 and limiter:weir_denied:rate5m > 1
            unless min by (job, limiter) (weir_shadow) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.limiter }} denies {{ $value | humanizePercentage }} of requests. See whether a few keys are the cause."

      - alert: WeirIsOutOfMemory
        expr: rate(weir_overflow_total[5m]) > 0 or ignoring (reason) rate(weir_denied_total{reason="table-full"}[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.limiter }} has no room for new keys, and may deny them early. Raise its memory cap."

      - alert: WeirAuthorityIsDown
        expr: weir_authority_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.limiter }} cannot reach its authority, and follows its outage policy."

      - alert: WeirDecidesSlowly
        expr: histogram_quantile(0.99, sum by (job, limiter, le) (rate(weir_decision_seconds_bucket[5m]))) > 0.025
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.limiter }} takes over 25 ms for one decision in a hundred. Look at its authority."

      - alert: WeirIsThrottled
        expr: weir_throttle_ratio < 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.limiter }} is held under half of its limit. Its backend is overloaded."

      - alert: WeirLoadSignalFails
        expr: weir_adaptive_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.limiter }} cannot read its backend's load."

      - alert: WeirRulesAreStale
        expr: weir_reload_ok == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "weir serve refused its rule file, and enforces the one before. Its log has the line and the cause."

      - alert: WeirCannotSaveState
        expr: weir_save_ok == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "weir serve cannot write its state file. A restart would forget recent usage."
