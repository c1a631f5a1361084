# For each alert, the limiter "bad" has the fault and "good" does not.
rule_files: [../alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'weir_admitted_total{limiter="bad"}', values: 0+600x30}
      - {series: 'weir_denied_total{limiter="bad", reason="over-limit"}', values: 0+600x30}
      - {series: 'weir_shadow{limiter="bad"}', values: 0x30}
      - {series: 'weir_admitted_total{limiter="good"}', values: 0+6000x30}
      - {series: 'weir_denied_total{limiter="good", reason="over-limit"}', values: 0+600x30}
      - {series: 'weir_admitted_total{limiter="trial"}', values: 0+600x30}
      - {series: 'weir_denied_total{limiter="trial", reason="over-limit"}', values: 0+600x30}
      - {series: 'weir_shadow{limiter="trial"}', values: 1+0x30}
      - {series: 'weir_overflow_total{limiter="bad"}', values: 0+1x30}
      - {series: 'weir_overflow_total{limiter="good"}', values: 5+0x30}
      - {series: 'weir_denied_total{limiter="full", reason="table-full"}', values: 0+1x30}
      - {series: 'weir_authority_up{limiter="bad"}', values: 0x30}
      - {series: 'weir_authority_up{limiter="good"}', values: 1+0x18 0 1+0x10}
      - {series: 'weir_decision_seconds_bucket{limiter="bad", le="0.025"}', values: 0+90x30}
      - {series: 'weir_decision_seconds_bucket{limiter="bad", le="0.25"}', values: 0+100x30}
      - {series: 'weir_decision_seconds_bucket{limiter="bad", le="+Inf"}', values: 0+100x30}
      - {series: 'weir_decision_seconds_bucket{limiter="good", le="0.025"}', values: 0+100x30}
      - {series: 'weir_decision_seconds_bucket{limiter="good", le="+Inf"}', values: 0+100x30}
      - {series: 'weir_throttle_ratio{limiter="bad"}', values: 0.2+0x30}
      - {series: 'weir_throttle_ratio{limiter="good"}', values: 0.9+0x30}
      - {series: 'weir_adaptive_up{limiter="bad"}', values: 0x30}
      - {series: 'weir_adaptive_up{limiter="good"}', values: 1+0x30}
      - {series: 'weir_reload_ok{limiter="bad"}', values: 0x30}
      - {series: 'weir_save_ok{limiter="bad"}', values: 0x30}
    promql_expr_test:
      - expr: count by (alertname, limiter) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="WeirDeniesManyRequests", limiter="bad"}', value: 1}
          - {labels: '{alertname="WeirIsOutOfMemory", limiter="bad"}', value: 1}
          - {labels: '{alertname="WeirIsOutOfMemory", limiter="full"}', value: 1}
          - {labels: '{alertname="WeirAuthorityIsDown", limiter="bad"}', value: 1}
          - {labels: '{alertname="WeirDecidesSlowly", limiter="bad"}', value: 1}
          - {labels: '{alertname="WeirIsThrottled", limiter="bad"}', value: 1}
          - {labels: '{alertname="WeirLoadSignalFails", limiter="bad"}', value: 1}
          - {labels: '{alertname="WeirRulesAreStale", limiter="bad"}', value: 1}
          - {labels: '{alertname="WeirCannotSaveState", limiter="bad"}', value: 1}
