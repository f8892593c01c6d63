"""Max pooling returns index 6 in a plane of 4."""

import torch
import torch.nn.functional as F

x = torch.ones(1, 1, 2, 2)
_, index = F.max_pool2d_with_indices(x, [2, 2], stride=[1, 1], padding=[1, 1], dilation=[3, 3])
assert index.max() < 4, index
