# The cluster behind a TLS proxy. Its variables come from .env: see docs/cluster.md.
name: doorstep-cluster

x-environment: &environment
  DOORSTEP_DATABASE_URL: postgresql://doorstep:${POSTGRES_PASSWORD:?set it in .env}@postgres/doorstep
  DOORSTEP_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  DOORSTEP_RAW_URL: ${DOORSTEP_RAW_URL:?set it in .env to s3://bucket/prefix}
  DOORSTEP_ALERTS__PUBLIC_URL: https://${DOMAIN:?set it in .env}
  DOORSTEP_WEB__TRUSTED_PROXIES: '["172.30.80.0/24"]'
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?set it in .env}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?set it in .env}
  AWS_REGION: ${AWS_REGION:?set it in .env}
  AWS_ENDPOINT_URL: # only for a store other than Amazon's
  DOORSTEP_HOME: /data # whatever .env says, as nothing else outlasts a container

x-doorstep: &doorstep
  build: .
  env_file: [{path: .env, required: false}] # any other DOORSTEP_ or AWS_ setting
  environment: *environment
  volumes: ["home:/data"] # doorstep.toml and profiles, the same for every process
  networks: [back]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  proxy:
    image: caddy:2
    command: [caddy, reverse-proxy, --from, "${DOMAIN:?set it in .env}", --to, "web:8000"]
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]
    networks: [front]
    depends_on: [web]
    restart: unless-stopped

  web:
    <<: *doorstep
    networks: [front, back]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]

  collector:
    <<: *doorstep
    command: [worker, --queues, collect]
    deploy: {replicas: 2}

  matcher:
    <<: *doorstep
    command: [worker, --queues, "extract,match,upkeep"]

  sender:
    <<: *doorstep
    command: [worker, --queues, alerts]

  postgres:
    image: postgres:17
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: doorstep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    shm_size: 256mb
    networks: [back]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, doorstep]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  redis:
    image: redis:7
    # It holds nothing that the database can't announce again.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    networks: [back]
    restart: unless-stopped

networks:
  front:
    ipam:
      config: [{subnet: 172.30.80.0/24}]
  back:

volumes:
  certificates:
  database:
  home:
