#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the processes of a job say to its store. Each request has one reply, which starts with "yes" or "no".
//
//   ascus-store-1 TOKEN              must come first
//   set KEY VALUE, get KEY, delete KEY, add KEY NUMBER
//   claim KEY VALUE                  sets it unless it is set; replies with what it then holds
//   attend SCOPE RANK NAME SILENCE   makes this connection a rank, unless another is
//   beat AWAITED_RANK TASK           replies with the scope's failure, if it has one
//   leave
//
// A rank fails its scope if it hangs up without leaving, or is silent for SILENCE milliseconds.

namespace ascus::network {

using Message = std::vector<std::string>;

inline constexpr const char* kGreeting = "ascus-store-1";
inline constexpr std::size_t kLongestGreeting = 1024;
inline constexpr std::size_t kLongestMessage = std::size_t{64} << 20;

/// The key whose value says what ended a scope.
inline std::string failure_key(std::string_view scope) { return std::string(scope) + "/failure"; }

/// The length of the whole, then each word after its own. Lengths take four bytes, the lowest first.
std::string encode(const Message& message);

/// Removes the first message from `bytes`; nothing while it is incomplete. Throws ValueError for one that is
/// malformed, or longer than `limit`.
std::optional<Message> take_message(std::string& bytes, std::size_t limit);

/// Nothing unless all of `word` is one.
std::optional<std::int64_t> parse_integer(std::string_view word);

}  // namespace ascus::network
