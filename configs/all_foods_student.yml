# A student of the model that all_foods.yml trains, whose heads it inherits.
# The other settings are in student.yml.
distill:
  teacher: output/all_foods/best
  unlabelled: [meal-reviews, fruit-reviews]
  per_epoch: 6000
heads:
  verdict_weight: 2
data:
  train:
    - meal-reviews
    - grocery-reviews
    - fruit-reviews
    - o2o-safety
    - food-sample
    - food-posts
    # Repeated, because it is almost the only source of `elsewhere`.
    - food-cases
    - food-cases
    - food-cases
  dev: [meal-reviews, grocery-reviews, fruit-reviews, o2o-safety, food-cases, food-posts]
train:
  epochs: 20
  batch_size: 128
  encoder_lr: 5.0e-3
  head_lr: 5.0e-3
  adversarial:
    method: none
  augment:
    words: food
