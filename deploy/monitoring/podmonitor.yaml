# Has the Prometheus Operator scrape the pods of deploy/kubernetes. Their Secret needs SKYLEDGER_METRICS_TOKEN.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: skyledger
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: skyledger }
  podMetricsEndpoints:
    - port: http
      authorization:
        credentials: { name: skyledger, key: SKYLEDGER_METRICS_TOKEN }
