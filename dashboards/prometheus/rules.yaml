# Every reader of a store exports all its work, so the rules on work take the max
# over a job's instances. Those on health are about each instance.
groups:
  - name: hmz-work
    rules:
      # It must last longer than its window, so that one dear request does not raise it.
      - alert: HmzSpendRateHigh
        expr: 3600 * sum by (job) (max by (job, model) (rate(hmz_cost_dollars_total[10m]))) > 50
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'The agents are spending ${{ printf "%.0f" $value }} an hour.'

      - alert: HmzBudgetPassed
        expr: max by (job, kind) (hmz_alerts{kind=~"run_budget|day_budget"}) > 0
        labels: {severity: critical}
        annotations:
          summary: 'The {{ $labels.kind }} has been passed. See hmz status --active.'

      - alert: HmzAgentStale
        expr: max by (job, agent) (hmz_sessions{state="stale"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.agent }} has an open turn that has fallen silent.'

      - alert: HmzPurposeFailing
        expr: |
          sum by (job, purpose) (max by (job, purpose, outcome) (increase(hmz_outcomes_total{outcome=~"refused|failed"}[30m]))) >= 3
          >
          sum by (job, purpose) (max by (job, purpose, outcome) (increase(hmz_outcomes_total{outcome=~"accepted|kept"}[30m])))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Most requests for {{ $labels.purpose }} are refused or fail. See hmz stats.'

      - alert: HmzModelUnpriced
        expr: max by (job, model) (increase(hmz_unpriced_tokens_total[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.model }} has no price, so costs and budgets leave it out.'

  - name: hmz-team
    rules:
      - alert: HmzUserBudgetPassed
        expr: |
          max by (job, name) (hmz_team_cost_today_dollars{by="user"})
          >
          max by (job, name) (hmz_team_budget_dollars{by="user"})
        labels: {severity: warning}
        annotations:
          summary: 'The user {{ $labels.name }} has cost ${{ printf "%.2f" $value }} today, past the budget. See hmz team.'

      - alert: HmzProjectBudgetPassed
        expr: |
          max by (job, name) (hmz_team_cost_today_dollars{by="project"})
          >
          max by (job, name) (hmz_team_budget_dollars{by="project"})
        labels: {severity: warning}
        annotations:
          summary: 'The project {{ $labels.name }} has cost ${{ printf "%.2f" $value }} today, past the budget. See hmz team.'

      # The server's laptop_silence says how long a silence this takes.
      - alert: HmzLaptopSilent
        expr: max by (job) (hmz_team_laptops{state="silent"}) > 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: 'Silent laptops: {{ $value }}. Costs and budgets leave out their latest work. See hmz team.'

  - name: hmz-health
    rules:
      - alert: HmzDataRefused
        expr: increase(hmz_ingest_refused_requests_total[10m]) + increase(hmz_ingest_rejected_records_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} has refused data, which will not be sent again.'

      - alert: HmzIngestDeferred
        expr: rate(hmz_ingest_deferred_requests_total[2m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} keeps telling agents to come again: it is overloaded, or its store fails.'

      - alert: HmzStoreDown
        expr: hmz_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} cannot reach its store.'

      - alert: HmzDown
        expr: up{job="hmz"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} cannot be scraped.'
