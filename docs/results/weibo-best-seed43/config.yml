model:
  encoder: google-bert/bert-base-chinese
  layers: null
  encoder_dropout: null
  lstm_size: 768
  dropout: 0.5
  attention: paper
  attention_heads: 8
  decoder: crf
  scheme: BIOES
  window: 254
  overlap: 64
data:
  train:
  - weibo
  dev:
  - weibo
  test:
  - weibo
  format: auto
  offsets: auto
train:
  epochs: 6
  seed: 43
  batch_size: 16
  accumulate: 1
  pass_tokens: 1536
  encoder_lr: 8.0e-05
  layer_decay: 0.9
  frozen_layers: 0
  head_lr: 0.0005
  crf_lr: 0.02
  weight_decay: 0.01
  warmup_steps: 80
  clip_norm: 1.0
  ema_decay: 0.99
  rdrop_alpha: 0.0
  adversarial:
    method: fgm
    epsilon: 1.0
    steps: 3
    step_size: 0.3
  augment:
    mentions: 0.0
    words: null
    typos: 0.0
    unknown: 0.0
    traditional: 0.0
    spacing: 0.0
  select_by: micro
  patience: null
  device: auto
  precision: auto
  log_steps: 10
  checkpoint_minutes: 5.0
distill:
  teacher: null
  unlabelled: []
  text_column: null
  per_epoch: null
  layers:
  - conv
  - lstm
  - lstm
  width: 128
  temperature: 3.0
  soft_weight: 0.0
