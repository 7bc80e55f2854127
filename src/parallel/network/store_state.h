#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "parallel/network/socket.h"
#include "parallel/network/store_protocol.h"

namespace ascus::network {

/// What a store knows: its keys, and who attends. See store_protocol.h.
class StoreState {
 public:
  /// A connection's standing.
  struct Caller {
    bool is_admitted = false;
    std::optional<std::pair<std::string, std::int64_t>> seat;  ///< Its scope and rank.
  };

  explicit StoreState(std::string token) : token_(std::move(token)) {}

  /// Removes a request from the bytes that have `arrived`, and returns those of its reply; nothing while it
  /// is incomplete. Throws ValueError for one that no process of the job would make.
  std::optional<std::string> answer_next(Caller& caller, std::string& arrived);
  void hang_up(const Caller& caller);
  /// Fails the scopes of ranks that have been silent for too long.
  void check_silence();

 private:
  struct Member {
    std::string name;
    Seconds silence;
    Clock::time_point heard = Clock::now();
    bool has_left = false;
    std::optional<std::int64_t> awaited;
    std::string task;
  };

  Message answer(Caller& caller, const Message& request);
  Message answer_member(const Caller& caller, const Message& request);
  void check_waiting(const std::string& scope, std::int64_t rank);
  void fail(const std::string& scope, const std::string& reason);

  std::string token_;
  std::unordered_map<std::string, std::string> values_;
  std::map<std::pair<std::string, std::int64_t>, Member> members_;
};

}  // namespace ascus::network
