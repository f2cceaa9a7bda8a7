# It needs no .env. docs/how-to/deployment.md says what one may hold.
name: stumper

x-shared: &shared
  STUMPER_HOME: /var/lib/stumper
  STUMPER_SECRETS: /run/stumper
  HF_HOME: /var/cache/stumper

x-django: &django
  build: { context: ., target: server }
  user: "1000:1000"
  init: true
  restart: unless-stopped
  volumes: ["home:/var/lib/stumper", "secrets:/run/stumper:ro"]
  environment:
    <<: *shared
    DJANGO_SETTINGS_MODULE: stumper_plugin.studio.settings
    STUMPER_PUBLIC_URL: ${STUMPER_PUBLIC_URL:-${STUMPER_DOMAIN:+https://${STUMPER_DOMAIN}}}
    STUMPER_ALLOWED_HOSTS: ${STUMPER_ALLOWED_HOSTS:-}
    STUMPER_BACKEND_URL: ${STUMPER_BACKEND_URL:-http://backend:9090}
    PROLIFIC_TOKEN: ${PROLIFIC_TOKEN:-}
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-checked: &checked
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 2m

x-with-secrets: &with-secrets
  secrets: { condition: service_completed_successfully }

services:
  # Makes the secrets that .env does not give, at the first start.
  secrets:
    build: { context: ., target: server }
    user: "1000:1000"
    command: [python, -m, stumper._ops.compose_secrets, "postgres:5432", "redis:6379"]
    environment:
      STUMPER_SECRETS: /run/stumper
      STUMPER_SECRET_KEY: ${STUMPER_SECRET_KEY:-}
      STUMPER_BACKEND_SECRET: ${STUMPER_BACKEND_SECRET:-}
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
      REDIS_PASSWORD: ${REDIS_PASSWORD:-}
    # A new volume takes its owner from the image, so this also lets `https` write its certificates.
    volumes: ["secrets:/run/stumper", "certificates:/var/lib/certificates"]

  postgres:
    image: postgres:15.14-bookworm
    user: "999:999"
    restart: unless-stopped
    # Each of the web server's 40 threads keeps a connection, and so does each worker and each of the sweep's.
    command: [postgres, -p, "5432", -c, max_connections=200]
    shm_size: 256m
    environment:
      POSTGRES_USER: stumper
      POSTGRES_DB: stumper
      POSTGRES_PASSWORD_FILE: /run/stumper/POSTGRES_PASSWORD
      PGDATA: /var/lib/postgresql/data
    volumes: ["database:/var/lib/postgresql/data", "secrets:/run/stumper:ro"]
    depends_on: *with-secrets
    healthcheck:
      <<: *checked
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, stumper]

  # It holds nothing that the database does not, so it keeps no data.
  redis:
    image: redis:7.4.5-bookworm
    user: "999:999"
    restart: unless-stopped
    command: [redis-server, /run/stumper/redis.conf, --port, "6379", --save, ""]
    volumes: ["secrets:/run/stumper:ro"]
    depends_on: *with-secrets
    healthcheck:
      <<: *checked
      test: [CMD, sh, -c, "REDISCLI_AUTH=$$(cat /run/stumper/REDIS_PASSWORD) redis-cli -e -p 6379 ping"]

  migrate:
    <<: *django
    restart: "no"
    command: [python, -m, stumper_plugin.prepare, "http://127.0.0.1:8080"]
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *django
    command:
      - gunicorn
      - --bind=0.0.0.0:8080
      - --workers=2
      - --threads=20
      - --preload
      - --timeout=120
      - --graceful-timeout=5
      - --no-control-socket
      - stumper_plugin.studio.wsgi
    # Only a proxy on this machine reaches it, unless .env says otherwise.
    ports: ["${STUMPER_LISTEN:-127.0.0.1:8080}:8080"]
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health/')"]

  backend:
    build: { context: ., target: backend }
    user: "1000:1000"
    init: true
    restart: unless-stopped
    command:
      - gunicorn
      - --bind=0.0.0.0:9090
      - --workers=1
      - --threads=112
      - --timeout=120
      - --graceful-timeout=5
      - --no-control-socket
      - stumper_backend.web.app:create_app()
    environment: *shared
    # The keys of served models. No other service gets them.
    env_file: [{ path: keys.env, required: false }]
    volumes: ["home:/var/lib/stumper:ro", "downloads:/var/cache/stumper", "secrets:/run/stumper:ro"]
    depends_on: *with-secrets
    deploy: { replicas: "${STUMPER_BACKENDS:-1}" }
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9090/health')"]

  votes-worker:
    <<: *django
    command: [python, -m, stumper_workers, votes]
    deploy: { replicas: "${STUMPER_VOTES_WORKERS:-1}" }
    healthcheck:
      <<: *checked
      test: [CMD, python, -m, stumper_workers.health, votes]

  # Cuts clips, fits forests and writes reports, so that these never wait for a training.
  short-worker:
    <<: *django
    command: [python, -m, stumper_workers, short]
    healthcheck:
      <<: *checked
      test: [CMD, python, -m, stumper_workers.health, short]

  models-worker:
    <<: *django
    build: { context: ., target: trainer }
    command: [python, -m, stumper_workers, models]
    volumes: ["home:/var/lib/stumper", "downloads:/var/cache/stumper", "secrets:/run/stumper:ro"]
    deploy: { replicas: "${STUMPER_MODELS_WORKERS:-1}" }
    healthcheck:
      <<: *checked
      test: [CMD, python, -m, stumper_workers.health, models]

  sweep:
    <<: *django
    command: [python, -m, stumper_workers, sweep]
    healthcheck:
      <<: *checked
      test: [CMD, python, -m, stumper_workers.health, sweep]

  # Gets a certificate for STUMPER_DOMAIN, and serves the web service under that name.
  https:
    profiles: [https]
    image: caddy:2.11.4-alpine
    user: "1000:1000"
    restart: unless-stopped
    command:
      - sh
      - -c
      - ': "$${STUMPER_DOMAIN:?put your domain in .env}"; exec caddy run --config /etc/caddy/Caddyfile'
    environment:
      STUMPER_DOMAIN: ${STUMPER_DOMAIN:-}
      XDG_CONFIG_HOME: /var/lib/certificates
      XDG_DATA_HOME: /var/lib/certificates
    configs: [{ source: caddyfile, target: /etc/caddy/Caddyfile }]
    volumes: ["certificates:/var/lib/certificates"]
    ports: ["80:80", "443:443"]
    depends_on:
      web: { condition: service_healthy }

configs:
  caddyfile: { file: deploy/Caddyfile }

volumes:
  certificates:
  database:
  downloads:
  home:
  secrets:
