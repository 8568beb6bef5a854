model:
  encoder: google-bert/bert-base-chinese
  layers: 4
  encoder_dropout: 0.1
  lstm_size: 0
  dropout: 0.1
  attention: none
  attention_heads: 8
  decoder: crf
  scheme: BIO
  window: 254
  overlap: 64
data:
  train:
  - multiconer2-zh
  dev:
  - multiconer2-zh
  test: []
  format: auto
  offsets: auto
train:
  epochs: 3
  seed: 42
  batch_size: 32
  accumulate: 1
  pass_tokens: 1536
  encoder_lr: 0.0001
  layer_decay: 1.0
  frozen_layers: 0
  head_lr: 0.001
  crf_lr: 0.02
  weight_decay: 0.01
  warmup_steps: 80
  clip_norm: 1.0
  ema_decay: 0.0
  rdrop_alpha: 0.0
  adversarial:
    method: none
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
  select_by: macro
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
