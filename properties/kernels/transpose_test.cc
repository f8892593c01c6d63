#include <gtest/gtest.h>

#include <numeric>

#include "core/checked.h"
#include "core/random.h"
#include "device/kernels/launches.h"
#include "device/kernels/simt_backend.h"

namespace convcheck::kernels {
namespace {

// x and y, as flat arrays of doubles.
class TwoArrays final : public Buffers {
 public:
  explicit TwoArrays(Values x) : values_{{Role::kY, Values(x.size())}, {Role::kX, std::move(x)}} {
    for (auto& [role, values] : values_) {
      views_[role] = {{DType::kF64, {std::ssize(values)}, {1}},
                      reinterpret_cast<std::byte*>(values.data())};
    }
  }

  const TensorView& Tensor(Role role) override { return views_.at(role); }
  std::span<std::byte> Allocate(std::string_view, int64_t, int64_t) override {
    throw std::logic_error("a transpose needs no workspace");
  }

 private:
  Tensors values_;
  std::map<Role, TensorView> views_;
};

Values Transposed(const Dims& shape, const Values& x, Layout target, unsigned most_blocks) {
  Launch launch = TransposeLaunch(shape, DType::kF64, target, Role::kX, Role::kY);
  launch.grid[0] = std::min(launch.grid[0], most_blocks);
  TwoArrays arrays(x);
  Simulate({.launches = {launch}}, {}, arrays);
  return Load(arrays.Tensor(Role::kY));
}

TEST(Transpose, ConvertsBothWaysAtAnyRank) {
  for (uint64_t trial = 0; trial < 60; ++trial) {
    const auto draw = [&](uint64_t i, int64_t most) {
      return Between(RandomBits(trial, i), 1, most);
    };
    Dims shape = {draw(0, 2), draw(1, 70)};
    const uint64_t rank = 1 + trial % 5;
    for (uint64_t axis = 0; axis < rank; ++axis)
      shape.push_back(draw(2 + axis, rank == 1 ? 70 : 4));
    Values first(CheckedProduct(shape));
    std::iota(first.begin(), first.end(), 1);
    const Values last = ToChannelsLast(shape, first);
    // With few blocks, each takes several tiles.
    const unsigned most_blocks = trial % 2 == 0 ? 2 : 1000;
    ASSERT_EQ(Transposed(shape, first, Layout::kChannelsLast, most_blocks), last) << trial;
    ASSERT_EQ(Transposed(shape, last, Layout::kChannelsFirst, most_blocks), first) << trial;
  }
}

}  // namespace
}  // namespace convcheck::kernels
