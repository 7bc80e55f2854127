#include "parallel/meetings.h"

#include <atomic>
#include <mutex>

namespace ascus {
namespace {

std::atomic<bool> is_logging = false;
std::mutex mutex;
std::vector<Meeting> meetings;

}  // namespace

std::vector<Meeting> log_meetings(bool on) {
  const std::scoped_lock lock(mutex);
  is_logging = on;
  return std::exchange(meetings, {});
}

void note_meeting(const Occasion& occasion, std::span<const Parcel> outgoing,
                  std::span<const Parcel> incoming) {
  if (!is_logging) return;
  Meeting meeting{occasion};
  if (!occasion.is_collective()) {
    for (const Parcel& parcel : outgoing) meeting.destinations.push_back(parcel.peer);
    for (const Parcel& parcel : incoming) meeting.sources.push_back(parcel.peer);
  }
  const std::scoped_lock lock(mutex);
  meetings.push_back(std::move(meeting));
}

}  // namespace ascus
