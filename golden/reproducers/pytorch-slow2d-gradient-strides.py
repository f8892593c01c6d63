"""The stride of an axis of size 1 makes a valid weight gradient throw."""

import torch
import torch.nn.functional as F

x = torch.ones(4).as_strided((1, 2, 1, 2), (4, 1, 4, 2))
w = torch.ones(4).as_strided((1, 2, 1, 2), (4, 1, 2, 2)).requires_grad_()
y = F.conv2d(x, w)
try:
    y.sum().backward()
except RuntimeError as error:
    raise AssertionError("a valid input is refused") from error
