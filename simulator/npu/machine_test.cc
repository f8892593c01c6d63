#include "simulator/npu/machine.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace convcheck::npu {
namespace {

using enum Buffer;
using Instructions = std::vector<Instruction>;
using testing::AllOf;
using testing::HasSubstr;

constexpr Address kInput{kGm, 0};
constexpr Address kZeros{kGm, 4096};

std::vector<GmTensor> Tensors() {
  return {{Role::kX, kInput.offset, 4096, GmTensor::Start::kInput},
          {Role::kY, kZeros.offset, 4096, GmTensor::Start::kZeros}};
}

// The fault's message, which must be the same in a dry run; empty if there is none.
std::string FaultOf(const std::vector<Instructions>& cores, const char* chip_name = "910b2") {
  const Chip chip = LoadChip(chip_name);
  std::array<std::string, 2> messages;
  for (const bool dry_run : {false, true}) {
    Machine machine(chip, Tensors(), {.dry_run = dry_run});
    try {
      for (int64_t core = 0; core < std::ssize(cores); ++core) {
        machine.StartCore(core);
        for (const Instruction& instruction : cores[core]) machine.Execute(instruction);
      }
    } catch (const MachineFault& fault) {
      messages[dry_run ? 1 : 0] = fault.what();
    }
  }
  EXPECT_EQ(messages[0], messages[1]);
  return messages[0];
}

Instructions StoreFromUb(std::optional<DType> atomic_add) {
  return {Allocate{{kUb}, 64, "a"}, SetBytes{{kUb}, 64},
          Copy{.from = {kUb}, .to = kZeros, .burst_bytes = 64, .atomic_add = atomic_add}};
}

TEST(Machine, CatchesCapacity) {
  EXPECT_EQ(FaultOf({{Allocate{{kL1}, 524288, "a"}}}), "");
  EXPECT_EQ(FaultOf({{Allocate{{kL1, 32}, 524288, "a"}}}),
            "capacity: L1 bytes 32 to 524320 do not fit its capacity of 524288; core 0, "
            "instruction 0: allocate L1+32 bytes=524288 as a");
}

TEST(Machine, CatchesAccessesOutsideAnAllocationOrTensor) {
  const Allocate slab{{kL1}, 64, "slab"};
  EXPECT_THAT(FaultOf({{slab, Copy{kInput, {kL1}, 96}}}),
              HasSubstr("out_of_bounds: L1 bytes 0 to 96 overrun slab, which ends at 64"));
  EXPECT_THAT(FaultOf({{slab, Copy{kInput + 4064, {kL1}, 64}}}),
              HasSubstr("GM bytes 4064 to 4128 do not lie within one tensor"));
  EXPECT_THAT(FaultOf({{slab, SetBytes{{kL1}, 64}, Copy{{kL1}, kInput, 64}}}),
              HasSubstr("input_written: GM bytes 0 to 64 belong to the input x"));
}

TEST(Machine, CatchesAlignment) {
  EXPECT_THAT(FaultOf({{Allocate{{kL0A}, 1024, "a"}, Copy{kInput, {kL0A, 32}, 512}}}),
              AllOf(HasSubstr("alignment: L0A bytes 32 to 544"), HasSubstr("instruction 1: copy")));
}

TEST(Machine, KnowsEachChipsPaths) {
  const Instructions program = {Allocate{{kL1}, 32, "a"}, Allocate{{kUb}, 32, "b"},
                                SetBytes{{kL1}, 32}, Copy{{kL1}, {kUb}, 32}};
  EXPECT_EQ(FaultOf({program}, "910a"), "");
  EXPECT_THAT(FaultOf({program}),
              HasSubstr("illegal_path: chip 910b2 cannot move 32 bytes from L1 to UB"));
}

TEST(Machine, CatchesRanges) {
  EXPECT_THAT(FaultOf({{Load3d{.image = {kL1}, .to = {kL0A}, .rows = {.stride = 64}}}}),
              HasSubstr("range: load3d stride along H is 64, outside 1 to 63"));
  const Load3d tall{.image = {kL1}, .to = {kL0A}, .rows = {.size = 256, .kernel = 256}};
  EXPECT_THAT(FaultOf({{tall}}, "310p"), HasSubstr("kernel height is 256, outside 1 to 255"));
  EXPECT_THAT(FaultOf({{Copy{kInput, {kL1}, 32, 4096, 32, 32}}}), HasSubstr("burst count is 4096"));
}

TEST(Machine, CatchesReadsOfBytesNeverWritten) {
  const Allocate a{{kUb}, 96, "a"};
  const Copy store{{kUb}, kZeros, 96};
  EXPECT_THAT(FaultOf({{a, SetBytes{{kUb}, 32}, SetBytes{{kUb, 64}, 32}, store}}),
              HasSubstr("unwritten_read: UB bytes 32 to 64 were never written"));
  EXPECT_THAT(FaultOf({{a, SetBytes{{kUb}, 96}, Release{{kUb}}, a, store}}),
              HasSubstr("UB bytes 0 to 96"));
  EXPECT_THAT(FaultOf({{a, SetBytes{{kUb}, 96}}, {a, store}}), HasSubstr("never written; core 1"));
}

TEST(Machine, CatchesOverlappingLiveAllocations) {
  const Allocate a{{kL1}, 64, "a"};
  const Allocate b{{kL1, 32}, 64, "b"};
  EXPECT_THAT(FaultOf({{a, b}}), HasSubstr("overlap: L1 bytes 32 to 64 are still allocated as a"));
  EXPECT_EQ(FaultOf({{a, Release{{kL1}}, b}}), "");
}

TEST(Machine, CatchesTwoWritersUnlessBothAreAtomic) {
  const Instructions plain = StoreFromUb(std::nullopt);
  const Instructions atomic = StoreFromUb(DType::kF32);
  EXPECT_EQ(FaultOf({atomic, atomic, atomic}), "");
  EXPECT_THAT(FaultOf({plain, plain}),
              HasSubstr("race: GM bytes 4096 to 4128 (in y) are also written by core 0"));
  EXPECT_THAT(FaultOf({plain, atomic}), HasSubstr("race"));
  EXPECT_THAT(FaultOf({atomic, atomic, plain}), HasSubstr("several cores"));
  EXPECT_THAT(FaultOf({plain, {Allocate{{kL1}, 32, "a"}, Copy{kZeros, {kL1}, 32}}}),
              HasSubstr("with no barrier since"));
}

TEST(Machine, CatchesAnOutputLeftUnwritten) {
  const Chip chip = LoadChip("910b2");
  Machine machine(chip, {{Role::kY, 0, 64, GmTensor::Start::kUnwritten}});
  EXPECT_THROW(machine.Finish(), MachineFault);
}

// x holds a fractal of ones, then a fractal of twos.
TEST(Machine, MultipliesWhatIsReallyInL0) {
  const Chip chip = LoadChip("910b2");
  for (const auto& [a_offset, sum] : {std::pair{0, 16}, {512, 32}}) {
    Machine machine(chip, Tensors());
    for (int64_t i = 0; i < 512; ++i)
      StoreElement(DType::kF16, i < 256 ? 1 : 2, machine.Data(Role::kX) + 2 * i);
    for (const Instruction& instruction : Instructions{
             Allocate{{kL0A}, 1024, "a"}, Allocate{{kL0B}, 512, "b"}, Allocate{{kL0C}, 1024, "c"},
             Copy{kInput, {kL0A}, 1024}, Copy{kInput, {kL0B}, 512},
             Mmad{.a = {kL0A, a_offset}, .b = {kL0B}, .c = {kL0C}, .m = 16, .k = 16, .n = 16},
             Fixpipe{.from = {kL0C}, .to = kZeros, .m = 16, .rows = 16}}) {
      machine.Execute(instruction);
    }
    EXPECT_EQ(LoadElement(DType::kF32, machine.Data(Role::kY) + 1020), sum);
    EXPECT_EQ(machine.Finish().moved[kL0C][kGm], 1024);
  }
}

}  // namespace
}  // namespace convcheck::npu
