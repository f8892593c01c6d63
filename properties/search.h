// The cases of `fuzz`: a pure function of the seed, in blocks that jobs and shards take whole.
#pragma once

#include <optional>

#include "properties/campaign.h"

namespace convcheck {

struct Search {
  static constexpr uint64_t kBlockSize = 128;
  // Changes with the sequence of cases, so that no campaign is resumed or merged across two.
  static constexpr int kSequenceVersion = 1;

  Domain domain;
  uint64_t seed = 0;
  std::optional<uint64_t> cases;  // over all shards
  uint64_t shard = 0;             // takes the blocks shard, shard + shards, and so on
  uint64_t shards = 1;
};

// The shard's own block with that number.
std::optional<Block> BlockOf(const Search& search, uint64_t number);

inline Blocks BlocksOf(const Search& search) {
  return [search](uint64_t number) { return BlockOf(search, number); };
}

}  // namespace convcheck
