"""With windows of one element, each index must be its own position."""

import torch
import torch.nn.functional as F

x = torch.full((1, 3, 2, 1, 2), -torch.inf)
_, expected = F.max_pool3d_with_indices(x, [1, 1, 1])
_, index = F.max_pool3d_with_indices(x.to(memory_format=torch.channels_last_3d), [1, 1, 1])
torch.testing.assert_close(index, expected)
