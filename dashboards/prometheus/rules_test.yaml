# promtool test rules rules_test.yaml
rule_files: [rules.yaml]
evaluation_interval: 1m

tests:
  - name: spending adds up over models, but not over the readers of one store
    interval: 1m
    input_series:
      - {series: 'hmz_cost_dollars_total{job="dear", instance="a", model="large"}', values: 0+0.75x40}
      - {series: 'hmz_cost_dollars_total{job="dear", instance="b", model="large"}', values: 0+0.75x40}
      - {series: 'hmz_cost_dollars_total{job="dear", instance="a", model="small"}', values: 0+0.25x40}
      - {series: 'hmz_cost_dollars_total{job="modest", instance="a", model="large"}', values: 0+0.75x40}
      - {series: 'hmz_cost_dollars_total{job="modest", instance="b", model="large"}', values: 0+0.75x40}
      - {series: 'hmz_cost_dollars_total{job="one step", instance="a", model="large"}', values: 0x24 500x15}
    alert_rule_test:
      - {eval_time: 15m, alertname: HmzSpendRateHigh, exp_alerts: []}
      - eval_time: 30m
        alertname: HmzSpendRateHigh
        exp_alerts:
          - exp_labels: {job: dear, severity: warning}
            exp_annotations: {summary: The agents are spending $60 an hour.}

  - name: a budget is passed
    interval: 1m
    input_series:
      - {series: 'hmz_alerts{job="hmz", instance="a", kind="day_budget"}', values: 0 0 1}
      - {series: 'hmz_alerts{job="hmz", instance="b", kind="day_budget"}', values: 0 0 1}
      - {series: 'hmz_alerts{job="hmz", instance="a", kind="waiting"}', values: 1 1 1}
    alert_rule_test:
      - {eval_time: 1m, alertname: HmzBudgetPassed, exp_alerts: []}
      - eval_time: 2m
        alertname: HmzBudgetPassed
        exp_alerts:
          - exp_labels: {job: hmz, kind: day_budget, severity: critical}
            exp_annotations: {summary: The day_budget has been passed. See hmz status --active.}

  - name: an agent stays stale, and another comes back
    interval: 1m
    input_series:
      - {series: 'hmz_sessions{job="hmz", instance="a", agent="coder", state="stale"}', values: 1x10}
      - {series: 'hmz_sessions{job="hmz", instance="b", agent="coder", state="stale"}', values: 1x10}
      - {series: 'hmz_sessions{job="hmz", instance="a", agent="tester", state="stale"}', values: 1x3 0x6}
      - {series: 'hmz_sessions{job="hmz", instance="a", agent="planner", state="working"}', values: 1x10}
    alert_rule_test:
      - {eval_time: 3m, alertname: HmzAgentStale, exp_alerts: []}
      - eval_time: 6m
        alertname: HmzAgentStale
        exp_alerts:
          - exp_labels: {job: hmz, agent: coder, severity: warning}
            exp_annotations: {summary: coder has an open turn that has fallen silent.}

  - name: a purpose fails, unlike one at a draw and one with a single failure
    interval: 1m
    input_series:
      - {series: 'hmz_outcomes_total{job="hmz", purpose="title", outcome="refused"}', values: 0+2x40}
      - {series: 'hmz_outcomes_total{job="hmz", purpose="title", outcome="failed"}', values: 0+2x40}
      - {series: 'hmz_outcomes_total{job="hmz", purpose="title", outcome="accepted"}', values: 0+3x40}
      - {series: 'hmz_outcomes_total{job="hmz", purpose="title", outcome="skipped"}', values: 0+9x40}
      - {series: 'hmz_outcomes_total{job="hmz", purpose="name", outcome="failed"}', values: 0+1x40}
      - {series: 'hmz_outcomes_total{job="hmz", purpose="name", outcome="kept"}', values: 0+1x40}
      - {series: 'hmz_outcomes_total{job="hmz", purpose="recap", outcome="failed"}', values: 0x20 1x20}
      - {series: 'hmz_outcomes_total{job="hmz", purpose="recap", outcome="accepted"}', values: 0x40}
    alert_rule_test:
      - eval_time: 35m
        alertname: HmzPurposeFailing
        exp_alerts:
          - exp_labels: {job: hmz, purpose: title, severity: warning}
            exp_annotations: {summary: Most requests for title are refused or fail. See hmz stats.}

  - name: a model without a price is in use, and another no longer
    interval: 1m
    input_series:
      - {series: 'hmz_unpriced_tokens_total{job="hmz", model="home-made"}', values: 0+100x10}
      - {series: 'hmz_unpriced_tokens_total{job="hmz", model="retired"}', values: 900x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: HmzModelUnpriced
        exp_alerts:
          - exp_labels: {job: hmz, model: home-made, severity: info}
            exp_annotations: {summary: 'home-made has no price, so costs and budgets leave it out.'}

  - name: two collectors refuse data, and a third restarts
    interval: 1m
    input_series:
      - {series: 'hmz_ingest_refused_requests_total{instance="a"}', values: 0x4 1x20}
      - {series: 'hmz_ingest_rejected_records_total{instance="a"}', values: 0x25}
      - {series: 'hmz_ingest_refused_requests_total{instance="b"}', values: 0x25}
      - {series: 'hmz_ingest_rejected_records_total{instance="b"}', values: 0x4 7x20}
      - {series: 'hmz_ingest_refused_requests_total{instance="c"}', values: 3x4 0x20}
      - {series: 'hmz_ingest_rejected_records_total{instance="c"}', values: 0x25}
    alert_rule_test:
      - eval_time: 6m
        alertname: HmzDataRefused
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: 'a has refused data, which will not be sent again.'}
          - exp_labels: {instance: b, severity: warning}
            exp_annotations: {summary: 'b has refused data, which will not be sent again.'}
      - {eval_time: 20m, alertname: HmzDataRefused, exp_alerts: []}

  - name: one collector stays in trouble, and another recovers
    interval: 1m
    input_series:
      - {series: 'hmz_ingest_deferred_requests_total{instance="a"}', values: 0+5x10}
      - {series: 'hmz_ingest_deferred_requests_total{instance="b"}', values: 0x6 5x3}
      - {series: 'hmz_store_up{instance="a"}', values: 0x10}
      - {series: 'hmz_store_up{instance="b"}', values: 1x6 0 1 1 1}
      - {series: 'up{job="hmz", instance="c"}', values: 0x10}
      - {series: 'up{job="hmz", instance="d"}', values: 1x6 0 1 1 1}
    alert_rule_test:
      - eval_time: 7m
        alertname: HmzIngestDeferred
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: 'a keeps telling agents to come again: it is overloaded, or its store fails.'}
      - eval_time: 7m
        alertname: HmzStoreDown
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: a cannot reach its store.}
      - eval_time: 7m
        alertname: HmzDown
        exp_alerts:
          - exp_labels: {job: hmz, instance: c, severity: critical}
            exp_annotations: {summary: c cannot be scraped.}

  - name: a user and a project of one name pass their budgets, until midnight
    interval: 1m
    input_series:
      - {series: 'hmz_team_cost_today_dollars{job="hmz", instance="a", by="user", name="ci"}', values: 5 10 12 12 0}
      - {series: 'hmz_team_cost_today_dollars{job="hmz", instance="b", by="user", name="ci"}', values: 5 10 12 12 0}
      - {series: 'hmz_team_budget_dollars{job="hmz", instance="a", by="user", name="ci"}', values: 10x4}
      - {series: 'hmz_team_cost_today_dollars{job="hmz", instance="a", by="user", name="first"}', values: 99x4}
      - {series: 'hmz_team_cost_today_dollars{job="hmz", instance="a", by="project", name="ci"}', values: 20 20 20 31 0}
      - {series: 'hmz_team_budget_dollars{job="hmz", instance="a", by="project", name="ci"}', values: 30x4}
    alert_rule_test:
      - {eval_time: 1m, alertname: HmzUserBudgetPassed, exp_alerts: []}
      - eval_time: 2m
        alertname: HmzUserBudgetPassed
        exp_alerts:
          - exp_labels: {job: hmz, name: ci, severity: warning}
            exp_annotations: {summary: 'The user ci has cost $12.00 today, past the budget. See hmz team.'}
      - {eval_time: 2m, alertname: HmzProjectBudgetPassed, exp_alerts: []}
      - eval_time: 3m
        alertname: HmzProjectBudgetPassed
        exp_alerts:
          - exp_labels: {job: hmz, name: ci, severity: warning}
            exp_annotations: {summary: 'The project ci has cost $31.00 today, past the budget. See hmz team.'}
      - {eval_time: 4m, alertname: HmzUserBudgetPassed, exp_alerts: []}

  - name: two laptops fall silent and come back, while others stay behind
    interval: 1m
    input_series:
      - {series: 'hmz_team_laptops{job="hmz", instance="a", state="silent"}', values: 0 2x14 0x5}
      - {series: 'hmz_team_laptops{job="hmz", instance="b", state="silent"}', values: 0 2x14 0x5}
      - {series: 'hmz_team_laptops{job="hmz", instance="a", state="behind"}', values: 3x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: HmzLaptopSilent, exp_alerts: []}
      - eval_time: 12m
        alertname: HmzLaptopSilent
        exp_alerts:
          - exp_labels: {job: hmz, severity: info}
            exp_annotations: {summary: 'Silent laptops: 2. Costs and budgets leave out their latest work. See hmz team.'}
      - {eval_time: 18m, alertname: HmzLaptopSilent, exp_alerts: []}
