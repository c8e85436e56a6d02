# A view runs in one pod at a time, so replicas only stand by. To scale, add slices and a Deployment for each.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: skyledger-projections-1
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: projections, slice: "1" }
  template:
    metadata:
      labels: { app.kubernetes.io/component: projections, slice: "1" }
    spec:
      containers:
        - name: skyledger
          args: [serve, --roles=projections, --slice=1]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: skyledger-projections-2
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: projections, slice: "2" }
  template:
    metadata:
      labels: { app.kubernetes.io/component: projections, slice: "2" }
    spec:
      containers:
        - name: skyledger
          args: [serve, --roles=projections, --slice=2]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: skyledger-projections
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: projections }
