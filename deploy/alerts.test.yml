# `promtool test rules`: a healthy hour fires nothing, and a bad one fires every alert.
rule_files: [alerts.yml]

tests:
  - name: healthy, with a few of each error
    interval: 1m
    input_series:
      - { series: 'up{job="plumbline", role="web"}', values: 1x60 }
      - { series: 'up{job="plumbline", role="ingest"}', values: 1x60 }
      - { series: 'up{job="plumbline", role="worker", instance="a"}', values: 1x60 }
      - { series: 'up{job="plumbline", role="worker", instance="b"}', values: 0x60 }
      - { series: 'database_up{job="plumbline"}', values: 1x60 }
      - { series: 'http_requests_total{job="plumbline", route="/webhooks/github", status="202"}', values: 0+100x60 }
      - { series: 'http_requests_total{job="plumbline", route="/webhooks/github", status="401"}', values: 0+2x60 }
      - { series: 'http_requests_total{job="plumbline", route="/", status="200"}', values: 0+100x60 }
      - { series: 'http_requests_total{job="plumbline", route="/", status="500"}', values: 0+1x60 }
      - { series: 'queue_age_seconds{job="plumbline", kind="tend_pull"}', values: 3x60 }
      - { series: 'queue_failed{job="plumbline", kind="tend_pull"}', values: 0x60 }
      - { series: 'reviews_total{job="plumbline"}', values: 0+10x60 }
      - { series: 'reviews_failed_total{job="plumbline"}', values: 0+1x60 }
      - { series: 'model_calls_total{job="plumbline", provider="openai", result="ok"}', values: 0+20x60 }
      - { series: 'model_calls_total{job="plumbline", provider="openai", result="provider_down"}', values: 0+2x60 }
      - { series: 'github_rate_limit_remaining{job="plumbline", installation="7"}', values: 4000x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 50m, exp_samples: [] }

  - name: everything is wrong
    interval: 1m
    input_series:
      - { series: 'up{job="plumbline", role="web"}', values: 1x60 }
      - { series: 'up{job="plumbline", role="ingest"}', values: 1x60 }
      - { series: 'up{job="plumbline", role="worker"}', values: 0x60 }
      - { series: 'database_up{job="plumbline"}', values: 0x60 }
      - { series: 'http_requests_total{job="plumbline", route="/webhooks/github", status="401"}', values: 0+2x60 }
      - { series: 'http_requests_total{job="plumbline", route="/", status="500"}', values: 0+1x60 }
      - { series: 'queue_age_seconds{job="plumbline", kind="tend_pull"}', values: 0+60x60 }
      - { series: 'queue_failed{job="plumbline", kind="send_mail"}', values: 1x60 }
      - { series: 'reviews_total{job="plumbline"}', values: 0+2x60 }
      - { series: 'reviews_failed_total{job="plumbline"}', values: 0+1x60 }
      - { series: 'model_calls_total{job="plumbline", provider="openai", result="provider_down"}', values: 0+2x60 }
      - { series: 'github_rate_limit_remaining{job="plumbline", installation="7"}', values: 10x60 }
    promql_expr_test:
      - expr: count without (alertstate, severity, job) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - { labels: '{alertname="RoleDown", role="worker"}', value: 1 }
          - { labels: '{alertname="DatabaseUnreachable"}', value: 1 }
          - { labels: '{alertname="WebhooksRefused", status="401"}', value: 1 }
          - { labels: '{alertname="ConsoleErrors"}', value: 1 }
          - { labels: '{alertname="QueueStalled", kind="tend_pull"}', value: 1 }
          - { labels: '{alertname="JobsFailed", kind="send_mail"}', value: 1 }
          - { labels: '{alertname="ReviewsFailing"}', value: 1 }
          - { labels: '{alertname="ProviderDown", provider="openai"}', value: 1 }
          - { labels: '{alertname="GithubLimitLow", installation="7"}', value: 1 }
