"""A convolution with a bias crashes where a whole window is padding."""

import torch
import torch.nn.functional as F

torch.set_num_threads(1)
x = torch.ones(2, 1, 2, 1).to(memory_format=torch.channels_last)
y = F.conv2d(x, torch.ones(1, 1, 1, 1), torch.ones(1), (1, 2), (0, 1), (1, 2))
torch.testing.assert_close(y, torch.ones(2, 1, 2, 2))
