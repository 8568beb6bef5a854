# Fruit, hazards, platforms, stores and symptoms in shop reviews, with the food paper's model (base.yml).
base: base.yml
data:
  # The real reviews are nearly all about apples and 京东; the fictional sample adds the variety.
  train: [food-reviews, food-sample]
  dev: food-reviews
  test: food-reviews
train:
  encoder_lr: 8.0e-5 # the paper's rate for its food data
  head_lr: 5.0e-4 # the paper's 2e-5 trails by 3 dev F1 after one epoch, and ends no better (docs/results.md)
  epochs: 6 # open

# Fallbacks, used only where a download is unreachable. The run says so in its first and last lines.
stand_ins:
  model.encoder: {ernie-1.0: google-bert/bert-base-chinese}
  data.train: {food-reviews: food-sample}
  data.dev: {food-reviews: food-sample}
  data.test: {food-reviews: food-sample}
