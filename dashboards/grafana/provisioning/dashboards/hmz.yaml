apiVersion: 1
providers:
  - name: hmz
    folder: hmz
    type: file
    options:
      path: /etc/grafana/hmz
