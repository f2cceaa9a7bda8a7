# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up -d
x-gpu: &gpu
  environment:
    # With no GPU in reach they then say so, where `auto` would quietly use the CPU.
    STUMPER_DEVICE: cuda
  deploy:
    resources:
      reservations:
        devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

services:
  backend: *gpu
  models-worker: *gpu
