"""Measure training in PyTorch with length-sorted batches, all cores, fused attention and fused AdamW."""

import torch
from pytorch_model import BertLstmCrf, parse_bfloat16_argument
from timing import Rows, benchmark_training, encode_batch, read_workload


def main() -> None:
    is_bfloat16 = parse_bfloat16_argument()
    model = BertLstmCrf().train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-5, fused=True)

    def run_step(rows: Rows) -> None:
        ids, tags, _ = map(torch.tensor, encode_batch(rows))
        with torch.autocast("cpu", torch.bfloat16, enabled=is_bfloat16):
            emissions = model(ids)
        (-model.crf(emissions, tags, ids > 0, reduction="mean")).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()

    workload = read_workload()
    benchmark_training(run_step, workload["warmup"], workload["sorted"])


if __name__ == "__main__":
    main()
