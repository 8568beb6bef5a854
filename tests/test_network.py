"""The network's layers, and the CPU kernels against Paddle's stock operators."""

import os
import platform
import subprocess
import sys

import joblib
import numpy as np
import paddle
import pytest
from scipy.special import softmax

from paddle_ner import UserError
from paddle_ner.model.attention import PaperAttention, SelfAttention
from paddle_ner.model.device import resolve_device
from paddle_ner.model.kernels import CpuKernels, Kernels
from paddle_ner.model.kernels.onednn import has_bfloat16, is_available
from paddle_ner.model.startup import get_environment_overrides
from paddle_ner.process import parse_thread_count
from paddle_ner.text.tags import TagSet
from tests.helpers import assert_same_arrays, create_random_batch, create_small_network, pop_gradients

TAGS = TagSet(["x", "y"], "BIO")
ARCHITECTURES = [
    {"attention": "paper"},
    {"attention": "self"},
    {"attention": "none", "decoder": "softmax"},
    {"attention": "self", "lstm_size": 0},
]
needs_onednn = pytest.mark.skipif(not is_available(), reason="Paddle has no oneDNN")


def compute_loss_and_gradients(network, batch):
    loss = network.decoder.compute_loss(network(batch.ids, batch.lengths), batch.labels, batch.lengths)
    loss.sum().backward()
    # A key's bias cancels in the softmax, so its gradient is only rounding error.
    return {"loss": loss.numpy()} | {
        name: gradient for name, gradient in pop_gradients(network).items() if "k_proj.bias" not in name
    }


@needs_onednn
@pytest.mark.parametrize("settings", ARCHITECTURES)
@pytest.mark.parametrize("lengths", [[7, 1, 12, 5], [1]])
@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-4), (True, 0.08)])
def test_cpu_kernels_match_stock_loss_and_gradients(settings, lengths, bfloat16, tolerance):
    if bfloat16 and not has_bfloat16():
        pytest.skip("this processor has no bfloat16")
    batch = create_random_batch(lengths)
    expected = compute_loss_and_gradients(create_small_network(TAGS, kernels=Kernels(), **settings), batch)
    network = create_small_network(TAGS, kernels=CpuKernels(), **settings)
    network.kernels.reset(bfloat16=bfloat16)
    assert_same_arrays(compute_loss_and_gradients(network, batch), expected, tolerance)


@needs_onednn
def test_cpu_dropout_is_seeded_unbiased_and_resampled_on_each_call():
    x = paddle.ones([300, 301])
    x.stop_gradient = False
    kernels = CpuKernels()
    kernels.reset(seed=5)
    dropped = kernels.dropout(x, 0.1)
    dropped.sum().backward()
    assert np.mean(dropped.numpy() == 0) == pytest.approx(0.1, abs=0.005)
    assert dropped.numpy().mean() == pytest.approx(1, abs=0.005)
    assert np.array_equal(x.grad.numpy(), dropped.numpy())
    assert not np.array_equal(kernels.dropout(x, 0.1).numpy(), dropped.numpy())
    kernels.reset(seed=5)
    assert np.array_equal(kernels.dropout(x, 0.1).numpy(), dropped.numpy())


@pytest.mark.parametrize("settings", ARCHITECTURES)
def test_padding_does_not_change_emissions(settings):
    network, batch = create_small_network(TAGS, dropout=0.3, **settings), create_random_batch([5, 200])
    network.eval()
    unpadded = network(batch.ids[:1, :7], batch.lengths[:1]).numpy()
    np.testing.assert_allclose(network(batch.ids, batch.lengths).numpy()[:1, :5], unpadded, atol=1e-5)


def test_paper_attention_matches_its_equations():
    rng = np.random.default_rng(0)
    states, query = rng.normal(size=(1, 6, 8)).astype("float32"), rng.normal(size=8).astype("float32")
    layer = PaperAttention(8)
    layer.query.set_value(query)
    actual = layer(paddle.to_tensor(states), paddle.to_tensor([[1.0, 1, 1, 1, 0, 0]])).numpy()
    alpha = softmax(np.maximum(states[0, :4], 0) @ query)
    np.testing.assert_allclose(actual[0, :4], np.maximum(4 * alpha[:, None] * states[0, :4], 0), atol=1e-5)


def test_self_attention_matches_paddle_plus_residual():
    layer, states = SelfAttention(8, 2, Kernels()), paddle.randn([2, 5, 8])
    expected = states + layer.attention(states)
    np.testing.assert_allclose(layer(states, paddle.ones([2, 5])).numpy(), expected.numpy(), atol=1e-5)


def test_mkl_override_requires_amd_avx2_and_yields_to_user_setting():
    amd = "vendor_id : AuthenticAMD\nflags : sse avx avx2"
    assert get_environment_overrides(amd, {})["MKL_DEBUG_CPU_TYPE"] == "5"
    assert "MKL_DEBUG_CPU_TYPE" not in get_environment_overrides(amd, {"MKL_DEBUG_CPU_TYPE": "0"})
    assert "MKL_DEBUG_CPU_TYPE" not in get_environment_overrides(amd.removesuffix("avx2"), {})
    assert "MKL_DEBUG_CPU_TYPE" not in get_environment_overrides(
        amd.replace("AuthenticAMD", "GenuineIntel"), {}
    )
    assert parse_thread_count({"OMP_NUM_THREADS": "3"}) == 3


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the allocator setting is glibc's")
def test_initialization_after_paddle_import_sets_threads_and_allocator():
    script = """
import paddle, resource
from paddle_ner.model.startup import initialize_paddle
initialize_paddle()
from paddle_ner.process import get_thread_count
count_faults = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_minflt
for _ in range(3): paddle.zeros([10_000_000])
before = count_faults()
for _ in range(10): paddle.zeros([10_000_000])
print(get_thread_count(), count_faults() - before)
"""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "MALLOC_"))
    }
    threads, faults = map(
        int, subprocess.check_output([sys.executable, "-c", script], env=environment).split()
    )
    assert threads == joblib.cpu_count(only_physical_cores=True)
    assert faults < 30_000  # each tensor is 10,000 pages


@pytest.mark.parametrize(("name", "message"), [("gpu:99", "paddlepaddle-gpu"), ("cuda", "auto, cpu, gpu")])
def test_rejects_unavailable_device(name, message):
    with pytest.raises(UserError, match=message):
        resolve_device(name)
