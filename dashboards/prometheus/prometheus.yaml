global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yaml]

scrape_configs:
  # One job for each store, with all its collectors as targets.
  - job_name: hmz
    authorization:
      credentials_file: /run/secrets/hmz_token
    static_configs:
      - targets: [hmz:4318]
