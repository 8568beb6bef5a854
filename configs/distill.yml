# The bundled model: a student of the model that food.yml trains. The other settings are in student.yml.
distill:
  teacher: output/food/best
  # The fruit reviews that are neither labelled nor reserved, and others for their everyday words.
  unlabelled: [food-reviews, shop-reviews]
data:
  train: [food-reviews, food-sample, food-posts]
  dev: [food-reviews, food-posts]
  test: food-reviews
train:
  augment:
    words: food
