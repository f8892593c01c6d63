"""The stride of an axis of size 1 makes a valid weight gradient throw."""

import torch
import torch.nn.functional as F

torch._C._set_mkldnn_enabled(False)
x = torch.ones(1, 1, 1, 23)
w = torch.ones(96).as_strided((1, 16, 6, 1), (96, 1, 16, 1)).requires_grad_()
y = F.conv_transpose2d(x.as_strided(x.shape, (23, 1, 23, 1)), w, stride=3)
try:
    y.backward(torch.ones_like(y, memory_format=torch.channels_last))
except RuntimeError as error:
    raise AssertionError("a valid input is refused") from error
