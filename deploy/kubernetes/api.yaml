apiVersion: apps/v1
kind: Deployment
metadata:
  name: skyledger-api
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: api }
  template:
    metadata:
      labels: { app.kubernetes.io/component: api }
    spec:
      containers:
        - name: skyledger
          args: [serve, --roles=api]
          lifecycle:
            # SIGTERM closes the listener at once, so let the Service drop this pod first.
            preStop:
              exec: { command: [sleep, "5"] }
---
apiVersion: v1
kind: Service
metadata:
  name: skyledger
spec:
  selector: { app.kubernetes.io/component: api }
  ports:
    - { name: http, port: 80, targetPort: http }
    # These answer once the API's args have --jt808=:6808 and --gb32960=:6960.
    - { name: jt808, port: 6808 }
    - { name: gb32960, port: 6960 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: skyledger-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: api }
