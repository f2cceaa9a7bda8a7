# Three images: `server` has no torch, `backend` has no Label Studio, and `trainer` has both.
FROM python:3.11.13-slim-bookworm AS base
RUN useradd --uid 1000 --create-home stumper \
    && install -d -o stumper -g stumper -m 700 /var/lib/stumper /var/cache/stumper /var/lib/certificates \
    && install -d -o stumper -g stumper -m 755 /run/stumper
# The services' user cannot write beside the packages, so they are compiled here.
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 \
    UV_CONSTRAINT=/opt/stumper/constraints.txt UV_PYTHON=/usr/local/bin/python
COPY . /opt/stumper
RUN pip install -c /opt/stumper/constraints.txt uv
WORKDIR /home/stumper

FROM base AS server
RUN uv pip install "/opt/stumper[server]"
USER stumper

FROM base AS backend
RUN uv pip install "/opt/stumper[models]"
USER stumper

FROM server AS trainer
USER root
RUN uv pip install "/opt/stumper[all]"
USER stumper
