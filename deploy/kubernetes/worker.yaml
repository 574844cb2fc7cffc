apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: { role: worker }
  template:
    metadata:
      labels: { role: worker }
    spec:
      terminationGracePeriodSeconds: 300
      containers:
        - name: plumbline
          args: [worker, --listen, "0.0.0.0:8080"]
          env:
            - { name: PLUMBLINE_MASTER_KEY_FILE, value: /secrets/master_key }
            - { name: PLUMBLINE_DRAIN_SECS, value: "280" }
          envFrom:
            - secretRef: { name: plumbline-worker-env, optional: true }
          resources:
            requests: { cpu: 500m, memory: 512Mi, ephemeral-storage: 20Gi }
            limits: { memory: 2Gi }
      volumes:
        - { name: work, emptyDir: { sizeLimit: 30Gi } }
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: { name: plumbline-worker }
              - secret: { name: plumbline-master }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { role: worker }
---
# This needs KEDA, and a Prometheus that scrapes the pods.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: worker
spec:
  scaleTargetRef: { name: worker }
  minReplicaCount: 2
  maxReplicaCount: 10
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # An empty queue does not mean idle workers, and a worker that goes takes its mirrors along.
        scaleDown:
          stabilizationWindowSeconds: 900
          policies: [{ type: Pods, value: 1, periodSeconds: 300 }]
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring:9090
        # Every pod reports the one queue.
        query: max(queue_depth{job="plumbline"})
        threshold: "20"
