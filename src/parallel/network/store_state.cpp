#include "parallel/network/store_state.h"

#include <set>

#include "core/error.h"

namespace ascus::network {
namespace {

/// It takes as long wherever the two differ.
bool is_same_secret(std::string_view a, std::string_view b) {
  unsigned difference = a.size() != b.size() ? 1 : 0;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i)
    difference |= static_cast<unsigned char>(a[i] ^ b[i]);
  return difference == 0;
}

}  // namespace

std::optional<std::string> StoreState::answer_next(Caller& caller, std::string& arrived) {
  const auto request = take_message(arrived, caller.is_admitted ? kLongestMessage : kLongestGreeting);
  return request ? std::optional(encode(answer(caller, *request))) : std::nullopt;
}

Message StoreState::answer(Caller& caller, const Message& request) {
  const auto is = [&](std::string_view verb, std::size_t words) {
    return request[0] == verb && request.size() == words;
  };
  if (!caller.is_admitted) {
    caller.is_admitted = is(kGreeting, 2) && is_same_secret(request[1], token_);
    if (!caller.is_admitted) throw ValueError("a stranger called");
    return {"yes"};
  }
  if (is("set", 3)) {
    values_[request[1]] = request[2];
    return {"yes"};
  }
  if (is("get", 2)) {
    const auto found = values_.find(request[1]);
    return found == values_.end() ? Message{"no"} : Message{"yes", found->second};
  }
  if (is("delete", 2)) return {values_.erase(request[1]) > 0 ? "yes" : "no"};
  if (is("claim", 3)) return {"yes", values_.try_emplace(request[1], request[2]).first->second};
  if (is("add", 3)) {
    std::string& value = values_.try_emplace(request[1], "0").first->second;
    const std::optional<std::int64_t> before = parse_integer(value);
    const std::optional<std::int64_t> amount = parse_integer(request[2]);
    std::int64_t sum = 0;
    if (!before || !amount || __builtin_add_overflow(*before, *amount, &sum)) return {"no"};
    return {"yes", value = std::to_string(sum)};
  }
  if (is("attend", 5) && !caller.seat) {
    const std::pair seat(request[1], parse_integer(request[2]).value_or(0));
    const Seconds silence(static_cast<double>(parse_integer(request[4]).value_or(0)) / 1000);
    const auto [entry, is_new] = members_.try_emplace(seat, Member{request[3], silence});
    if (is_new) caller.seat = seat;
    return {is_new ? "yes" : "no", entry->second.name};
  }
  return answer_member(caller, request);
}

Message StoreState::answer_member(const Caller& caller, const Message& request) {
  const bool leaves = request == Message{"leave"};
  if (!caller.seat || !(leaves || (request[0] == "beat" && request.size() == 3)))
    throw ValueError("a request is not the store's");
  Member& member = members_.at(*caller.seat);
  member.heard = Clock::now();
  member.has_left |= leaves;
  member.awaited = leaves ? std::nullopt : parse_integer(request[1]);
  member.task = request.back();
  check_waiting(caller.seat->first, caller.seat->second);
  const auto failure = values_.find(failure_key(caller.seat->first));
  return failure == values_.end() ? Message{"yes"} : Message{"no", failure->second};
}

/// Follows who waits for whom. A chain that closes, or ends at a rank that has left, will never move.
void StoreState::check_waiting(const std::string& scope, std::int64_t rank) {
  std::string chain;
  for (std::set<std::int64_t> seen; seen.insert(rank).second;) {
    const auto found = members_.find({scope, rank});
    if (found == members_.end()) return;
    const Member& member = found->second;
    if (member.has_left && !chain.empty()) {
      fail(scope, text("the ranks' calls do not match: {}, which has finished", chain));
      return;
    }
    if (!member.awaited) return;
    chain += text("{}rank {} waits in {} for rank {}", chain.empty() ? "" : "; ", rank, member.task,
                  *member.awaited);
    rank = *member.awaited;
  }
  fail(scope, "the ranks' calls do not match: " + chain);
}

void StoreState::hang_up(const Caller& caller) {
  if (!caller.seat) return;
  if (const Member& member = members_.at(*caller.seat); !member.has_left)
    fail(caller.seat->first, member.name + " crashed or was killed");
}

void StoreState::check_silence() {
  const Clock::time_point now = Clock::now();
  for (const auto& [seat, member] : members_) {
    if (!member.has_left && now - member.heard > member.silence)
      fail(seat.first, text("{} has been silent for {:g} s: it is cut off or stopped", member.name,
                            member.silence.count()));
  }
}

void StoreState::fail(const std::string& scope, const std::string& reason) {
  values_.try_emplace(failure_key(scope), reason);
}

}  // namespace ascus::network
