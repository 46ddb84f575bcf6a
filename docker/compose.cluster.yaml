# CORPUS=/path/to/texts SENTSIFT_API_KEY=... docker compose -f docker/compose.yaml -f docker/compose.cluster.yaml up
# Whoever reaches Dask can run code there. So it publishes no port, and its network has no way out.
x-dask: &dask
  build:
    context: ..
    dockerfile: docker/Dockerfile
  entrypoint: [dask]
  networks: [cluster]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  scheduler:
    <<: *dask
    command: [scheduler, --host, 0.0.0.0, --port, "8786", --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    volumes: [/tmp]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8786))"]
      interval: 5s
      start_period: 1m

  worker:
    <<: *dask
    command: [worker, "tcp://scheduler:8786", --nthreads, "${THREADS:-2}", --memory-limit, "${MEMORY:-8GB}", --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    deploy:
      replicas: ${WORKERS:-2}
    depends_on:
      scheduler:
        condition: service_healthy
    volumes:
      - type: bind
        source: ${CORPUS:?Set CORPUS to the full path of a folder of texts}
        target: /corpus
        read_only: true
        bind:
          create_host_path: false
      - bank:/data/bank
      - cache:/data/cache
      - /tmp
    healthcheck:
      disable: true

  index:
    command: ["exec sentsift index /corpus --out /data/bank --scheduler tcp://scheduler:8786 $$(test -f /data/bank/manifest.json && echo --append)"]
    networks: [default, cluster]
    depends_on: [worker]

  serve:
    command: [serve, /data/bank, --host, 0.0.0.0, --port, "8000", --exports, /data/exports, --scheduler, "tcp://scheduler:8786"]
    networks: [default, cluster]

networks:
  cluster:
    internal: true
