// RapidCheck generators of cases, valid by construction.
#pragma once

#include <cstdint>
#include <iosfwd>

#include "properties/domain.h"

namespace rc {
template <typename T>
class Gen;
}  // namespace rc

namespace convcheck {

// Shrinks through SimplerCases. Throws InputError if no operator of the domain has one of its
// directions and dtypes.
rc::Gen<Sample> Samples(const Domain& domain);

// The sample at an index of a seed's sequence, without RapidCheck's headers.
Sample Draw(const Domain& domain, uint64_t seed, uint64_t index);

std::ostream& operator<<(std::ostream& stream, const Sample& sample);

}  // namespace convcheck
