global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # A service's name resolves to all of its replicas.
  - job_name: plumbline
    dns_sd_configs:
      - names: [web, ingest, worker]
        type: A
        port: 8080
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: role
