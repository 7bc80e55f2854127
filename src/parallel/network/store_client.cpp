#include "parallel/network/store_client.h"

#include <algorithm>
#include <thread>

#include "core/error.h"

namespace ascus::network {
namespace {

constexpr Seconds kTick{0.1};
constexpr Seconds kTimeToConnect{2};

}  // namespace

StoreClient::StoreClient(const StoreAddress& address, Seconds patience, Seconds silence,
                         std::function<void()> while_waiting)
    : name_(text("{}:{}", address.host, address.port)),
      silence_(silence),
      while_waiting_(std::move(while_waiting)) {
  const Clock::time_point start = Clock::now();
  while (!(socket_ = Socket::connect(address.host, address.port, kTimeToConnect))) {
    if (Clock::now() - start > patience)
      throw RuntimeError("no scheduler answered at {} within {:g} s", name_, patience.count());
    while_waiting_();
    std::this_thread::sleep_for(kTick / 4);
  }
  own_host_ = socket_->host();
  try {
    ask({kGreeting, address.token});
  } catch (const RuntimeError&) {
    throw RuntimeError(
        "what listens at {} is not this job's scheduler: another job has the port, or the hosts disagree on "
        "the number of workers, the script's name or ASCUS_JOB_TOKEN",
        name_);
  }
}

Message StoreClient::ask(const Message& request) {
  std::string pending = encode(request);
  const std::scoped_lock lock(mutex_);
  // It is put back only after a whole exchange: half of one would put every later reply out of step.
  std::optional<Socket> socket = std::exchange(socket_, std::nullopt);
  std::string arrived;
  for (const Clock::time_point start = Clock::now(); socket && Clock::now() - start < silence_;) {
    if (!socket->send(pending)) break;
    socket->wait(!pending.empty(), kTick);
    if (!socket->receive(arrived)) break;
    try {
      if (std::optional<Message> reply = take_message(arrived, kLongestMessage)) {
        socket_ = std::move(socket);
        return std::move(*reply);
      }
    } catch (const ValueError&) {
      break;
    }
    while_waiting_();
  }
  throw RuntimeError("contact with the scheduler at {} is lost", name_);
}

std::optional<std::string> StoreClient::find(const std::string& key) {
  Message reply = ask({"get", key});
  return reply[0] == "yes" ? std::optional(std::move(reply.back())) : std::nullopt;
}

std::optional<std::string> StoreClient::await(const std::string& key, Seconds timeout) {
  for (const Clock::time_point start = Clock::now();;) {
    if (std::optional<std::string> value = find(key)) return value;
    const Seconds waited = Clock::now() - start;
    if (waited >= timeout) return std::nullopt;
    while_waiting_();
    std::this_thread::sleep_for(std::min(waited / 4, kTick / 2));
  }
}

std::int64_t StoreClient::add(const std::string& key, std::int64_t amount) {
  const std::optional<std::int64_t> sum = parse_integer(ask({"add", key, std::to_string(amount)}).back());
  if (!sum)
    throw ValueError("cannot add {} to the value of {}, which is no integer or would overflow", amount, key);
  return *sum;
}

}  // namespace ascus::network
