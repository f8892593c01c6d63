"""The stride of an axis of size 1 changes a grouped convolution's weight gradient."""

import torch
import torch.nn.functional as F


def weight_gradient(x: torch.Tensor) -> torch.Tensor:
    w = torch.ones(2, 2, 1, 1).double().to(memory_format=torch.channels_last).requires_grad_()
    return torch.autograd.grad(F.conv2d(x, w, groups=2).sum(), w)[0]


x = torch.arange(8, dtype=torch.double).as_strided((1, 4, 2, 1), (8, 1, 4, 1))
torch.testing.assert_close(weight_gradient(x), weight_gradient(x.contiguous()))
