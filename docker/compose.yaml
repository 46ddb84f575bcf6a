# CORPUS=/path/to/texts SENTSIFT_API_KEY=... docker compose -f docker/compose.yaml up
name: sentsift

x-image: &image
  build:
    context: ..
    dockerfile: docker/Dockerfile
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # Builds the bank, or takes up a build that was interrupted. Later it adds only the files that are new.
  index:
    <<: *image
    entrypoint: [sh, -c]
    command: ["exec sentsift index /corpus --out /data/bank $$(test -f /data/bank/manifest.json && echo --append)"]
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

  serve:
    <<: *image
    depends_on:
      index:
        condition: service_completed_successfully
    environment:
      SENTSIFT_API_KEY: ${SENTSIFT_API_KEY:?Set SENTSIFT_API_KEY to a long random word}
    ports:
      - "${ADDRESS:-127.0.0.1}:${PORT:-8000}:8000"
    volumes:
      - bank:/data/bank:ro
      - exports:/data/exports
      - cache:/data/cache
      - /tmp
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
      interval: 10s
      start_period: 5m
    restart: unless-stopped

volumes:
  bank:
  cache:
  exports:
