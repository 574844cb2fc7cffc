# What web, ingest and workers share. Kustomize ignores this name.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    # A new release refuses the schema until the job has migrated it. The old one serves meanwhile.
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8080" }
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: plumbline }
          matchLabelKeys: [role]
      containers:
        - name: plumbline
          ports:
            - { name: http, containerPort: 8080 }
          env:
            - { name: PLUMBLINE_CONFIG, value: /etc/plumbline/config.toml }
            - { name: PLUMBLINE_WORK_DIR, value: /var/lib/plumbline }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          lifecycle:
            # The ingress goes on sending requests for a moment after a pod is told to stop.
            preStop: { exec: { command: [sleep, "5"] } }
          volumeMounts:
            - { name: config, mountPath: /etc/plumbline, readOnly: true }
            - { name: work, mountPath: /var/lib/plumbline }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: plumbline } }
        - { name: tmp, emptyDir: {} }
