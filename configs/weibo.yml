# Weibo NER with the food paper's model and settings, which are all in base.yml.
base: base.yml
data:
  train: weibo
  dev: weibo
  test: weibo
