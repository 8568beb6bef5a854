# Weibo NER in a few minutes on a CPU: four layers, and no adversarial pass.
base: weibo.yml
model:
  encoder: google-bert/bert-base-chinese # the rates were chosen for it
  layers: 4
  attention: none
  scheme: BIOES
train:
  epochs: 5
  encoder_lr: 1.0e-4
  head_lr: 5.0e-4
  adversarial:
    method: none
