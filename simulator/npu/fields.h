// The strict reader behind chip and plan files: one flat JSON object with a `version`. Every error
// is an InputError that names the file and the key.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/names.h"

namespace convcheck::npu {

class Fields {
 public:
  // `source` names the text in errors.
  Fields(std::string_view text, std::string source, int64_t version);

  // Each of these takes a key out, and leaves `value` alone if the key is absent.
  void Take(const std::string& key, int64_t& value, int64_t least, int64_t most);
  void Take(const std::string& key, bool& value);
  void Take(const std::string& key, std::string& value);
  std::optional<std::vector<std::string>> TakeList(const std::string& key);

  template <NamedEnum Enum>
  void Take(const std::string& key, Enum& value) {
    std::string word(Name(value));
    Take(key, word);
    value = Word<Enum>(key, word);
  }

  template <NamedEnum Enum>
  Enum Word(const std::string& key, const std::string& word) const {
    const std::optional<Enum> value = FromName<Enum>(word);
    if (!value) Fail(key, "'" + word + "' is not one of " + AllNames<Enum>());
    return *value;
  }

  bool Has(const std::string& key) const { return values_.contains(key); }
  void Require(const std::string& key) const;
  void RequireAllTaken() const;
  [[noreturn]] void Fail(const std::string& key, const std::string& demand) const;

 private:
  using Value = std::variant<std::monostate, int64_t, bool, std::string, std::vector<std::string>>;

  template <typename T>
  std::optional<T> TakeAs(const std::string& key, const std::string& demand);

  std::string source_;
  std::map<std::string, Value> values_;
  std::string known_keys_;
};

// Throws InputError if the file cannot be read or holds more than 64 KiB.
std::string ReadSmallFile(const std::string& path);

}  // namespace convcheck::npu
