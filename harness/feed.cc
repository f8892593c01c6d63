#include "harness/feed.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "harness/rows.h"

namespace convcheck {
namespace {

constexpr std::byte kGapFiller{0xff};

// Even weights are twice the size of the other operands.
constexpr int32_t kLargestValue = 2 * kLargestExactOperand;

template <typename Word>
void WriteExact(const ExactSource& source, const TensorView& tensor) {
  std::array<Word, 2 * kLargestValue + 1> encodings{};
  for (int32_t value = -kLargestValue; value <= kLargestValue; ++value) {
    StoreElement(tensor.spec.dtype, value,
                 reinterpret_cast<std::byte*>(&encodings[value + kLargestValue]));
  }
  constexpr int64_t kChunk = 2048;
  std::array<int32_t, kChunk> values;
  ForEachRow(tensor.spec, [&](const Row& row) {
    const Word* encoding = &encodings[kLargestValue];
    const int64_t step = row.step;
    for (int64_t done = 0; done < row.length; done += kChunk) {
      const auto chunk = std::span(values).first(std::min(kChunk, row.length - done));
      GenerateExact(source, row.position + done * row.position_step, row.position_step, chunk);
      Word* words = reinterpret_cast<Word*>(tensor.data) + row.offset + done * step;
      for (int64_t i = 0; i < std::ssize(chunk); ++i) words[i * step] = encoding[chunk[i]];
    }
  });
}

}  // namespace

Feed FeedOf(const Case& problem, const Tensors& inputs) {
  std::map<Role, std::vector<std::byte>> images;
  for (const Role role : InputRoles(problem)) {
    const TensorSpec spec = SpecOf(problem, role);
    std::vector<std::byte>& image = images[role];
    image.assign(SpanInBytes(spec), kGapFiller);
    Store(inputs.at(role), {spec, image.data()});
  }
  return [images = std::move(images)](Role role, const TensorView& tensor) {
    std::ranges::copy(images.at(role), tensor.data);
  };
}

Feed ExactFeed(const Case& problem, const FillLimits& limits) {
  std::map<Role, ExactSource> sources;
  for (const Role role : InputRoles(problem)) sources[role] = ExactSourceOf(problem, role, limits);
  return [sources = std::move(sources)](Role role, const TensorView& tensor) {
    if (HasGaps(tensor.spec)) std::fill_n(tensor.data, SpanInBytes(tensor.spec), kGapFiller);
    WithWordOf(tensor.spec.dtype,
               [&]<typename Word>(Word) { WriteExact<Word>(sources.at(role), tensor); });
  };
}

}  // namespace convcheck
