# One image for the Prefect server and the workers. From the project's root:
#   docker build -f deployments/Dockerfile -t lastro .
FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv==0.13.15
ENV UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
WORKDIR /app
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project
COPY . .
RUN uv sync --locked --no-dev && .venv/bin/python -m compileall -q blocks data_contracts flows lastro tasks

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home --home-dir /var/lib/lastro lastro
COPY --from=build /app /app
ENV PATH=/app/.venv/bin:$PATH \
    LASTRO_HOME=/var/lib/lastro \
    PREFECT_HOME=/var/lib/lastro/prefect \
    DO_NOT_TRACK=1 \
    GX_ANALYTICS_ENABLED=false \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false \
    PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS=false
# `prefect deploy` stores its working folder, and the workers start each run there.
WORKDIR /app
USER 10001
CMD ["prefect", "worker", "start", "--pool", "lastro", "--type", "process"]
