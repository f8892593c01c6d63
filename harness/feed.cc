#include "harness/feed.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "harness/rows.h"
#include "harness/vectorised.h"

namespace convcheck {
namespace {

constexpr std::byte kGapFiller{0xff};

// Even weights are twice the size of the other operands.
constexpr int32_t kLargestValue = 2 * kLargestExactOperand;

CONVCHECK_VECTORISED void ToF32(const int8_t* values, int64_t count, float* __restrict floats) {
  for (int64_t i = 0; i < count; ++i) floats[i] = values[i];
}

template <typename Word>
void WriteExact(const ExactTensor& source, const TensorView& tensor) {
  const bool is_f32 = tensor.spec.dtype == DType::kF32;
  std::array<Word, 2 * kLargestValue + 1> encodings{};
  for (int32_t value = -kLargestValue; value <= kLargestValue; ++value) {
    StoreElement(tensor.spec.dtype, value,
                 reinterpret_cast<std::byte*>(&encodings[value + kLargestValue]));
  }
  constexpr int64_t kChunk = 8192;
  std::vector<int8_t> scratch;
  ForEachRow(tensor.spec, [&](const Row& row) {
    const Word* encoding = &encodings[kLargestValue];
    const int64_t step = row.step;
    for (int64_t done = 0; done < row.length; done += kChunk) {
      const int64_t count = std::min(kChunk, row.length - done);
      const int8_t* values =
          source.Read(row.position + done * row.position_step, row.position_step, count, scratch)
              .data();
      Word* words = reinterpret_cast<Word*>(tensor.data) + row.offset + done * step;
      if (is_f32 && step == 1) {
        ToF32(values, count, reinterpret_cast<float*>(words));
      } else {
        for (int64_t i = 0; i < count; ++i) words[i * step] = encoding[values[i]];
      }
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

Feed ExactFeed(const ExactData& data) {
  return [&data](Role role, const TensorView& tensor) {
    if (HasGaps(tensor.spec)) std::fill_n(tensor.data, SpanInBytes(tensor.spec), kGapFiller);
    WithWordOf(tensor.spec.dtype,
               [&]<typename Word>(Word) { WriteExact<Word>(data.at(role), tensor); });
  };
}

}  // namespace convcheck
