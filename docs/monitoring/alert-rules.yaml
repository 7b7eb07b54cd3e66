# Example Prometheus rules. They expect the daemon to be scraped under the job name tideweir.
groups:
  - name: tideweir-health
    rules:
      - alert: TideweirDown
        expr: up{job="tideweir"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The daemon does not answer. Nodes enforce what they have, and learn of no new attack."}
      - alert: TideweirPaused
        expr: tideweir_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "Redis is away or has lost the data, so LLM calls may get 503. /readyz says which."}
      - alert: TideweirNoHealthyNode
        expr: tideweir_nodes{health="healthy"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No Nginx is following the daemon."}
      - alert: TideweirNodeSilent
        expr: tideweir_node_silence_seconds > 60
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.host }} has stopped reporting. If it is gone for good: tideweir nodes forget {{ $labels.node }}"}
      - alert: TideweirNodeBehind
        expr: tideweir_node_lag_seconds > 60
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.host }} cannot take the latest policy or bans. Its error log says why."}
      - alert: TideweirNodeOff
        expr: tideweir_nodes{health="off"} > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "A node's local switch has kept its guards off for an hour."}
      - alert: TideweirNodeErrors
        expr: increase(tideweir_node_errors_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: "The Lua on {{ $labels.host }} has had faults. Its error log has them."}
      - alert: TideweirSharedMemoryFull
        # The other dicts drop their idlest entries by design.
        expr: tideweir_node_dict_used_bytes{dict=~"tideweir_(verdicts|state|spool)"} / tideweir_node_dict_capacity_bytes > 0.9
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.dict }} on {{ $labels.host }} is nearly full. Enlarge it in sizes.conf."}
      - alert: TideweirEventBacklog
        expr: tideweir_event_backlog_seconds > 30
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The daemon is {{ $value | humanizeDuration }} behind the traffic, so its verdicts come late."}
      - alert: TideweirJobFailing
        expr: increase(tideweir_job_failures_total[15m]) > 2
        labels: {severity: warning}
        annotations: {summary: "The cron job {{ $labels.exported_job }} keeps failing. The daemon's log says why."}
      - alert: TideweirChannelFailing
        expr: tideweir_channel_failures > 3
        labels: {severity: warning}
        annotations: {summary: "Alerts do not reach the channel {{ $labels.channel }}."}

  - name: tideweir-traffic
    rules:
      - alert: TideweirDefence
        expr: tideweir_route_posture == 2
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "Route {{ $labels.route }} is in defence: newcomers are challenged or shed."}
      - alert: TideweirRefusingMuch
        expr: >
          sum by (route) (rate(tideweir_requests_total{action=~"challenge|captcha|throttle", shadow="false"}[5m]))
            / sum by (route) (rate(tideweir_requests_total[5m])) > 0.2
          and sum by (route) (rate(tideweir_requests_total[5m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Route {{ $labels.route }} has throttled or challenged {{ $value | humanizePercentage }} of its requests for 15 minutes."}
      - alert: TideweirKeyAnomaly
        expr: tideweir_open_alerts{kind="key_anomaly"} > 0
        labels: {severity: warning}
        annotations: {summary: "A key's use has jumped, and waits for an admin to confirm or clear it."}
      - alert: TideweirWrongPasswords
        expr: sum(increase(tideweir_api_requests_total{method="POST", path="/session", status=~"401|429"}[15m])) > 30
        labels: {severity: warning}
        annotations: {summary: "Someone is guessing passwords at the console."}
