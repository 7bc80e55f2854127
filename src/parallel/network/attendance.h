#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "parallel/network/store_client.h"

namespace ascus::network {

struct JobSettings {
  StoreAddress store;
  /// Tells this start of the job from earlier ones that used the same store.
  std::string scope;
  std::int32_t rank = 0;
  std::int32_t size = 1;
  /// Whose process the store is in, for when it is lost.
  std::string store_keeper;
  Seconds time_to_join{};
  Seconds longest_silence{};
  Seconds longest_wait{};
};

/// A rank's standing in its job. It keeps up a heartbeat, and is how all ranks come to agree on what failed
/// first. If the program goes on for long without hearing of a failure, it ends the process.
class Attendance {
 public:
  /// Returns once every rank is there.
  explicit Attendance(JobSettings chosen);

  /// Tells the job, unless it has failed already, and throws the error of its first failure.
  [[noreturn]] void fail(const std::string& reason);
  void throw_if_failed();
  bool has_failed() const { return has_failed_; }

  /// Says whom this process has long been waiting for, with nothing else under way, so that the store can
  /// spot ranks that wait for each other.
  void note_waiting(std::optional<std::int32_t> peer, const std::string& task);

  /// Returns once every rank has called it, or the job has failed.
  void leave();

  /// Waits for one of the scope's keys, as long as the job has not failed.
  std::optional<std::string> await(const std::string& name, Seconds timeout);
  std::string key(const std::string& name) const { return settings.scope + "/" + name; }

  const JobSettings settings;
  StoreClient store;

 private:
  void await_everyone();
  void beat(const std::stop_token& stop);
  void record(const std::string& reason);

  std::stop_source stopping_;
  StoreClient pulse_;
  std::mutex mutex_;
  std::string failure_;
  Message beat_{"beat", "", ""};
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> has_told_program_ = false;
  std::jthread heart_;
};

}  // namespace ascus::network
