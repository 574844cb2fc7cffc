apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingest
spec:
  replicas: 2
  selector:
    matchLabels: { role: ingest }
  template:
    metadata:
      labels: { role: ingest }
    spec:
      containers:
        - name: plumbline
          args: [ingest, --listen, "0.0.0.0:8080"]
          env:
            - { name: PLUMBLINE_WEBHOOK_KEY_FILE, value: /secrets/webhook_key }
          envFrom:
            - secretRef: { name: plumbline-ingest-env, optional: true }
          resources:
            requests: { cpu: 50m, memory: 64Mi }
            limits: { memory: 512Mi }
      volumes:
        - { name: work, emptyDir: {} }
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: { name: plumbline-ingest }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ingest
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { role: ingest }
---
apiVersion: v1
kind: Service
metadata:
  name: ingest
spec:
  selector: { role: ingest }
  ports:
    - { name: http, port: 80, targetPort: http }
