"""The stride of an axis of size 1 changes a transposed convolution."""

import torch
import torch.nn.functional as F

x = torch.arange(16.0).reshape(2, 2, 2, 2).to(memory_format=torch.channels_last)
w = torch.arange(8.0).as_strided((2, 2, 2, 1), (4, 1, 2, 1))
expected = F.conv_transpose2d(x.double(), w.double(), groups=2).float()
torch.testing.assert_close(F.conv_transpose2d(x, w, groups=2), expected)
