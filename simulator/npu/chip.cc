#include "simulator/npu/chip.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "core/embedded_file.h"
#include "core/error.h"
#include "simulator/npu/fields.h"

namespace convcheck {
std::span<const EmbeddedFile> NpuChipFiles();
}  // namespace convcheck

namespace convcheck::npu {
namespace {

constexpr int64_t kChipVersion = 1;

std::string NameOf(const EmbeddedFile& file) { return std::filesystem::path(file.name).stem(); }

std::optional<Chip> BuiltInChip(std::string_view name) {
  for (const EmbeddedFile& file : NpuChipFiles()) {
    if (NameOf(file) == absl::AsciiStrToLower(name)) return ParseChip(file.text, NameOf(file));
  }
  return std::nullopt;
}

std::string CapacityKey(Buffer buffer) { return absl::AsciiStrToLower(Name(buffer)) + "_bytes"; }

Chip TakeBase(Fields& fields) {
  if (!fields.Has("base")) {
    for (const char* key : {"cube_cores", "vector_cores", "paths", "cube_dtypes"}) {
      fields.Require(key);
    }
    for (const Buffer buffer : kLocalBuffers) fields.Require(CapacityKey(buffer));
  }
  std::string name;
  const bool has_base = fields.Has("base");
  fields.Take("base", name);
  if (!has_base) return {};
  const std::optional<Chip> base = BuiltInChip(name);
  if (!base) {
    fields.Fail("base",
                fmt::format("'{}' is not one of {}", name, fmt::join(BuiltInChipNames(), ", ")));
  }
  return *base;
}

void TakePaths(Fields& fields, Chip& chip) {
  const auto paths = fields.TakeList("paths");
  if (!paths) return;
  chip.paths = {};
  for (const std::string& path : *paths) {
    const std::vector<std::string> ends = absl::StrSplit(path, '>');
    if (ends.size() != 2) fields.Fail("paths", fmt::format("'{}' is not FROM>TO", path));
    chip.paths[fields.Word<Buffer>("paths", ends[0])][fields.Word<Buffer>("paths", ends[1])] = true;
  }
}

void TakeCubeTypes(Fields& fields, Chip& chip) {
  const auto names = fields.TakeList("cube_dtypes");
  if (!names) return;
  chip.cube_dtypes.clear();
  for (const std::string& name : *names) {
    if (name != "f16" && name != "bf16" && name != "f32" && name != "s8") {
      fields.Fail("cube_dtypes", fmt::format("'{}' is not one of f16, bf16, f32, s8", name));
    }
    chip.cube_dtypes.push_back(FromName<DType>(name).value());
  }
}

void RequirePathsOfKernels(const Fields& fields, const Chip& chip) {
  using enum Buffer;
  for (const auto& [from, to] :
       {std::pair{kGm, kL1}, {kL1, kL0A}, {kL1, kL0B}, {kGm, kUb}, {kUb, kGm}}) {
    if (chip.paths[from][to]) continue;
    fields.Fail("paths", fmt::format("the kernels need {}>{}", Name(from), Name(to)));
  }
  if (!chip.paths[kL0C][kUb] && !(chip.paths[kL0C][kGm] && HasBiasTable(chip))) {
    fields.Fail("paths", "the kernels need L0C>UB, or else L0C>GM, L1>BT and bt_bytes above 0");
  }
}

}  // namespace

bool CubeTakes(const Chip& chip, DType dtype) {
  return std::ranges::find(chip.cube_dtypes, dtype) != chip.cube_dtypes.end();
}

std::vector<std::string> BuiltInChipNames() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : NpuChipFiles()) names.push_back(NameOf(file));
  return names;
}

Chip LoadChip(std::string_view name_or_path) {
  if (std::optional<Chip> chip = BuiltInChip(name_or_path)) return *std::move(chip);
  const std::string path(name_or_path);
  if (std::error_code error; !std::filesystem::exists(path, error)) {
    throw InputError(fmt::format("chip '{}' is neither a file nor one of {}", path,
                                 fmt::join(BuiltInChipNames(), ", ")));
  }
  return ParseChip(ReadSmallFile(path), path);
}

Chip ParseChip(std::string_view text, const std::string& source) {
  Fields fields(text, source, kChipVersion);
  fields.Require("name");
  Chip chip = TakeBase(fields);
  fields.Take("name", chip.name);
  if (chip.name.empty() || chip.name.size() > 64 ||
      std::ranges::any_of(chip.name, absl::ascii_iscntrl)) {
    fields.Fail("name", "must be 1 to 64 bytes, with no control character");
  }
  fields.Take("family", chip.family);
  fields.Take("cube_cores", chip.cube_cores, 1, kMaxCores);
  fields.Take("vector_cores", chip.vector_cores, 1, kMaxCores);
  for (const Buffer buffer : kLocalBuffers) {
    const int64_t least = buffer == Buffer::kBiasTable ? 0 : 1;
    fields.Take(CapacityKey(buffer), chip.capacity[buffer], least, kMaxBufferBytes);
  }
  TakePaths(fields, chip);
  TakeCubeTypes(fields, chip);
  fields.Take("load3d_max_kernel", chip.load3d_max_kernel, 1, 65535);
  fields.Take("load3d_single_column", chip.load3d_single_column);
  fields.Take("l0a_column_major", chip.l0a_column_major);
  fields.Take("hf32_fraction_bits", chip.hf32.fraction_bits, 7, 22);
  fields.Take("hf32_ties", chip.hf32.ties);
  fields.RequireAllTaken();
  RequirePathsOfKernels(fields, chip);
  return chip;
}

}  // namespace convcheck::npu
