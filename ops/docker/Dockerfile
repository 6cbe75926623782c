# From the repository's root: docker build -f ops/docker/Dockerfile -t sabot .
FROM python:3.11-slim AS build
WORKDIR /src
COPY ops/requirements.txt ops/
RUN python -m venv /opt/sabot && /opt/sabot/bin/pip install --no-cache-dir --no-deps -r ops/requirements.txt
COPY pyproject.toml README.md ./
COPY service service
COPY workers workers
RUN /opt/sabot/bin/pip install --no-cache-dir --no-deps --no-build-isolation .

FROM python:3.11-slim
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/sabot sabot \
    && install -d -o sabot -g sabot -m 700 /var/lib/sabot /var/lib/sabot/secrets /var/lib/sabot/archive \
        /var/lib/sabot/backups
COPY --from=build /opt/sabot /opt/sabot
ENV PATH=/opt/sabot/bin:$PATH SABOT_SECRETS_FILE=/var/lib/sabot/secrets/secrets.json
USER 10001:10001
WORKDIR /var/lib/sabot
EXPOSE 8416
CMD ["sabot", "serve", "--host", "0.0.0.0"]
