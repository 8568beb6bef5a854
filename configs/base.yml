# The food paper's model, ERNIE-Adv-BiLSTM-Att-CRF (Yuan et al. 2023), without data.
# "open" marks a setting that the paper does not give. docs/configuration.md lists every key.
model:
  encoder: ernie-1.0
  lstm_size: 768
  dropout: 0.5
  attention: paper
  decoder: crf
  scheme: BIO
  window: 254 # open
  overlap: 64 # open
train:
  encoder_lr: 3.0e-5
  head_lr: 2.0e-5
  crf_lr: 2.0e-2
  warmup_steps: 80
  epochs: 20 # open
  batch_size: 16 # open
  weight_decay: 0.01 # open
  clip_norm: 1.0 # open
  patience: 5 # open
  adversarial:
    method: fgm
    epsilon: 1.0 # open
