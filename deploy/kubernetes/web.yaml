apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: { role: web }
  template:
    metadata:
      labels: { role: web }
    spec:
      containers:
        - name: plumbline
          args: [web, --listen, "0.0.0.0:8080"]
          env:
            - { name: PLUMBLINE_MASTER_KEY_FILE, value: /secrets/master_key }
          envFrom:
            - secretRef: { name: plumbline-web-env, optional: true }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
      volumes:
        - { name: work, emptyDir: {} }
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: { name: plumbline-web }
              - secret: { name: plumbline-master }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { role: web }
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: { role: web }
  ports:
    - { name: http, port: 80, targetPort: http }
