# Recording rules for `ptop serve`: name this file under rule_files in prometheus.yml.
# Each is a ratio of sums, and is absent where an event is unknown or nothing ran.

groups:
  - name: ptop_instance
    rules:
      - record: instance:ptop_ipc:ratio_rate5m
        expr: >-
          sum without (event, cpu) (rate(ptop_cpu_events_total{event="instructions"}[5m]))
          / (sum without (event, cpu) (rate(ptop_cpu_events_total{event="cycles"}[5m])) > 0)
      - record: instance:ptop_branch_misses_per_branch:ratio_rate5m
        expr: >-
          sum without (event, cpu) (rate(ptop_cpu_events_total{event="branch-misses"}[5m]))
          / (sum without (event, cpu) (rate(ptop_cpu_events_total{event="branches"}[5m])) > 0)
      - record: instance:ptop_cache_misses_per_reference:ratio_rate5m
        expr: >-
          sum without (event, cpu) (rate(ptop_cpu_events_total{event="cache-misses"}[5m]))
          / (sum without (event, cpu) (rate(ptop_cpu_events_total{event="cache-references"}[5m])) > 0)
  - name: ptop_cpu
    rules:
      - record: cpu:ptop_ipc:ratio_rate5m
        expr: >-
          sum without (event) (rate(ptop_cpu_events_total{event="instructions"}[5m]))
          / (sum without (event) (rate(ptop_cpu_events_total{event="cycles"}[5m])) > 0)
      - record: cpu:ptop_branch_misses_per_branch:ratio_rate5m
        expr: >-
          sum without (event) (rate(ptop_cpu_events_total{event="branch-misses"}[5m]))
          / (sum without (event) (rate(ptop_cpu_events_total{event="branches"}[5m])) > 0)
      - record: cpu:ptop_cache_misses_per_reference:ratio_rate5m
        expr: >-
          sum without (event) (rate(ptop_cpu_events_total{event="cache-misses"}[5m]))
          / (sum without (event) (rate(ptop_cpu_events_total{event="cache-references"}[5m])) > 0)
  - name: ptop_cgroup
    rules:
      - record: cgroup:ptop_ipc:ratio_rate5m
        expr: >-
          sum without (event) (rate(ptop_cgroup_events_total{event="instructions"}[5m]))
          / (sum without (event) (rate(ptop_cgroup_events_total{event="cycles"}[5m])) > 0)
      - record: cgroup:ptop_branch_misses_per_branch:ratio_rate5m
        expr: >-
          sum without (event) (rate(ptop_cgroup_events_total{event="branch-misses"}[5m]))
          / (sum without (event) (rate(ptop_cgroup_events_total{event="branches"}[5m])) > 0)
      - record: cgroup:ptop_cache_misses_per_reference:ratio_rate5m
        expr: >-
          sum without (event) (rate(ptop_cgroup_events_total{event="cache-misses"}[5m]))
          / (sum without (event) (rate(ptop_cgroup_events_total{event="cache-references"}[5m])) > 0)
  - name: ptop_command
    rules:
      - record: command:ptop_ipc:ratio_rate5m
        expr: >-
          sum without (event) (rate(ptop_command_events_total{event="instructions"}[5m]))
          / (sum without (event) (rate(ptop_command_events_total{event="cycles"}[5m])) > 0)
      - record: command:ptop_branch_misses_per_branch:ratio_rate5m
        expr: >-
          sum without (event) (rate(ptop_command_events_total{event="branch-misses"}[5m]))
          / (sum without (event) (rate(ptop_command_events_total{event="branches"}[5m])) > 0)
      - record: command:ptop_cache_misses_per_reference:ratio_rate5m
        expr: >-
          sum without (event) (rate(ptop_command_events_total{event="cache-misses"}[5m]))
          / (sum without (event) (rate(ptop_command_events_total{event="cache-references"}[5m])) > 0)
