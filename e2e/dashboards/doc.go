// Package dashboards tests the files in the top-level folder of that name, some of them with a real Prometheus.
package dashboards
