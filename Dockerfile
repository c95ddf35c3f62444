# One image for the job and the service; see docs/jobs.md#docker.
FROM python:3.11-slim-bookworm AS build
ENV PATH=/opt/basket/bin:$PATH NUMBA_CACHE_DIR=/var/cache/basket
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY basket basket
RUN python -m venv /opt/basket
RUN pip install --no-cache-dir ".[postgres]"
# Building a model compiles the kernels that a job needs. Any user may add those for another processor.
WORKDIR /trial
RUN basket demo --orders 4000 && chmod -R a+rwX /var/cache/basket
RUN mkdir /data

FROM python:3.11-slim-bookworm
ENV PATH=/opt/basket/bin:$PATH NUMBA_CACHE_DIR=/var/cache/basket PYTHONUNBUFFERED=1
COPY --from=build /opt/basket /opt/basket
COPY --from=build --chown=10001:10001 /var/cache/basket /var/cache/basket
COPY --from=build --chown=10001:10001 /data /data
# Volumes stay writable under --read-only.
VOLUME ["/data", "/var/cache/basket"]
WORKDIR /data
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["basket"]
CMD ["serve", "/data/model", "--host", "0.0.0.0", "--port", "8000"]
