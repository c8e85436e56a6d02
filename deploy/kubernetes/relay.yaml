# One pod holds the lease, and the other stands by.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: skyledger-relay
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: relay }
  template:
    metadata:
      labels: { app.kubernetes.io/component: relay }
    spec:
      containers:
        - name: skyledger
          args: [serve, --roles=relay]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: skyledger-relay
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: relay }
