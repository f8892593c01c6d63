// Where every reader sends what it finds: drops duplicates, and tallies warnings and skipped lines.
#pragma once

#include <deque>
#include <unordered_set>

#include "core/error.h"
#include "tools/formats/read.h"

namespace convcheck::formats {

// A well-formed problem that no case can express. The message is the reason for skipping it.
struct NotModelled : InputError {
  using InputError::InputError;
};

using Warnings = std::vector<std::string>;

// What one line or record says.
struct Reading {
  std::vector<Case> cases;
  Warnings warnings;
};

// Remembers texts in 8 bytes each, so that a log of millions of distinct cases stays small.
class FingerprintSet {
 public:
  // Returns whether the text is new.
  bool Insert(std::string_view text);

 private:
  std::unordered_set<uint64_t> recent_;
  std::deque<uint64_t> sorted_;
};

class Collector {
 public:
  explicit Collector(const CaseCallback& callback) : callback_(callback) {}

  // Takes a valid case.
  void Add(const Case& problem, const Origin& origin);
  void AddDuplicate() { ++summary_.duplicates; }

  // Adds what `parse` returns. If that throws InputError or is invalid, skips it as a malformed
  // `what`. Returns whether it was read without a remark.
  bool Take(std::string_view what, const Origin& origin, const std::function<Reading()>& parse);

  void Warn(std::string_view message, const Origin& origin);
  void Skip(std::string_view reason, const Origin& origin, std::string_view detail = {});

  const ReadSummary& Summary() const { return summary_; }

 private:
  const CaseCallback& callback_;
  FingerprintSet seen_;
  ReadSummary summary_;
};

}  // namespace convcheck::formats
