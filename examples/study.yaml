# Only `name` and `kind` are needed. Every other value here is the default; docs/studies.md explains them.
name: my-study
kind: adversarial

models:
  - Salesforce/blip-vqa-base
  - HuggingFaceTB/SmolVLM-256M-Instruct
writers: 3
tries: 5
verifiers: 9
filter_rule: both
split: {train: 60, val: 10, test: 30}
seed: 0
lease_minutes: 30
images_per_round: null
approve_rounds: false
retrain: true
training: {epochs: 3, max_forgetting: 10}
rehearsal: false
