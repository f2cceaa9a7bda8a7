# Only `name` and `kind` are needed. The values above `consent` are the defaults.
# docs/reference/settings.md explains each setting.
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

model: auto
# train_on: {column: split, values: [train]}
train_size: 2000
sensitive_size: 50

# Nobody is paid or asked for consent unless you say so.
consent: |
  You will answer questions about short video clips, for research on video data sets.
  Your answers will be published, without your id. You may stop at any time.
recruit: {places: 100, tasks_per_visit: 50}
quality: {qualifying_tasks: 3, review_tasks: 10, check_every: 10}
pay:
  currency: USD
  per_task: 0.11
  hourly_floor: 14

# There is no limit, and there are no instructions of your own, unless you say so. See docs/how-to/steering.md.
# budget: 1500
# instructions:
#   listen: Please wear headphones.
