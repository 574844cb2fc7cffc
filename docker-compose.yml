# The hosted workspace on one machine. See docs/deploying.md, and .env.example for the settings.
name: plumbline

x-plumbline: &plumbline
  image: ${IMAGE:-plumbline:local}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [default, database]
  logging: &logging
    driver: local

x-server: &server
  <<: *plumbline
  restart: unless-stopped
  depends_on:
    migrate: { condition: service_completed_successfully }
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]
    interval: 10s
    timeout: 3s
    start_period: 30s

x-config: &config ${CONFIG_FILE:-./deploy/plumbline.toml}:/etc/plumbline/config.toml:ro

x-environment: &environment
  PLUMBLINE_CONFIG: /etc/plumbline/config.toml
  PLUMBLINE_WORK_DIR: /var/lib/plumbline
  PLUMBLINE_PUBLIC_URL: &origin ${DOMAIN:+https://}${DOMAIN:-http://localhost:${PORT:-8080}}
  PLUMBLINE_STRIPE_PRICE: ${STRIPE_PRICE:-}
  PLUMBLINE_TERMS_URL: ${TERMS_URL:-}
  PLUMBLINE_PRIVACY_URL: ${PRIVACY_URL:-}
  OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
  OTEL_EXPORTER_OTLP_HEADERS: ${OTEL_EXPORTER_OTLP_HEADERS:-}
  RUST_LOG: ${RUST_LOG:-info}

x-mail: &mail
  PLUMBLINE_SMTP_URL: ${SMTP_URL:-smtp://mailpit:1025}
  PLUMBLINE_MAIL_SENDER: ${MAIL_SENDER:-Plumbline <plumbline@${DOMAIN:-localhost}>}

services:
  provision:
    <<: *plumbline
    build: { context: ., dockerfile: deploy/Dockerfile }
    command: [provision, /secrets]
    environment:
      PLUMBLINE_DATABASE_URL: postgres://plumbline@postgres:5432/plumbline
    volumes:
      - master-key:/secrets/master
      - owner-secrets:/secrets/owner
      - web-secrets:/secrets/web
      - ingest-secrets:/secrets/ingest
      - worker-secrets:/secrets/worker

  postgres:
    image: postgres:17-trixie
    restart: unless-stopped
    # The details of an error quote the row, which may hold a customer's code.
    command: [postgres, -c, max_connections=200, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: plumbline
      POSTGRES_PASSWORD_FILE: /secrets/owner/password
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256
    volumes:
      - postgres:/var/lib/postgresql/data
      - owner-secrets:/secrets/owner:ro
    shm_size: 256m
    networks: [database]
    logging: *logging
    depends_on:
      provision: { condition: service_completed_successfully }
    healthcheck:
      # By TCP, since the server that the image starts for its first set-up has only a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, plumbline]
      interval: 2s
      start_period: 60s

  migrate:
    <<: *plumbline
    command: [migrate, --logins, /secrets/owner]
    environment:
      PLUMBLINE_DATABASE_URL_FILE: /secrets/owner/database_url
    volumes:
      - owner-secrets:/secrets/owner:ro
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *server
    command: [web, --listen, "0.0.0.0:8080"]
    environment:
      <<: *environment
      PLUMBLINE_DATABASE_URL_FILE: /secrets/web/database_url
      PLUMBLINE_MASTER_KEY_FILE: /secrets/master/master_key
      PLUMBLINE_STRIPE_SECRET_KEY: ${STRIPE_SECRET_KEY:-}
      # Caddy is the only way in, and it drops the addresses that a client claims.
      PLUMBLINE_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
      # It sends no mail. A sender only tells it that mail reaches people.
      PLUMBLINE_MAIL_SENDER: ${SMTP_URL:+${MAIL_SENDER:-plumbline@${DOMAIN:-localhost}}}
    volumes:
      - *config
      - master-key:/secrets/master:ro
      - web-secrets:/secrets/web:ro

  ingest:
    <<: *server
    command: [ingest, --listen, "0.0.0.0:8080"]
    environment:
      <<: *environment
      PLUMBLINE_DATABASE_URL_FILE: /secrets/ingest/database_url
      PLUMBLINE_WEBHOOK_KEY_FILE: /secrets/ingest/webhook_key
      PLUMBLINE_STRIPE_WEBHOOK_SECRET: ${STRIPE_WEBHOOK_SECRET:-}
    volumes:
      - *config
      - ingest-secrets:/secrets/ingest:ro

  worker:
    <<: *server
    command: [worker, --listen, "0.0.0.0:8080"]
    scale: ${WORKERS:-1}
    stop_grace_period: 2m
    # Its mirrors must go when it does. A volume would outlast it, with code that nobody sweeps.
    read_only: false
    environment:
      <<: [*environment, *mail]
      PLUMBLINE_DATABASE_URL_FILE: /secrets/worker/database_url
      PLUMBLINE_MASTER_KEY_FILE: /secrets/master/master_key
      PLUMBLINE_STRIPE_SECRET_KEY: ${STRIPE_SECRET_KEY:-}
      PLUMBLINE_DRAIN_SECS: 110
    volumes:
      - *config
      - master-key:/secrets/master:ro
      - worker-secrets:/secrets/worker:ro

  caddy:
    image: caddy:2.11
    restart: unless-stopped
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      ORIGIN: *origin
    # Caddy listens on the first without a domain, and on the others with one.
    ports:
      - 127.0.0.1:${PORT:-8080}:${PORT:-8080}
      - ${DOMAIN:+80:}80
      - ${DOMAIN:+443:}443
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    logging: *logging
    depends_on:
      web: { condition: service_healthy }
      ingest: { condition: service_healthy }

  mailpit:
    image: axllent/mailpit:v1.27
    restart: unless-stopped
    environment:
      MP_SMTP_BIND_ADDR: 0.0.0.0:1025
      MP_UI_BIND_ADDR: 0.0.0.0:8025
      MP_DISABLE_VERSION_CHECK: "true"
      MP_SMTP_DISABLE_RDNS: "true"
    ports: ["127.0.0.1:8025:8025"]
    logging: *logging

  # docker compose run --rm admin operator-link
  admin:
    <<: *plumbline
    profiles: [admin]
    entrypoint: [plumbline, admin]
    environment:
      <<: [*environment, *mail]
      PLUMBLINE_DATABASE_URL_FILE: /secrets/owner/database_url
      PLUMBLINE_MASTER_KEY_FILE: /secrets/master/master_key
      PLUMBLINE_STRIPE_SECRET_KEY: ${STRIPE_SECRET_KEY:-}
      PLUMBLINE_STRIPE_WEBHOOK_SECRET: ${STRIPE_WEBHOOK_SECRET:-}
    volumes:
      - *config
      - master-key:/secrets/master
      - owner-secrets:/secrets/owner:ro
      - /var/lib/plumbline
    depends_on:
      postgres: { condition: service_healthy }

  collector:
    image: otel/opentelemetry-collector:0.135.0
    profiles: [telemetry]
    restart: unless-stopped
    volumes:
      - ./deploy/collector.yml:/etc/otelcol/config.yaml:ro
    logging: *logging

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [telemetry]
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    logging: *logging

networks:
  database: { internal: true }

volumes:
  postgres:
  master-key:
  owner-secrets:
  web-secrets:
  ingest-secrets:
  worker-secrets:
  certificates:
  prometheus:
