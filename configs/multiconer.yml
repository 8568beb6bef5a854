# MultiCoNER II Chinese with BERT-CRF-R-Drop (Li et al. 2023) and that paper's settings.
# "open" marks a setting that the paper does not give.
model:
  encoder: bert-base-chinese # open: the paper says only "BERT"
  encoder_dropout: 0.1
  lstm_size: 0
  attention: none
  dropout: 0.1
  decoder: crf
  window: 254 # a sequence of 256, with [CLS] and [SEP]
data:
  train: multiconer2-zh
  dev: multiconer2-zh # the paper's figures are on the test split, which is not among the named sets
train:
  epochs: 58
  batch_size: 4
  encoder_lr: 1.0e-5 # the paper gives one rate
  head_lr: 1.0e-5
  crf_lr: 1.0e-5
  rdrop_alpha: 1.0 # open
  warmup_steps: 80 # open
  patience: null # open
  select_by: macro # the shared task ranks by macro F1
