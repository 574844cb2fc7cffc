# /metrics needs no rule here: it answers 404 to a request that a proxy has forwarded.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: plumbline
  annotations:
    # A webhook may hold 25 MiB.
    nginx.ingress.kubernetes.io/proxy-body-size: 26m
spec:
  tls:
    - { hosts: [reviews.example.com], secretName: plumbline-tls }
  rules:
    - host: reviews.example.com
      http:
        paths:
          - path: /webhooks
            pathType: Prefix
            backend: { service: { name: ingest, port: { name: http } } }
          - path: /
            pathType: Prefix
            backend: { service: { name: web, port: { name: http } } }
