# What every `paddle-ner distill` run starts from. It names no teacher and no data: see distill.yml.
# These were chosen on the food data's dev sets (docs/results.md).
distill:
  layers: [conv, lstm, lstm]
  width: 128
  per_epoch: 7000
model:
  encoder_dropout: 0.2
  lstm_size: 0
  attention: none
  dropout: 0.0
  decoder: crf
train:
  epochs: 24
  batch_size: 64
  pass_tokens: 8192
  encoder_lr: 3.0e-3
  head_lr: 3.0e-3
  weight_decay: 0.05
  clip_norm: 5.0
  warmup_steps: 100
  patience: null
  adversarial:
    method: fgm
    epsilon: 4.0
  augment:
    mentions: 0.25
    typos: 0.01
    unknown: 0.03
    traditional: 0.02
    spacing: 0.15
