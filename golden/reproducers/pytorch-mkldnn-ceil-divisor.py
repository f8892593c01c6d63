"""An average of ones is 0.444 for an mkldnn tensor."""

import torch
import torch.nn.functional as F

x = torch.ones(1, 1, 4, 4)
y = F.avg_pool2d(x.to_mkldnn(), 3, 2, ceil_mode=True).to_dense()
torch.testing.assert_close(y, F.avg_pool2d(x, 3, 2, ceil_mode=True))
