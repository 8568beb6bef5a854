# food.yml with half the layers and epochs, and a smaller BiLSTM. docs/results.md has the trials.
base: food.yml
model:
  encoder: google-bert/bert-base-chinese # the only one that this recipe was tried with
  layers: 6
  lstm_size: 256
train:
  epochs: 3
  encoder_lr: 1.0e-4
  head_lr: 1.0e-3
  warmup_steps: 40
