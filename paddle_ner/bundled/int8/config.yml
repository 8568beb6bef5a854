output_dir: output/distill
model:
  encoder: google-bert/bert-base-chinese
  layers: null
  encoder_dropout: 0.2
  lstm_size: 0
  dropout: 0.0
  attention: none
  attention_heads: 8
  decoder: crf
  scheme: BIO
  window: 254
  overlap: 64
data:
  train:
  - food-reviews
  - food-sample
  - food-posts
  dev:
  - food-reviews
  - food-posts
  test:
  - food-reviews
  format: auto
  offsets: auto
train:
  epochs: 24
  seed: 42
  batch_size: 64
  accumulate: 1
  pass_tokens: 8192
  encoder_lr: 0.003
  head_lr: 0.003
  crf_lr: 0.02
  weight_decay: 0.05
  warmup_steps: 100
  clip_norm: 5.0
  ema_decay: 0.0
  rdrop_alpha: 0.0
  adversarial:
    method: fgm
    epsilon: 4.0
    steps: 3
    step_size: 0.3
  augment:
    mentions: 0.25
    words: food
    typos: 0.01
    unknown: 0.03
    traditional: 0.02
    spacing: 0.15
  select_by: micro
  patience: null
  device: auto
  precision: auto
  log_steps: 10
  checkpoint_minutes: 5.0
distill:
  teacher: output/food/best
  unlabelled:
  - food-reviews
  - shop-reviews
  text_column: null
  per_epoch: 7000
  layers:
  - conv
  - lstm
  - lstm
  width: 128
  temperature: 3.0
  soft_weight: 0.0
