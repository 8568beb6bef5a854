"""Measure tagging in PyTorch with length-sorted batches. It decodes the best path and computes no scores."""

from itertools import batched

import torch
from pytorch_model import BertLstmCrf, parse_bfloat16_argument
from timing import benchmark_tagging, encode_batch

BATCH_SIZE = 16


def main() -> None:
    dtype = torch.bfloat16 if parse_bfloat16_argument() else torch.float32
    model = BertLstmCrf().eval().to(dtype)
    model.crf.float()

    @torch.inference_mode()
    def predict_tags(texts: list[str]) -> list[list[int]]:
        rows = [{"text": text, "spans": []} for text in sorted(texts, key=len)]
        paths = []
        for batch in batched(rows, BATCH_SIZE):
            ids = torch.tensor(encode_batch(list(batch))[0])
            paths += model.crf.decode(model(ids), ids > 0)
        return paths

    benchmark_tagging(predict_tags)


if __name__ == "__main__":
    main()
