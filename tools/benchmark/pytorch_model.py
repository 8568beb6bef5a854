"""A conventional PyTorch implementation of BERT-BiLSTM-CRF."""

import sys

import torch
from timing import ENCODER, TAG_COUNT
from torch import Tensor, nn
from torchcrf import CRF
from transformers import BertModel, logging

HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class BertLstmCrf(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.encoder = BertModel.from_pretrained(ENCODER, add_pooling_layer=False)
        self.lstm = nn.LSTM(768, 768, bidirectional=True, batch_first=True)
        self.classifier = nn.Sequential(nn.Dropout(0.5), nn.Linear(768, TAG_COUNT))
        self.crf = CRF(TAG_COUNT, batch_first=True)

    def forward(self, ids: Tensor) -> Tensor:
        """Return the emissions [batch, length, TAG_COUNT] for `ids` [batch, length]."""
        # PyTorch's LSTM is faster on unpacked sequences, although padding then affects the hidden states.
        forward, backward = self.lstm(self.encoder(ids, ids > 0).last_hidden_state)[0].chunk(2, dim=-1)
        return self.classifier(forward + backward).float()


def parse_bfloat16_argument() -> bool:
    """Return whether bfloat16 is requested. If it is but is unsupported, exit with empty measurements."""
    if sys.argv[2] == "bfloat16" and not HAS_BFLOAT16:
        print("{}")
        sys.exit()
    return sys.argv[2] == "bfloat16"
