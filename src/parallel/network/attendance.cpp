#include "parallel/network/attendance.h"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "core/error.h"
#include "core/interrupt.h"

namespace ascus::network {
namespace {

constexpr Seconds kBeat{0.2};
/// How long a program has to reach its next collective, where a failure is an exception that it can handle.
constexpr Seconds kLongestGrace{15};

std::string own_name(std::int32_t rank) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return text("rank {} (process {} on {})", rank, getpid(), host.data());
}

/// Whether the time passed without a request to stop.
bool pause(const std::stop_token& stop, Seconds time) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace

Attendance::Attendance(JobSettings chosen)
    : settings(std::move(chosen)),
      store(settings.store, settings.time_to_join, settings.longest_silence, check_interrupt),
      pulse_(settings.store, settings.time_to_join, settings.longest_silence, [stop = stopping_.get_token()] {
        if (stop.stop_requested()) throw RuntimeError("the job is over");
      }) {
  const auto silence = static_cast<std::int64_t>(settings.longest_silence.count() * 1000);
  const Message reply = pulse_.ask({"attend", settings.scope, std::to_string(settings.rank),
                                    own_name(settings.rank), std::to_string(silence)});
  if (reply[0] != "yes") throw RuntimeError("the job already has a {}", reply.back());
  heart_ = std::jthread([this](const std::stop_token& stop) { beat(stop); });
  await_everyone();
}

void Attendance::await_everyone() {
  store.set(key(text("here/{}", settings.rank)), "");
  if (store.add(key("joined"), 1) == settings.size) store.set(key("complete"), "");
  if (await("complete", settings.time_to_join)) return;
  std::string missing;
  for (std::int32_t rank = 0; rank < settings.size; ++rank) {
    if (!store.find(key(text("here/{}", rank))))
      missing += text("{}rank {}", missing.empty() ? "" : ", ", rank);
  }
  fail(text("{} did not join within {:g} s", missing, settings.time_to_join.count()));
}

std::optional<std::string> Attendance::await(const std::string& name, Seconds timeout) {
  for (const Clock::time_point start = Clock::now(); Clock::now() - start < timeout;) {
    throw_if_failed();
    if (std::optional<std::string> value = store.await(key(name), kBeat)) return value;
  }
  return std::nullopt;
}

void Attendance::beat(const std::stop_token& stop) {
  const std::stop_callback interruption(stop, [this] { stopping_.request_stop(); });
  while (!has_failed_ && pause(stop, kBeat)) {
    std::unique_lock lock(mutex_);
    const Message request = beat_;
    lock.unlock();
    try {
      if (const Message reply = pulse_.ask(request); reply[0] != "yes") record(reply.back());
    } catch (const RuntimeError& error) {
      record(text("{}: either rank {} is cut off, or {} has ended", error.what(), settings.rank,
                  settings.store_keeper));
    }
  }
  if (pause(stop, std::min(kLongestGrace, settings.longest_silence / 2)) && !has_told_program_) {
    const std::scoped_lock lock(mutex_);
    std::fputs(text("rank {} ends, because the job has failed: {}\n", settings.rank, failure_).c_str(),
               stderr);
    std::_Exit(1);
  }
}

void Attendance::record(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (!has_failed_) failure_ = reason;
  has_failed_ = true;
}

void Attendance::fail(const std::string& reason) {
  try {
    if (!has_failed_) record(store.claim(failure_key(settings.scope), reason));
  } catch (const RuntimeError&) {
    record(reason);
  }
  has_told_program_ = true;
  const std::scoped_lock lock(mutex_);
  throw RuntimeError("the job has failed: {}", failure_);
}

void Attendance::throw_if_failed() {
  if (has_failed_) fail({});
}

void Attendance::note_waiting(std::optional<std::int32_t> peer, const std::string& task) {
  const std::scoped_lock lock(mutex_);
  beat_ = {"beat", peer ? std::to_string(*peer) : "", task};
}

void Attendance::leave() {
  has_told_program_ = true;
  try {
    throw_if_failed();
    pulse_.ask({"leave"});
    if (store.add(key("left"), 1) == settings.size) store.set(key("over"), "");
    await("over", Seconds::max());
  } catch (const RuntimeError& error) {
    // This rank has done all its work, so the failure is not its own.
    record(error.what());
  }
}

}  // namespace ascus::network
