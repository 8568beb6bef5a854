"""Fine-tune a BERT text classifier in PyTorch, and print its probabilities at the best dev epoch."""

import json
import math
import random
import sys
from itertools import batched

import torch
from pytorch_model import HAS_BFLOAT16
from timing import ENCODER, Rows, read_workload
from torch import Tensor
from transformers import AutoTokenizer, BertForSequenceClassification, get_linear_schedule_with_warmup

BATCH_SIZE, MAX_TOKENS, LEARNING_RATE = 16, 256, 3e-5


def main() -> None:
    workload = read_workload()
    rng = random.Random(workload["seed"])
    torch.manual_seed(workload["seed"])
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    model = BertForSequenceClassification.from_pretrained(ENCODER, num_labels=2)
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, weight_decay=0.01, fused=True)
    step_count = workload["epochs"] * math.ceil(len(workload["train"]) / BATCH_SIZE)
    scheduler = get_linear_schedule_with_warmup(optimizer, step_count // 10, step_count)

    def compute_logits(rows: Rows) -> Tensor:
        texts = [row["text"] for row in rows]
        inputs = tokenizer(texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            return model(**inputs).logits.float()

    @torch.no_grad()
    def predict_probabilities(rows: Rows) -> Tensor:
        model.eval()
        probabilities = torch.zeros(len(rows))
        order = sorted(range(len(rows)), key=lambda index: len(rows[index]["text"]))
        for indices in map(list, batched(order, BATCH_SIZE)):
            probabilities[indices] = compute_logits([rows[index] for index in indices]).softmax(-1)[:, 1]
        return probabilities

    dev_labels = torch.tensor([row["label"] for row in workload["dev"]]) > 0
    best_f1, results = -1.0, {}
    for epoch in range(workload["epochs"]):
        model.train()
        rows = sorted(workload["train"], key=lambda row: len(row["text"]) * rng.uniform(0.9, 1.1))
        batches = list(map(list, batched(rows, BATCH_SIZE)))
        rng.shuffle(batches)
        for batch in batches:
            labels = torch.tensor([row["label"] for row in batch])
            torch.nn.functional.cross_entropy(compute_logits(batch), labels).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimizer.step()
            scheduler.step()
            optimizer.zero_grad()
        probabilities = predict_probabilities(workload["dev"])
        is_positive = probabilities >= 0.5
        f1 = float(2 * (is_positive & dev_labels).sum() / (is_positive.sum() + dev_labels.sum()))
        print(f"Epoch {epoch + 1}: dev F1 {100 * f1:.2f}", file=sys.stderr)
        if f1 > best_f1:
            best_f1 = f1
            results = {
                "dev": probabilities.tolist(),
                "test": predict_probabilities(workload["test"]).tolist(),
            }
    print(json.dumps(results))


if __name__ == "__main__":
    main()
