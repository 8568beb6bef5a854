# Weibo NER with the settings that did best on dev. docs/results.md has the trials.
base: weibo.yml
model:
  encoder: google-bert/bert-base-chinese # the rates were chosen for it
  scheme: BIOES
train:
  epochs: 6
  patience: null
  encoder_lr: 8.0e-5
  layer_decay: 0.9
  head_lr: 5.0e-4
  ema_decay: 0.99
