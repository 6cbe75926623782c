# Sabot on one host. docs/monitoring.md says how to start it.
name: sabot

x-hardened: &hardened
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-sabot: &sabot
  <<: *hardened
  build: {context: ../.., dockerfile: ops/docker/Dockerfile}
  init: true
  stop_grace_period: 10s
  tmpfs: [/tmp]
  environment: &settings
    SABOT_REDIS_URL: redis://:${STORE_PASSWORD:?set it in .env, to letters and digits}@store:6379/0
    SABOT_QUEUE_URL: redis://:${STORE_PASSWORD:?}@queue:6379/0
    SABOT_ARCHIVE: /var/lib/sabot/archive
    SABOT_METRICS_TOKEN: ${SABOT_METRICS_TOKEN:-}
    SABOT_LOG_LEVEL: ${SABOT_LOG_LEVEL:-}
    SABOT_PUBLIC_URL: ${SABOT_PUBLIC_URL:-}
    SABOT_ALLOWED_ORIGINS: ${SABOT_ALLOWED_ORIGINS:-}
    SABOT_ALLOWED_NETWORKS: ${SABOT_ALLOWED_NETWORKS:-}
    SABOT_TRUSTED_PROXIES: ${SABOT_TRUSTED_PROXIES:-}
    SABOT_PROGRAM_DIGEST: ${SABOT_PROGRAM_DIGEST:-}
  volumes: ["secrets:/var/lib/sabot/secrets:ro", "archive:/var/lib/sabot/archive"]
  networks: [default, stores]
  depends_on:
    store: {condition: service_healthy}
    queue: {condition: service_healthy}

x-valkey: &valkey
  <<: *hardened
  image: valkey/valkey:9
  user: valkey
  networks: [stores]
  environment:
    REDISCLI_AUTH: ${STORE_PASSWORD:?}
  healthcheck:
    test: [CMD-SHELL, "valkey-cli ping | grep -q PONG"]
    interval: 2s
    # Loading a large file is slow.
    start_period: 10m

services:
  store:
    <<: *valkey
    command: >-
      valkey-server --requirepass "${STORE_PASSWORD:?}" --save "" --appendonly yes --appendfsync always
      --no-appendfsync-on-rewrite no --maxmemory-policy noeviction --maxmemory ${STORE_MAXMEMORY:-2gb}
      --aof-load-truncated no
    volumes: ["store:/data"]
  queue:
    <<: *valkey
    command: valkey-server --requirepass "${STORE_PASSWORD:?}" --save "" --appendonly no
  init:
    <<: *sabot
    profiles: [init]
    restart: "no"
    command: [sabot, init]
    volumes: ["secrets:/var/lib/sabot/secrets", "archive:/var/lib/sabot/archive"]
  api:
    <<: *sabot
    ports: ["127.0.0.1:8416:8416"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8416/readyz', timeout=5)"]
      interval: 10s
  worker:
    <<: *sabot
    command: [sabot-worker]
  backup:
    <<: *sabot
    environment:
      <<: *settings
      BACKUP_TO: ${BACKUP_TO:-/var/lib/sabot/backups}
      SABOT_BACKUP_ACCESS_KEY: ${SABOT_BACKUP_ACCESS_KEY:-}
      SABOT_BACKUP_SECRET_KEY: ${SABOT_BACKUP_SECRET_KEY:-}
      SABOT_BACKUP_SESSION_TOKEN: ${SABOT_BACKUP_SESSION_TOKEN:-}
      SABOT_BACKUP_ROLE_URL: ${SABOT_BACKUP_ROLE_URL:-}
      SABOT_BACKUP_REGION: ${SABOT_BACKUP_REGION:-}
    # On the first of each month, also read the whole chain.
    command:
      - sh
      - -c
      - |
        while :; do
          if sabot backup --incremental "$$BACKUP_TO" $$([ "$$(date +%d)" = 01 ] && echo --check)
          then sleep $$((86400 - $$(date +%s) % 86400))
          else sleep 3600
          fi
        done
    volumes: ["secrets:/var/lib/sabot/secrets:ro", "archive:/var/lib/sabot/archive", "backups:/var/lib/sabot/backups"]

networks:
  stores: {internal: true}

volumes:
  store:
  secrets:
  archive:
  backups:
