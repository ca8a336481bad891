# Alerting rules for `ptop serve`: name this file under rule_files in prometheus.yml.
# ptop leaves out a series whose value is unknown, so none of these fires on one.

groups:
  - name: ptop_alerts
    rules:
      - alert: PtopRuleFired
        expr: increase(ptop_alert_firings_total[5m]) > 0 or ptop_alert_active > 0
        labels:
          severity: warning
        annotations:
          summary: ptop's own alert {{ $labels.alert }} fired on {{ $labels.instance }}.
      - alert: PtopStalled
        expr: time() - ptop_last_read_timestamp_seconds > 120
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: ptop on {{ $labels.instance }} answers, but no longer reads its counters.
      - alert: PtopCountersLost
        expr: ptop_event_available == 0 and max_over_time(ptop_event_available[1h]) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.event }} no longer counts on {{ $labels.instance }}."
      - alert: CgroupThrottled
        expr: rate(ptop_cgroup_limited_seconds_total[5m]) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cgroup }} is out of CPU quota for {{ $value | humanizePercentage }} of the time."
      - alert: CgroupShortOfMemory
        expr: rate(ptop_cgroup_pressure_seconds_total{resource="memory"}[5m]) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cgroup }} waits for memory for {{ $value | humanizePercentage }} of the time."
      - alert: CpuTimeStolen
        expr: avg without (cpu) (rate(ptop_cpu_steal_seconds_total[5m])) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The hypervisor takes {{ $value | humanizePercentage }} of the CPU time of {{ $labels.instance }}.
      - alert: CommandMostlyStalls
        expr: >-
          sum without (event) (rate(ptop_command_events_total{event="instructions"}[5m]))
          / (sum without (event) (rate(ptop_command_events_total{event="cycles"}[5m])) > 0) < 0.3
          and rate(ptop_command_busy_seconds_total[5m]) > 0.5
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.command }} is busy at an IPC of {{ $value | printf \"%.2f\" }}."
