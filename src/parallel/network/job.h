#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/transport.h"
#include "parallel/network/attendance.h"
#include "parallel/network/neighbours.h"

namespace gloo {
class Context;
}  // namespace gloo

namespace ascus::network {

/// One Gloo mesh between all the processes of a job. Only its point-to-point transfers are used: Gloo's own
/// collectives need a mesh for each group, cannot be interrupted, and do not say which rank is at fault.
/// Of a large parcel for a neighbour only the address travels, and the neighbour copies it from there.
class Job final : public Transport {
 public:
  explicit Job(JobSettings settings);
  ~Job() override;

  std::int32_t rank() const override { return attendance.settings.rank; }
  std::int32_t size() const override { return attendance.settings.size; }
  void exchange(std::uint64_t channel, std::span<const Parcel> outgoing, std::span<const Parcel> incoming,
                Patience patience) override;

  Attendance attendance;

 private:
  class Transfer;
  enum class Part : std::uint8_t { Envelope, Contents };

  bool try_to_connect(int attempt);
  void transfer(std::uint64_t channel, std::span<const Parcel> outgoing, std::span<const Parcel> incoming,
                Patience patience);
  void complete(Transfer& transfer, Part part, Patience patience);
  /// Returns within a tick, with whether that part is through.
  bool wait_a_while(Transfer& transfer, Part part);
  void tick(const std::stop_token& stop);
  void see_off(const std::stop_token& stop);

  Neighbours neighbours_{attendance};
  std::shared_ptr<gloo::Context> mesh_;
  std::thread::id main_thread_ = std::this_thread::get_id();
  std::atomic<int> exchanges_under_way_ = 0;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Transfer*> awaited_;
  std::deque<std::unique_ptr<Transfer>> unattended_;  ///< Sends that nobody waits for.
  std::jthread ticker_;
  std::jthread porter_;
};

/// One rank of a job that is not there: nothing is sent, and what is received is zeros.
std::shared_ptr<Transport> simulated_job(std::int32_t rank, std::int32_t size);

}  // namespace ascus::network
