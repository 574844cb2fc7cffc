apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  # A job cannot be changed, so it makes way for the next release's.
  ttlSecondsAfterFinished: 300
  backoffLimit: 4
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: plumbline
          args: [migrate, --logins, /secrets]
          resources:
            requests: { cpu: 50m, memory: 32Mi }
            limits: { memory: 128Mi }
      volumes:
        - name: secrets
          secret: { secretName: plumbline-owner, defaultMode: 0440 }
