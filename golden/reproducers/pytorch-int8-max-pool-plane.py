"""Channels-last int8 max pooling throws where channels-first works."""

import torch
import torch.nn.functional as F

x = torch.ones(1, 2, 8, 16, dtype=torch.int8)
expected = F.max_pool2d(x, 2)
try:
    torch.testing.assert_close(F.max_pool2d(x.to(memory_format=torch.channels_last), 2), expected)
except RuntimeError as error:
    raise AssertionError("a valid input is refused") from error
