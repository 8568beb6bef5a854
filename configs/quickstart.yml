# A shallow model on the bundled fictional sample: a few minutes on two cores.
# It shows that everything works. For a model to rely on, use food.yml.
base: base.yml
model:
  encoder: google-bert/bert-base-chinese
  layers: 2
  lstm_size: 128
  dropout: 0.1
data:
  train: food-sample
  dev: food-sample
  test: food-sample
train:
  epochs: 5
  encoder_lr: 1.5e-4
  head_lr: 2.0e-3
  warmup_steps: 20
  adversarial:
    method: none
