# cogsite behind an HTTPS proxy, on PostgreSQL and Redis. Copy example.env to .env first.
name: cogsite

x-logging: &logging
  driver: json-file
  options:
    max-size: 20m
    max-file: "5"

x-cogsite: &cogsite
  image: cogsite
  pull_policy: never
  init: true
  restart: unless-stopped
  logging: *logging
  environment:
    COGSITE_PUBLIC_URL: ${COGSITE_PUBLIC_URL:?Set it in .env}
    COGSITE_SECRET_KEY: ${COGSITE_SECRET_KEY:?Set it in .env}
    DATABASE_URL: postgresql://cogsite:${POSTGRES_PASSWORD:?Set it in .env}@postgres/cogsite
    CELERY_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis/0
    COGSITE_S3_BUCKET: ${COGSITE_S3_BUCKET:-}
    COGSITE_S3_ENDPOINT_URL: ${COGSITE_S3_ENDPOINT_URL:-}
    COGSITE_S3_REGION: ${COGSITE_S3_REGION:-}
    COGSITE_S3_ACCESS_KEY: ${COGSITE_S3_ACCESS_KEY:-}
    COGSITE_S3_SECRET_KEY: ${COGSITE_S3_SECRET_KEY:-}
  volumes:
    - data:/data
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_started

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    logging: *logging
    environment:
      COGSITE_PUBLIC_URL: ${COGSITE_PUBLIC_URL:?Set it in .env}
    ports:
      - 80:80
      - 443:443
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

  migrate:
    <<: *cogsite
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: migrate
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *cogsite
    command: web --host 0.0.0.0
    healthcheck:
      test: python -c "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"
      interval: 30s
      start_period: 1m

  sweeper:
    <<: *cogsite
    command: sweeper

  worker:
    <<: *cogsite
    command: worker --queue general

  cpu-worker:
    <<: *cogsite
    profiles: [cpu]
    command: worker --queue revision --device cpu

  gpu-worker:
    <<: *cogsite
    profiles: [gpu]
    command: worker --queue revision --device cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

  postgres:
    image: postgres:15
    restart: unless-stopped
    logging: *logging
    # Terse, so that an error does not put the row that caused it, or its statement, in the log.
    command: -c log_error_verbosity=terse -c log_min_error_statement=panic
    environment:
      POSTGRES_USER: cogsite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    ports:
      - ${PRIVATE_ADDRESS:-127.0.0.1}:5432:5432
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cogsite]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7.0
    restart: unless-stopped
    logging: *logging
    # It needs no disk: the sweeper sends lost messages again.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in .env}"]
    ports:
      - ${PRIVATE_ADDRESS:-127.0.0.1}:6379:6379

volumes:
  certificates:
  data:
  database:
