# A run is a shipped config with overrides, and is named RUN-seedN. Tables that share a run train it once.
# A row is [run name, label, the paper's F1 or null].

shared_overrides:
  - &bert model.encoder=google-bert/bert-base-chinese
  - &short [*bert, model.layers=4, train.epochs=5, train.encoder_lr=1e-4, train.head_lr=5e-4]
  - &no_attention model.attention=none
  - &no_attack train.adversarial.method=none
  - &softmax [model.lstm_size=0, *no_attention, *no_attack, model.decoder=softmax, model.dropout=0.1]
  - &short_food [*bert, model.layers=4, train.epochs=3]
  - &short_multiconer [*bert, model.layers=4, train.epochs=3, train.batch_size=32, train.encoder_lr=1e-4, train.head_lr=1e-3, train.crf_lr=2e-2]
  - &paper_food [model.encoder=ernie-1.0, data.train=food-reviews, data.dev=food-reviews, data.test=food-reviews, train.head_lr=2e-5, train.epochs=20]

runs:
  # Full size.
  food-ernie-softmax: [food, *paper_food, *softmax]
  food-ernie-bilstm-crf: [food, *paper_food, *no_attention, *no_attack]
  food-ernie: [food, *paper_food]
  weibo-ernie-baseline: [weibo, *no_attention, *no_attack]
  weibo-ernie-attention: [weibo, *no_attack]
  weibo-ernie-fgm: [weibo, *no_attention]
  weibo-ernie: [weibo]
  weibo-ernie-pgd: [weibo, train.adversarial.method=pgd]
  weibo-ernie-freelb: [weibo, train.adversarial.method=freelb]
  weibo-roberta: [weibo, model.encoder=roberta-wwm-ext]
  weibo-paper: [weibo, *bert]
  weibo-best: [weibo_best]
  multiconer-bert: [multiconer, model.decoder=softmax, train.rdrop_alpha=0]
  multiconer-crf: [multiconer, train.rdrop_alpha=0]
  multiconer-rdrop: [multiconer]
  # Four layers of bert-base-chinese, for a CPU.
  weibo-small-baseline: [weibo, *short, *no_attention, *no_attack]
  weibo-small-attention: [weibo, *short, *no_attack]
  weibo-small-self-attention: [weibo, *short, model.attention=self, *no_attack]
  weibo-small-fgm: [weibo, *short, *no_attention]
  weibo-small-both: [weibo, *short]
  weibo-small-pgd: [weibo, *short, train.adversarial.method=pgd]
  weibo-small-freelb: [weibo, *short, train.adversarial.method=freelb]
  multiconer-small-bert: [multiconer, *short_multiconer, model.decoder=softmax, train.rdrop_alpha=0]
  multiconer-small-crf: [multiconer, *short_multiconer, train.rdrop_alpha=0]
  multiconer-small-rdrop: [multiconer, *short_multiconer]
  food-small-softmax: [food, *short_food, *softmax]
  food-small-bilstm-crf: [food, *short_food, *no_attention, *no_attack]
  food-small-full: [food, *short_food]

tables:
  weibo-paper:
    title: Weibo NER, the food paper's model and settings with bert-base-chinese
    scored_on: weibo:test
    rows:
      - [weibo-paper, BERT-Adv-BiLSTM-Att-CRF, 68.88]
  weibo-small:
    title: Weibo NER, ablation of the model, with four layers
    note: Our runs have five epochs at higher learning rates. The paper's are for ERNIE at full size, so only the order can be compared.
    scored_on: weibo:test
    rows:
      - [weibo-small-baseline, BiLSTM-CRF, 70.00]
      - [weibo-small-attention, + the paper's attention, 70.35]
      - [weibo-small-self-attention, + self-attention, null]
      - [weibo-small-fgm, + FGM, 70.60]
      - [weibo-small-both, + attention and FGM, 72.64]
      - [weibo-small-pgd, + attention and PGD, 71.50]
      - [weibo-small-freelb, + attention and FreeLB, 70.86]
  weibo-best:
    title: Weibo NER, our best recipe with bert-base-chinese
    note: The paper's figure is its best, with ERNIE.
    scored_on: weibo:test
    rows:
      - [weibo-best, "`weibo_best.yml`", 72.64]
  multiconer-small:
    title: MultiCoNER II Chinese, with four layers
    note: &on_dev The paper's figures are on the test set, which we lack. Ours are on the dev set, which also selected the best epoch.
    scored_on: multiconer2-zh:dev
    average: macro
    rows:
      - [multiconer-small-bert, BERT, 54.21]
      - [multiconer-small-crf, + CRF, 55.52]
      - [multiconer-small-rdrop, + R-Drop, 56.57]
  food-small:
    title: Fruit reviews, with four layers
    note: &our_labels The paper's labels were never published, so only the order can be compared.
    scored_on: food-reviews:test
    rows:
      - [food-small-softmax, Softmax, 66.07]
      - [food-small-bilstm-crf, BiLSTM-CRF, 67.72]
      - [food-small-full, The full model, 69.68]
  food-table-4:
    title: The food paper's table 4
    note: *our_labels
    scored_on: food-reviews:test
    rows:
      - [food-ernie-softmax, ERNIE + softmax, 66.07]
      - [food-ernie-bilstm-crf, ERNIE + BiLSTM-CRF, 67.72]
      - [food-ernie, The full model, 69.68]
  food-table-5:
    title: The food paper's table 5
    scored_on: weibo:test
    rows:
      - [weibo-ernie-baseline, ERNIE + BiLSTM-CRF, 70.00]
      - [weibo-ernie-attention, + attention, 70.35]
      - [weibo-ernie-fgm, + FGM, 70.60]
      - [weibo-ernie, + both, 72.64]
  food-table-6:
    title: The food paper's table 6
    scored_on: weibo:test
    rows:
      - [weibo-paper, BERT-base, 68.88]
      - [weibo-roberta, RoBERTa-wwm-ext, 70.69]
      - [weibo-ernie, ERNIE, 72.64]
  food-table-7:
    title: The food paper's table 7
    scored_on: weibo:test
    rows:
      - [weibo-ernie-freelb, FreeLB, 70.86]
      - [weibo-ernie-pgd, PGD, 71.50]
      - [weibo-ernie, FGM, 72.64]
  rdrop-table-2:
    title: The R-Drop paper's table 2
    note: *on_dev
    scored_on: multiconer2-zh:dev
    average: macro
    rows:
      - [multiconer-bert, BERT, 54.21]
      - [multiconer-crf, + CRF, 55.52]
      - [multiconer-rdrop, + R-Drop, 56.57]
