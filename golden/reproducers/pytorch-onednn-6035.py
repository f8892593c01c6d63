"""The weight gradient of a narrow, strided 1x1 convolution damages the heap on AVX2."""

import torch
import torch.nn.functional as F

torch.set_num_threads(1)
for _ in range(20):
    x = torch.ones(32, 4, 32, 32).to(memory_format=torch.channels_last)
    w = torch.ones(8, 4, 1, 1, requires_grad=True)
    F.conv2d(x, w, stride=2).sum().backward()
    torch.testing.assert_close(w.grad, torch.full_like(w, 32 * 16 * 16))
