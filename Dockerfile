# Three images: `server` has no torch, `backend` has no Label Studio, and `trainer` has both.
FROM python:3.11.13-slim-bookworm AS base
RUN useradd --uid 1000 --create-home stumper \
    && install -d -o stumper -g stumper -m 700 /var/lib/stumper /var/cache/stumper
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1
COPY . /opt/stumper

FROM base AS server
RUN pip install -c /opt/stumper/constraints.txt "/opt/stumper[server]"
USER stumper
WORKDIR /home/stumper

FROM base AS backend
RUN pip install -c /opt/stumper/constraints.txt "/opt/stumper[models]"
USER stumper
WORKDIR /home/stumper

FROM base AS trainer
RUN pip install -c /opt/stumper/constraints.txt "/opt/stumper[all]"
USER stumper
WORKDIR /home/stumper
