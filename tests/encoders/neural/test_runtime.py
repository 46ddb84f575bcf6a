import pytest
import torch
from torch.nn import functional

from sentsift.encoders.neural import runtime


def test_training_in_bfloat16_on_a_cpu_keeps_attention_exact(monkeypatch):
    monkeypatch.setattr(runtime, "has_bfloat16", lambda device: True)
    torch.manual_seed(0)
    states = torch.randn(2, 3, 5, 4, requires_grad=True)
    mask = torch.tensor([True, True, True, False, False]).expand(2, 1, 5, 5)
    weights = torch.softmax(states @ states[:, :, :3].mT / 2, dim=-1)

    with runtime.in_bfloat16("cpu"):
        attended = functional.scaled_dot_product_attention(states, states, states, attn_mask=mask)
        projected = functional.linear(attended, torch.eye(4))

    assert attended.detach().numpy() == pytest.approx((weights @ states[:, :, :3]).detach().numpy(), abs=1e-5)
    assert projected.dtype == torch.bfloat16
