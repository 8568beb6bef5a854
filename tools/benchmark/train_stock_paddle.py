"""Measure training as in PaddleNLP's examples: default settings (one thread) and padded random batches."""

import sys

import paddle
from paddle import nn
from paddlenlp.layers import LinearChainCrf, LinearChainCrfLoss
from paddlenlp.transformers import BertConfig, BertModel
from timing import TAG_COUNT, Rows, benchmark_training, encode_batch, read_workload


def main() -> None:
    paddle.set_device("cpu")
    encoder = BertModel(
        BertConfig(vocab_size=21128, type_vocab_size=2)
    )  # speed is independent of the weights
    lstm = nn.LSTM(768, 768, direction="bidirect")
    classifier, crf = nn.Linear(768, TAG_COUNT + 2), LinearChainCrf(TAG_COUNT)
    loss_function = LinearChainCrfLoss(crf)
    parameters = nn.LayerList([encoder, lstm, classifier, crf]).parameters()
    optimizer = paddle.optimizer.AdamW(3e-5, parameters=parameters, grad_clip=nn.ClipGradByGlobalNorm(1.0))

    def run_step(rows: Rows) -> None:
        ids, tags, lengths = map(paddle.to_tensor, encode_batch(rows))
        forward, backward = lstm(encoder(ids)[0], sequence_length=lengths)[0].chunk(2, axis=-1)
        emissions = classifier(nn.functional.dropout(forward + backward, 0.5))
        loss_function(emissions, lengths, tags).mean().backward()
        optimizer.step()
        optimizer.clear_grad()

    workload = read_workload()
    benchmark_training(run_step, [workload["warmup"][0][:2]], workload["random"][: int(sys.argv[2])])


if __name__ == "__main__":
    main()
