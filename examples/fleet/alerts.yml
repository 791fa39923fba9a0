groups:
  - name: procscope
    rules:
      - alert: ProcscopeWarning
        expr: procscope_finding_active{severity="warning"} == 1
        for: 2m
        annotations:
          summary: '{{ $labels.kind }} in {{ $labels.role }} on {{ $labels.instance }}'
      - alert: RoleCostsTwiceAsMuchAsLastWeek
        expr: |
          sum by (role) (rate(procscope_cpu_seconds_total[30m]))
            > 2 * sum by (role) (rate(procscope_cpu_seconds_total[30m] offset 1w)) + 0.1
        for: 1h
        annotations:
          summary: '{{ $labels.role }} uses {{ $value | humanize }} cores over the fleet'
