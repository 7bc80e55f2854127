#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ascus {

/// Ranks of the job, in the order of their numbers within the group.
using Group = std::vector<std::int32_t>;

/// Bytes on their way to or from another rank.
struct Parcel {
  std::int32_t peer = 0;
  std::byte* data = nullptr;
  std::int64_t bytes = 0;
  /// Says what they are, and what for. It is an error for the sender and the receiver to disagree.
  std::string label;
  /// If set, this keeps outgoing bytes alive, and nobody waits for them to be received.
  std::shared_ptr<const void> keeper;
};

/// How long to wait for a peer.
enum class Patience : std::uint8_t { Limited, Endless };

/// The connections between the processes of a job. After one error, every call throws that error.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::int32_t rank() const = 0;
  virtual std::int32_t size() const = 0;

  /// Sends and receives all the parcels at once. Between two ranks, those of a channel keep their order.
  virtual void exchange(std::uint64_t channel, std::span<const Parcel> outgoing,
                        std::span<const Parcel> incoming, Patience patience) = 0;
};

/// Null outside a job.
std::shared_ptr<Transport> transport();
void set_transport(std::shared_ptr<Transport> chosen);

}  // namespace ascus
