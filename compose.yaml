# `docker compose up` builds a model from the orders and then serves it. Each night, let the host's scheduler
# call `docker compose run --rm job`; the service follows each new version. See docs/jobs.md#docker.

x-basket: &basket
  build: .
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  job:
    <<: *basket
    command: ["run", "/job.toml"]
    environment: [BASKET_CUSTOMER_KEY]
    healthcheck:
      disable: true
    volumes:
      - ${BASKET_ORDERS:-./data}:/orders:ro
      - ./pipelines/container.toml:/job.toml:ro
      - data:/data
      - kernels:/var/cache/basket
      - /tmp # scratch copies of the orders may be larger than memory

  service:
    <<: *basket
    depends_on:
      job:
        condition: service_completed_successfully
    restart: unless-stopped
    environment: [BASKET_API_KEY, BASKET_CUSTOMER_KEY]
    ports: ["127.0.0.1:8000:8000"]
    tmpfs: [/tmp]
    volumes:
      - data:/data

volumes:
  data:
  kernels:
