# docker compose up --build                                   two replicas behind nginx, on 127.0.0.1:3000
# MWE_REPLICAS=0 docker compose --profile gpu up --build      one on a GPU in their place

x-confined: &confined
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped
  # Longer than the server's MWE_SHUTDOWN_SECONDS, so that accepted work is finished.
  stop_grace_period: 130s

x-tagger: &tagger
  <<: *confined
  environment:
    MWE_TOKEN: ${MWE_TOKEN:-}
    MWE_WORKERS: ${MWE_WORKERS:-}
  volumes:
    - {type: bind, source: "${MWE_MODELS:-./deploy/models}", target: /models, read_only: true}

services:
  tagger:
    <<: *tagger
    build: {context: ., target: cpu}
    deploy:
      replicas: ${MWE_REPLICAS:-2}

  tagger-gpu:
    <<: *tagger
    profiles: [gpu]
    build: {context: ., target: gpu}
    networks:
      default:
        aliases: [tagger]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  nginx:
    <<: *confined
    # `resolve` in upstream.conf needs 1.27.3 or later.
    image: nginx:1.28-alpine
    user: "65534:65534"
    ports: ["127.0.0.1:${MWE_PORT:-3000}:8080"]
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
      - ./deploy/upstream.conf:/etc/nginx/upstream.conf:ro
