# Redis, the daemon, and Nginx in front of a demo site and a demo LLM. See docs/install.md.
name: tideweir

x-service: &service
  build: {context: ., dockerfile: nginx/container/Dockerfile}
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-health: &health {interval: 5s, timeout: 3s, retries: 3, start_period: 60s}

services:
  redis:
    <<: *service
    command: [/usr/lib/tideweir/redis, /var/lib/tideweir-redis, /run/tideweir/redis.sock, /etc/tideweir/tideweir.yaml]
    network_mode: none
    volumes: ["redis:/var/lib/tideweir-redis", "socket:/run/tideweir", "settings:/etc/tideweir"]
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, -e, -s, /run/tideweir/redis.sock, --user, health, --pass, none, dbsize]

  daemon:
    <<: *service
    environment:
      TIDEWEIR_LISTEN: 0.0.0.0:7780
    ports: ["127.0.0.1:7780:7780"]
    volumes: ["data:/var/lib/tideweir", "socket:/run/tideweir", "settings:/etc/tideweir:ro"]
    depends_on:
      redis: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:7780/readyz"]

  # It ends once Nginx has its bundle, so that Nginx needs no token.
  setup:
    <<: *service
    command: [/usr/lib/tideweir/setup, /etc/nginx/tideweir, /usr/share/tideweir/policy.yaml]
    restart: "no"
    network_mode: service:daemon
    volumes: ["data:/var/lib/tideweir:ro", "bundle:/etc/nginx/tideweir"]
    depends_on:
      daemon: {condition: service_healthy}

  upstream:
    <<: *service
    command: [tideweir, demo-upstream, "0.0.0.0:8000"]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:8000/"]

  nginx:
    <<: *service
    command:
      - /usr/lib/tideweir/nginx
      - /usr/share/tideweir/nginx.conf
      - /etc/nginx/tideweir
      - "8080"
      - ${TIDEWEIR_UPSTREAM:-http://upstream:8000}
    hostname: nginx # so that a new container replaces the last one in the list of nodes
    stop_signal: SIGQUIT
    ports: ["${TIDEWEIR_SITE_LISTEN:-127.0.0.1:8080}:8080"]
    volumes: ["bundle:/etc/nginx/tideweir:ro", "socket:/run/tideweir"]
    depends_on:
      setup: {condition: service_completed_successfully}
      upstream: {condition: service_healthy, restart: true}
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:8080/tideweir-health"]

volumes: {redis: {}, socket: {}, settings: {}, data: {}, bundle: {}}
