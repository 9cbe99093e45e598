# hmz, ClickHouse, Prometheus and Grafana on one machine. See docs/deploy.md.
name: hmz

services:
  hmz:
    build:
      context: ..
      dockerfile: dashboards/Dockerfile
    environment:
      HMZ_TOKEN: ${HMZ_TOKEN:?set it to the token that agents will send}
      HMZ_STORE: clickhouse://hmz:${CLICKHOUSE_PASSWORD:?set it to letters and digits}@clickhouse:9000/hmz
      TZ: ${TZ:-UTC} # The day of a budget.
    ports:
      - ${BIND:-127.0.0.1}:4317:4317
      - ${BIND:-127.0.0.1}:4318:4318
    volumes:
      - hmz:/data
    depends_on:
      clickhouse: {condition: service_healthy}
    stop_grace_period: 15s
    restart: unless-stopped

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    environment:
      CLICKHOUSE_DB: hmz
      CLICKHOUSE_USER: hmz
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it to letters and digits}
    volumes:
      - clickhouse:/var/lib/clickhouse
    ulimits:
      nofile: 262144
    healthcheck:
      # By its name, since it answers on loopback while it is still being set up.
      test: [CMD, wget, --quiet, --spider, "http://clickhouse:8123/ping"]
      interval: 5s
      retries: 24
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --enable-feature=created-timestamp-zero-ingestion # Counts the first work of a new agent or model.
    secrets: [hmz_token]
    ports:
      - 127.0.0.1:9090:9090 # It has no password.
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:13.2.3
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it to the password of the user admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/hmz/fleet.json
    ports:
      - ${BIND:-127.0.0.1}:3000:3000
    volumes:
      - ./grafana:/etc/grafana/hmz:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

secrets:
  hmz_token:
    environment: HMZ_TOKEN

volumes:
  hmz:
  clickhouse:
  prometheus:
  grafana:
