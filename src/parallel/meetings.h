#pragma once

#include <vector>

#include "parallel/carrier.h"

// A log of this rank's calls on the others, from which their orders can be compared.

namespace ascus {

struct Meeting {
  Occasion occasion;
  /// Of messages only.
  Group destinations;
  Group sources;
};

/// Starts or ends the log, and returns what it held.
std::vector<Meeting> log_meetings(bool on);

void note_meeting(const Occasion& occasion, std::span<const Parcel> outgoing,
                  std::span<const Parcel> incoming);

}  // namespace ascus
