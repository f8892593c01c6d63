// Times a GPU backend's implementations on tensors that stay on the device.
#pragma once

#include <string>
#include <vector>

#include "core/backend.h"
#include "device/gpu/device.h"

namespace convcheck {

struct Timing {
  std::string impl;
  double seconds = 0;   // the median of several batches of calls, after a warm-up
  std::string failure;  // why there is no time
};

// In the backend's order, its own choice first. Results are not checked. Throws Unsupported.
std::vector<Timing> TimeImplementations(Backend& backend, const Case& problem);

// What the operator must read and write at the least.
int64_t BytesMoved(const Case& problem);

// Bytes read plus bytes written, each second, by a copy of `bytes` on the device.
double CopyBandwidth(const gpu::Device& device, int64_t bytes);

}  // namespace convcheck
