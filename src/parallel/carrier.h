#pragma once

#include <string>
#include <vector>

#include "core/tensor.h"
#include "core/transport.h"

namespace ascus {

/// What some ranks meet for.
struct Occasion {
  enum class Kind : std::uint8_t {
    Collective,  ///< Every rank of the group takes part, and checks that the others are in the same task.
    Gradients,   ///< The same, for the lane of gradients.
    Message,     ///< Only senders and receivers do. A sender goes on at once.
    Request,     ///< A message for which the receiver waits as long as it takes.
  };

  std::string task;
  Group group;
  Kind kind = Kind::Collective;
  /// Messages with different tags may overtake each other.
  std::int64_t tag = 0;

  bool is_collective() const { return kind == Kind::Collective || kind == Kind::Gradients; }
};

/// This process's rank in the job; 0 outside one.
std::int32_t own_rank();
/// Its place in a group. Throws ValueError if it has none.
std::int64_t position_in(const Group& group, std::string_view op);

/// Moves concrete tensors between ranks: between GPUs directly where they can, and otherwise through the
/// host.
class Carrier {
 public:
  explicit Carrier(Occasion occasion);

  /// New row-major memory, all or runs of which can be received into.
  Tensor room_for(Type type) const;
  /// `x` as it must be to be sent. Sending it to several ranks then takes no further copy.
  Tensor packed(const Tensor& x) const;

  void send(std::int32_t peer, const Tensor& x);
  void receive(std::int32_t peer, const Tensor& room);
  /// Carries out what has been asked for since the last call.
  void go();

 private:
  Parcel parcel_of(std::int32_t peer, const Tensor& x);
  void greet_the_rest(std::vector<Parcel>& parcels) const;

  Occasion occasion_;
  Device* device_ = nullptr;  ///< Null where parcels are in the host's memory.
  Tensors held_;
  std::vector<Parcel> outgoing_;
  std::vector<Parcel> incoming_;
};

/// Has the collectives of the job's first `size` ranks, which call this together, use their devices' own
/// link. Returns whether all of them can, and are willing. A size of 0 drops the link.
bool link_devices(std::int32_t size, bool is_willing);

}  // namespace ascus
