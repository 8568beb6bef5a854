# Every food, with hazard classes, links to foods, `elsewhere` and a verdict. It is the teacher of all_foods_student.yml.
model:
  encoder: google-bert/bert-base-chinese # the only one that this recipe was run with
  layers: 6
  lstm_size: 0
  attention: none
  dropout: 0.1
heads:
  attributes: [class, elsewhere]
  links: about
  verdicts: risk
  verdict_weight: 2
data:
  train: [meal-reviews, grocery-reviews, fruit-reviews, o2o-safety, food-cases]
  dev: [meal-reviews, grocery-reviews, fruit-reviews, o2o-safety, food-cases]
train:
  epochs: 3
  batch_size: 16
  encoder_lr: 1.0e-4
  layer_decay: 0.9
  head_lr: 1.0e-3
  warmup_steps: 100
  clip_norm: 5.0
