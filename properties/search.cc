#include "properties/search.h"

#include <algorithm>

#include "properties/generator.h"

namespace convcheck {

std::optional<Block> BlockOf(const Search& search, uint64_t number) {
  const uint64_t first = (number * search.shards + search.shard) * Search::kBlockSize;
  const uint64_t end = std::min(first + Search::kBlockSize, search.cases.value_or(UINT64_MAX));
  if (first >= end) return std::nullopt;
  return Block{first, [search, end, position = first](std::span<const Observation>) mutable {
                 if (position == end) return std::optional<Sample>();
                 return std::optional(Draw(search.domain, search.seed, position++));
               }};
}

}  // namespace convcheck
