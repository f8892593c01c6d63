// Vendor bugs that are already known, one JSON file each. docs/known-bugs.md has the format.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "golden/condition.h"

namespace convcheck {

// A case with the backend, ISA and thread count on which it shows the bug.
struct BugExample {
  Case problem;
  BackendSpec backend;
};

struct KnownBug {
  std::string id;
  std::string title;
  std::string library;                // as in BackendInfo
  std::vector<std::string> affected;  // versions, each whole or its first parts: "3.12" is 3.12.*
  std::vector<std::string> impls;     // names, in which * stands for any text
  std::vector<Condition> when;        // all must hold
  std::vector<BugExample> examples;
};

using KnownBugs = std::vector<KnownBug>;

// Throws InputError, naming `file` and the field.
KnownBug ParseKnownBug(std::string_view text, std::string_view file);

// The entries of golden/bugs/, which are compiled in.
const KnownBugs& BuiltInBugs();

bool IsAffected(const KnownBug& bug, const BackendInfo& backend);

// Whether the bug would account for this result, were it a finding.
bool Covers(const KnownBug& bug, const Situation& situation);

// The first bug that accounts for a finding; null for a new finding, and for any other result.
const KnownBug* FindKnownBug(std::span<const KnownBug> bugs, const Situation& situation);

}  // namespace convcheck
