#include "parallel/carrier.h"

#include <algorithm>
#include <numeric>

#include "core/backend.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "core/signature.h"
#include "core/strides.h"
#include "parallel/lane.h"
#include "parallel/meetings.h"

namespace ascus {
namespace {

std::unique_ptr<DeviceLink>& device_link() {
  static auto* const link = new std::unique_ptr<DeviceLink>();
  return *link;
}

std::uint64_t channel_of(const Occasion& occasion) {
  Signature key;
  key.add(static_cast<std::int64_t>(occasion.is_collective() ? occasion.kind : Occasion::Kind::Message));
  key.add(occasion.tag);
  for (const std::int32_t rank : occasion.group) key.add(rank);
  return Signature::Hash()(key) >> 1;
}

std::vector<Parcel> labels_alone(std::vector<Parcel> parcels) {
  for (Parcel& parcel : parcels) parcel.bytes = 0;
  return parcels;
}

/// Each rank's bytes, in rank order. All must give as many.
std::vector<std::string> swapped(const Group& group, std::string own) {
  std::vector<std::string> all(group.size(), own);
  std::vector<Parcel> outgoing;
  std::vector<Parcel> incoming;
  for (const std::int32_t peer : group) {
    if (peer == own_rank()) continue;
    outgoing.push_back({peer, reinterpret_cast<std::byte*>(own.data()), std::ssize(own), "init"});
    incoming.push_back({peer, reinterpret_cast<std::byte*>(all[peer].data()), std::ssize(own), "init"});
  }
  let_others_run(
      [&] { transport()->exchange(channel_of({.group = group}), outgoing, incoming, Patience::Limited); });
  return all;
}

}  // namespace

std::int32_t own_rank() {
  const std::shared_ptr<Transport> job = transport();
  return job ? job->rank() : 0;
}

std::int64_t position_in(const Group& group, std::string_view op) {
  const auto found = std::ranges::find(group, own_rank());
  if (found == group.end())
    throw ValueError("{}: rank {} is not in the group {}", op, own_rank(), Ints(group.begin(), group.end()));
  return found - group.begin();
}

Carrier::Carrier(Occasion occasion) : occasion_(std::move(occasion)) {
  if (occasion_.is_collective() && device_link()) device_ = active_device();
  // A link serves one thread at a time.
  if (occasion_.kind == Occasion::Kind::Collective || device_ != nullptr) Lane::of_calls().drain();
}

Tensor Carrier::room_for(Type type) const {
  Strides strides = contiguous_strides(type.shape);
  return Tensor::empty(std::move(type), std::move(strides), device_);
}

Tensor Carrier::packed(const Tensor& x) const {
  if (x.dtype() == DType::String) throw TypeError("{}: cannot send strings", occasion_.task);
  if (device_ == nullptr && x.storage()->sole_holder() != nullptr) return copy_to_host(x);
  return x.is_contiguous() ? x : row_major_copy(x);
}

Parcel Carrier::parcel_of(std::int32_t peer, const Tensor& x) {
  held_.push_back(x);
  const std::string type = to_string(x.type());
  return {peer, x.address_on(device_), byte_count(x.type()),
          occasion_.task.ends_with(type) ? occasion_.task : text("{} ({})", occasion_.task, type)};
}

void Carrier::send(std::int32_t peer, const Tensor& x) {
  const bool goes_on = !occasion_.is_collective();
  outgoing_.push_back(parcel_of(peer, goes_on ? copy_to_host(x) : packed(x)));
  if (goes_on) outgoing_.back().keeper = held_.back().storage();
}

void Carrier::receive(std::int32_t peer, const Tensor& room) { incoming_.push_back(parcel_of(peer, room)); }

/// An empty parcel for each rank that has no other, so that all would notice a mismatch.
void Carrier::greet_the_rest(std::vector<Parcel>& parcels) const {
  std::vector<std::int32_t> served{own_rank()};
  for (const Parcel& parcel : parcels) served.push_back(parcel.peer);
  std::ranges::sort(served);
  for (const std::int32_t peer : occasion_.group) {
    if (!std::ranges::binary_search(served, peer)) parcels.push_back({.peer = peer, .label = occasion_.task});
  }
}

void Carrier::go() {
  if (occasion_.is_collective()) {
    greet_the_rest(outgoing_);
    greet_the_rest(incoming_);
  }
  const std::vector<Parcel> outgoing = std::exchange(outgoing_, {});
  const std::vector<Parcel> incoming = std::exchange(incoming_, {});
  const std::shared_ptr<Transport> job = transport();
  for (const std::vector<Parcel>* parcels : {&outgoing, &incoming}) {
    for (const Parcel& parcel : *parcels) {
      if (job && parcel.peer < job->size()) continue;
      throw RuntimeError(
          "{}: needs rank {}, but the job has {} process(es). Start more with msrun, and call init().",
          occasion_.task, parcel.peer, job ? job->size() : 1);
    }
  }
  if (outgoing.empty() && incoming.empty()) return;
  note_meeting(occasion_, outgoing, incoming);
  const Patience patience = occasion_.kind == Occasion::Kind::Request ? Patience::Endless : Patience::Limited;
  let_others_run([&] {
    if (device_ == nullptr) {
      job->exchange(channel_of(occasion_), outgoing, incoming, patience);
      return;
    }
    // The devices would hang where the ranks disagree, or one is gone, so the hosts meet first.
    job->exchange(channel_of(occasion_), labels_alone(outgoing), labels_alone(incoming), patience);
    device_link()->exchange(outgoing, incoming);
  });
  held_.clear();
}

bool link_devices(std::int32_t size, bool is_willing) {
  device_link().reset();
  if (size < 2) return false;
  Group all(size);
  std::iota(all.begin(), all.end(), 0);
  Device* const device = active_device();
  const std::vector<std::string> votes =
      swapped(all, is_willing && device != nullptr && device->links() ? "y" : "n");
  if (device == nullptr || std::ranges::count(votes, "y") < size) return false;
  device_link() =
      device->link(own_rank(), size, [&](std::string bytes) { return swapped(all, std::move(bytes))[0]; });
  return true;
}

}  // namespace ascus
