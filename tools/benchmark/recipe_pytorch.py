"""Train BERT-BiLSTM-CRF with FGM in PyTorch, at its fastest settings, and print each epoch's dev tags."""

import json
import time

import torch
from pytorch_model import HAS_BFLOAT16, BertLstmCrf
from timing import read_workload
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import get_linear_schedule_with_warmup


def pad_rows(rows: list[list[int]]) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True)


def main() -> None:
    workload = read_workload()
    settings, epochs = workload["settings"], workload["epochs"]
    torch.manual_seed(settings["seed"])
    model = BertLstmCrf()
    word_embeddings = model.encoder.embeddings.word_embeddings.weight
    layer_groups = [
        (model.encoder, "encoder"),
        (model.lstm, "head"),
        (model.classifier, "head"),
        (model.crf, "crf"),
    ]
    optimizer = torch.optim.AdamW(
        [
            {"params": layer.parameters(), "lr": settings[f"{group_name}_lr"]}
            for layer, group_name in layer_groups
        ],
        weight_decay=settings["weight_decay"],
        fused=True,
    )
    scheduler = get_linear_schedule_with_warmup(optimizer, settings["warmup_steps"], sum(map(len, epochs)))

    def compute_emissions(ids: Tensor) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            return model(ids)

    def accumulate_gradients(ids: Tensor, tags: Tensor) -> None:
        (-model.crf(compute_emissions(ids), tags, ids > 0, reduction="mean")).backward()

    dev_tags_by_epoch, epoch_end_times = [], []
    for batches in epochs:
        model.train()
        for batch in batches:
            ids, tags = map(pad_rows, batch)
            accumulate_gradients(ids, tags)
            original_embeddings = word_embeddings.data.clone()
            epsilon = settings["adversarial"]["epsilon"]
            word_embeddings.data += epsilon * word_embeddings.grad / word_embeddings.grad.norm()
            accumulate_gradients(ids, tags)
            word_embeddings.data = original_embeddings
            torch.nn.utils.clip_grad_norm_(model.parameters(), settings["clip_norm"], foreach=True)
            optimizer.step()
            scheduler.step()
            optimizer.zero_grad()
        model.eval()
        with torch.no_grad():
            dev_batches = map(pad_rows, workload["dev"])
            dev_tags_by_epoch.append(
                [tags for ids in dev_batches for tags in model.crf.decode(compute_emissions(ids), ids > 0)]
            )
        epoch_end_times.append(time.time())
    print(json.dumps({"tags": dev_tags_by_epoch, "end_times": epoch_end_times}))


if __name__ == "__main__":
    main()
