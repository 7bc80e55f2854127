#include "parallel/network/job.h"

#include <gloo/common/error.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/store.h>
#include <gloo/transport/tcp/device.h>
#include <gloo/transport/unbound_buffer.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/error.h"
#include "core/interrupt.h"

namespace ascus::network {
namespace {

using Buffer = std::unique_ptr<gloo::transport::UnboundBuffer>;

constexpr std::chrono::milliseconds kTick{100};
/// A timeout of Gloo's would close every connection, so it never gets to see one.
constexpr std::chrono::hours kForEver{24 * 365};
constexpr Seconds kSuspiciousWait{3};
constexpr std::chrono::seconds kTimeToConnect{20};
constexpr int kAttemptsToConnect = 3;
constexpr std::int64_t kWorthFetching = 64 << 10;

/// It goes ahead of each parcel, because Gloo ends the process if more arrives than was expected.
struct Envelope {
  std::int64_t bytes = 0;
  std::array<char, 248> label{};
  /// If not 0, the receiver is to fetch the parcel from there, and then say so.
  std::uintptr_t address = 0;
  Mark mark;
  /// A small parcel travels inside.
  std::array<std::byte, 3840> contents;
};

/// Gloo swaps its addresses through this.
class Directory final : public gloo::rendezvous::Store {
 public:
  Directory(Attendance& attendance, int attempt)
      : attendance_(attendance), prefix_(text("mesh/{}/", attempt)) {}

  void set(const std::string& key, const std::vector<char>& data) override {
    attendance_.store.set(attendance_.key(prefix_ + key), {data.begin(), data.end()});
  }
  std::vector<char> get(const std::string& key) override {
    const std::optional<std::string> value = attendance_.await(prefix_ + key, kTimeToConnect);
    if (!value) throw RuntimeError("a rank did not give its address");
    return {value->begin(), value->end()};
  }
  using Store::wait;
  void wait(const std::vector<std::string>& keys) override {
    for (const std::string& key : keys) get(key);
  }

 private:
  Attendance& attendance_;
  std::string prefix_;
};

class Simulation final : public Transport {
 public:
  Simulation(std::int32_t rank, std::int32_t size) : rank_(rank), size_(size) {}
  std::int32_t rank() const override { return rank_; }
  std::int32_t size() const override { return size_; }
  void exchange(std::uint64_t /*channel*/, std::span<const Parcel> /*outgoing*/,
                std::span<const Parcel> incoming, Patience /*patience*/) override {
    for (const Parcel& parcel : incoming) std::fill_n(parcel.data, parcel.bytes, std::byte{});
  }

 private:
  std::int32_t rank_;
  std::int32_t size_;
};

}  // namespace

class Job::Transfer {
 public:
  enum class Role : std::uint8_t { Receive, Send, Offer };

  Transfer(gloo::Context& mesh, std::uint64_t channel, Parcel carried, Role role)
      : parcel(std::move(carried)), mesh_(mesh), slot_(4 * channel), sends_(role != Role::Receive) {
    envelope_buffer_ = mesh.createUnboundBuffer(&envelope_, sizeof envelope_);
    if (!sends_) {
      envelope_buffer_->recv(parcel.peer, slot_);
      return;
    }
    envelope_.bytes = parcel.bytes;
    parcel.label.copy(envelope_.label.data(), envelope_.label.size() - 1);
    const std::int64_t inside = is_small() ? parcel.bytes : 0;
    std::copy_n(parcel.data, inside, envelope_.contents.begin());
    if (role == Role::Offer) {
      envelope_.address = std::bit_cast<std::uintptr_t>(parcel.data);
      envelope_.mark = marker_.mark();
      (contents_buffer_ = mesh.createUnboundBuffer(&receipt_, 1))->recv(parcel.peer, slot_ + 2);
    }
    envelope_buffer_->send(parcel.peer, slot_, 0, offsetof(Envelope, contents) + inside);
    if (!is_small() && role == Role::Send)
      (contents_buffer_ = mesh.createUnboundBuffer(parcel.data, parcel.bytes))->send(parcel.peer, slot_ + 1);
  }

  /// Checks an envelope that has arrived, and takes or asks for the contents.
  void open() {
    envelope_.label.back() = '\0';
    if (envelope_.bytes != parcel.bytes ||
        parcel.label.substr(0, envelope_.label.size() - 1) != envelope_.label.data()) {
      throw RuntimeError("the ranks' calls do not match: rank {} is in {}, but rank {} is in {}", mesh_.rank,
                         parcel.label, parcel.peer, envelope_.label.data());
    }
    if (is_small()) {
      std::copy_n(envelope_.contents.begin(), parcel.bytes, parcel.data);
    } else if (envelope_.address != 0) {
      fetch();
    } else {
      (contents_buffer_ = mesh_.createUnboundBuffer(parcel.data, parcel.bytes))->recv(parcel.peer, slot_ + 1);
    }
  }

  /// False if `nudge` ended the wait.
  bool wait(Part part) {
    const Buffer& buffer = buffer_of(part);
    return !buffer || (is_sending(part) ? buffer->waitSend(kForEver) : buffer->waitRecv(kForEver));
  }

  void nudge() {
    for (const Part part : {Part::Envelope, Part::Contents}) {
      if (const Buffer& buffer = buffer_of(part))
        is_sending(part) ? buffer->abortWaitSend() : buffer->abortWaitRecv();
    }
  }

  const Parcel parcel;

 private:
  bool is_small() const { return parcel.bytes <= std::ssize(envelope_.contents); }
  const Buffer& buffer_of(Part part) const {
    return part == Part::Envelope ? envelope_buffer_ : contents_buffer_;
  }
  /// In place of contents that are fetched, a receipt goes the other way.
  bool is_sending(Part part) const {
    return part == Part::Contents && envelope_.address != 0 ? !sends_ : sends_;
  }

  void fetch() {
    if (!read_marked(envelope_.mark, envelope_.address,
                     {parcel.data, static_cast<std::size_t>(parcel.bytes)})) {
      throw RuntimeError("rank {} crashed, was killed or gave up before rank {} had read {}", parcel.peer,
                         mesh_.rank, parcel.label);
    }
    (contents_buffer_ = mesh_.createUnboundBuffer(&receipt_, 1))->send(parcel.peer, slot_ + 2);
  }

  gloo::Context& mesh_;
  std::uint64_t slot_;
  bool sends_;
  Envelope envelope_;
  Marker marker_;
  std::byte receipt_{};
  Buffer envelope_buffer_;
  Buffer contents_buffer_;
};

Job::Job(JobSettings settings) : attendance(std::move(settings)) {
  for (int attempt = 0; !try_to_connect(attempt);) {
    if (++attempt == kAttemptsToConnect)
      attendance.fail("the ranks reach the scheduler, but not each other: a firewall may be in the way");
  }
  neighbours_.meet();
  ticker_ = std::jthread([this](const std::stop_token& stop) { tick(stop); });
  porter_ = std::jthread([this](const std::stop_token& stop) { see_off(stop); });
}

/// The ticker is what lets the porter notice that it is to stop.
Job::~Job() { porter_ = {}; }

/// For a moment Gloo listens on a port for each peer, and takes the first caller. If that was a stranger, the
/// true peer is refused, and all ranks begin again.
bool Job::try_to_connect(int attempt) {
  const std::string verdict = text("mesh/{}/verdict", attempt);
  try {
    gloo::transport::tcp::attr address;
    address.hostname = attendance.store.own_host();
    std::shared_ptr<gloo::transport::Device> device = gloo::transport::tcp::CreateDevice(address);
    const auto mesh = std::make_shared<gloo::rendezvous::Context>(rank(), size());
    mesh_ = mesh;
    mesh->setTimeout(kTimeToConnect);
    Directory directory(attendance, attempt);
    mesh->connectFullMesh(directory, device);
    if (attendance.store.add(attendance.key(text("mesh/{}/count", attempt)), 1) == size())
      attendance.store.claim(attendance.key(verdict), "whole");
  } catch (const std::exception&) {
    attendance.throw_if_failed();
    attendance.store.claim(attendance.key(verdict), "broken");
  }
  return attendance.await(verdict, attendance.settings.time_to_join) == "whole";
}

void Job::exchange(std::uint64_t channel, std::span<const Parcel> outgoing, std::span<const Parcel> incoming,
                   Patience patience) {
  attendance.throw_if_failed();
  ++exchanges_under_way_;
  try {
    transfer(channel, outgoing, incoming, patience);
  } catch (const RuntimeError& error) {
    attendance.fail(error.what());
  } catch (...) {
    // An exchange that is left half done cannot be taken up again.
    const std::exception_ptr interruption = std::current_exception();
    try {
      attendance.fail(text("rank {} was interrupted", rank()));
    } catch (const RuntimeError&) {
      std::rethrow_exception(interruption);
    }
  }
  --exchanges_under_way_;
}

void Job::transfer(std::uint64_t channel, std::span<const Parcel> outgoing, std::span<const Parcel> incoming,
                   Patience patience) {
  std::int32_t peer = 0;
  try {
    std::vector<std::unique_ptr<Transfer>> receipts;
    std::vector<std::unique_ptr<Transfer>> sends;
    for (const Parcel& parcel : incoming) {
      peer = parcel.peer;
      receipts.push_back(std::make_unique<Transfer>(*mesh_, channel, parcel, Transfer::Role::Receive));
    }
    for (const Parcel& parcel : outgoing) {
      peer = parcel.peer;
      const bool is_offered = parcel.bytes >= kWorthFetching && neighbours_.contains(peer);
      sends.push_back(std::make_unique<Transfer>(*mesh_, channel, parcel,
                                                 is_offered ? Transfer::Role::Offer : Transfer::Role::Send));
      if (!parcel.keeper) continue;
      const std::scoped_lock lock(mutex_);
      unattended_.push_back(std::move(sends.back()));
      sends.pop_back();
      changed_.notify_all();
    }
    const auto finish = [&](const std::unique_ptr<Transfer>& transfer, Part part) {
      peer = transfer->parcel.peer;
      complete(*transfer, part, patience);
    };
    for (const auto& receipt : receipts) {
      finish(receipt, Part::Envelope);
      receipt->open();
    }
    for (const auto& send : sends) finish(send, Part::Envelope);
    for (const auto& receipt : receipts) finish(receipt, Part::Contents);
    for (const auto& send : sends) finish(send, Part::Contents);
  } catch (const gloo::Exception&) {
    throw RuntimeError("rank {} crashed or was killed: its connection to rank {} broke", peer, rank());
  }
}

void Job::complete(Transfer& transfer, Part part, Patience patience) {
  const Parcel& parcel = transfer.parcel;
  bool is_noted = false;
  for (const Clock::time_point start = Clock::now(); !wait_a_while(transfer, part);) {
    attendance.throw_if_failed();
    check_interrupt();
    if (patience == Patience::Endless) continue;
    const Seconds waited = Clock::now() - start;
    if (waited > attendance.settings.longest_wait) {
      throw RuntimeError("rank {} did not answer within {:g} s, while rank {} waited in {}", parcel.peer,
                         attendance.settings.longest_wait.count(), rank(), parcel.label);
    }
    if (part == Part::Envelope && waited > kSuspiciousWait && std::this_thread::get_id() == main_thread_) {
      is_noted = exchanges_under_way_ == 1;
      attendance.note_waiting(is_noted ? std::optional(parcel.peer) : std::nullopt, parcel.label);
    }
  }
  if (is_noted) attendance.note_waiting(std::nullopt, {});
}

bool Job::wait_a_while(Transfer& transfer, Part part) {
  const auto withdraw = [this](Transfer* done) {
    const std::scoped_lock lock(mutex_);
    std::erase(awaited_, done);
  };
  const std::unique_ptr<Transfer, decltype(withdraw)> withdrawal(&transfer, withdraw);
  {
    const std::scoped_lock lock(mutex_);
    awaited_.push_back(&transfer);
  }
  return transfer.wait(part);
}

void Job::tick(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    changed_.wait_for(lock, stop, kTick, [] { return false; });
    for (Transfer* const transfer : awaited_) transfer->nudge();
  }
}

void Job::see_off(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !unattended_.empty(); }) && !stop.stop_requested()) {
    Transfer& oldest = *unattended_.front();
    lock.unlock();
    try {
      for (const Part part : {Part::Envelope, Part::Contents}) {
        while (!wait_a_while(oldest, part) && !stop.stop_requested()) {
        }
      }
    } catch (const gloo::Exception&) {
      // The heartbeat tells of a peer that is gone.
      return;
    }
    lock.lock();
    unattended_.pop_front();
  }
}

std::shared_ptr<Transport> simulated_job(std::int32_t rank, std::int32_t size) {
  return std::make_shared<Simulation>(rank, size);
}

}  // namespace ascus::network
