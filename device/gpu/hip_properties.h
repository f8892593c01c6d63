// The fields that are read of hipDeviceProp_t, in the layout that HIP 6.0 froze as R0600. Only this
// structure names the architecture.
#pragma once

#include <cstddef>

namespace convcheck::gpu {

struct HipProperties {
  char name[256];
  char unused_1[40];
  size_t shared_bytes_per_block;
  char unused_2[4];
  int warp_size;
  char unused_3[76];
  int multiprocessors;
  char unused_4[216];
  int memory_kilohertz;
  int memory_bus_bits;
  char unused_5[544];
  char architecture[256];
  char unused_6[56];
};

static_assert(offsetof(HipProperties, architecture) == 1160 && sizeof(HipProperties) == 1472);

}  // namespace convcheck::gpu
