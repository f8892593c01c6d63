// The spelling of enums. An enum opts in with a `Spellings` overload that lists its values in
// order.
//
//   Name(DType::kF16) == "f16";   FromName<DType>("f16") == DType::kF16;
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace convcheck {

template <typename... Words>
constexpr auto Spelled(Words... words) {
  return std::array<std::string_view, sizeof...(Words)>{words...};
}

template <typename Enum>
concept NamedEnum = requires(Enum value) { Spellings(value); };

template <NamedEnum Enum>
constexpr std::string_view Name(Enum value) {
  return Spellings(value)[static_cast<size_t>(value)];
}

template <NamedEnum Enum>
constexpr auto AllValues() {
  std::array<Enum, Spellings(Enum{}).size()> values{};
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}

template <NamedEnum Enum>
constexpr std::optional<Enum> FromName(std::string_view name) {
  for (const Enum value : AllValues<Enum>()) {
    if (Name(value) == name) return value;
  }
  return std::nullopt;
}

// "a, b, c", for error messages.
template <NamedEnum Enum>
std::string AllNames() {
  std::string names;
  for (const std::string_view name : Spellings(Enum{})) {
    names.append(names.empty() ? "" : ", ").append(name);
  }
  return names;
}

}  // namespace convcheck
