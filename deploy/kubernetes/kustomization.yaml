# A base to build an overlay on. docs/deploying.md shows one, and how to make the secrets.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: plumbline
labels:
  - pairs: { app.kubernetes.io/name: plumbline }
    includeSelectors: true
resources: [migrate.yaml, web.yaml, ingest.yaml, worker.yaml, ingress.yaml]
configMapGenerator:
  - name: plumbline
    files: [config.toml]
patches:
  - path: pod.patch.yaml
    target: { kind: Deployment|Job }
  - path: server.patch.yaml
    target: { kind: Deployment }
