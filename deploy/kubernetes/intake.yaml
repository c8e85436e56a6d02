apiVersion: apps/v1
kind: Deployment
metadata:
  name: skyledger-intake
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: intake }
  template:
    metadata:
      labels: { app.kubernetes.io/component: intake }
    spec:
      containers:
        - name: skyledger
          args: [serve, --roles=intake]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: skyledger-intake
spec:
  scaleTargetRef: { name: skyledger-intake }
  minReplicaCount: 2 # never 0: this role also notices lost links and expires plans
  maxReplicaCount: 2 # kustomization.yaml puts the number of partitions here
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: { stabilizationWindowSeconds: 600 } # each change pauses intake for a rebalance
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: from-kustomization
        topic: skyledger.intake
        consumerGroup: skyledger.intake
        offsetResetPolicy: earliest
        # Lag counts messages, and one holds anything up to 128 KiB of points. Heartbeats alone
        # add one a second to each partition for each API pod, so keep this well above their product.
        lagThreshold: "500"
        excludePersistentLag: "true" # more pods do not help while the log is down
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: skyledger-intake
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: intake }
