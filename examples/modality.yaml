# Only `name` and `kind` are needed. Every other value here is the default; docs/modality.md and
# docs/extending.md explain them.
name: my-video-study
kind: modality

modalities: [image, text, audio]
question_only: false
sample_size: 500
# ood: {column: show_name, values: [Friends], size: 150}
split: {train: 75, val: 15, test: 10}
seed: 0
frames: 9
votes: 5
early_stopping: true
fully_voted: 10
max_replacements: 5
escalate_above: 10
rehearsal: false

model: fusion
# train_on: {column: split, values: [train]}
train_size: 2000
sensitive_size: 50
