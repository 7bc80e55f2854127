#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <utility>

/// Marks what the library exports.
#define MS_API __attribute__((visibility("default")))

namespace mindspore {

/// The top four bits tell which part a code comes from. Those of `kLite` read as negative ints.
enum StatusCode : std::uint32_t {
  kSuccess = 0,
  kCoreFailed = 1,
  kMDOutOfMemory = 0x10000001,
  kMDShapeMisMatch = 0x10000002,
  kMDUnexpectedError = 0x1000007F,
  kMEFailed = 0x20000001,
  kMEInvalidInput = 0x20000002,
  kMCFailed = 0x30000001,
  kMCDeviceError = 0x30000002,
  kMCInvalidInput = 0x30000003,
  kMCInvalidArgs = 0x30000004,
  kLiteError = static_cast<std::uint32_t>(-1),
  kLiteNullptr = static_cast<std::uint32_t>(-2),
  kLiteParamInvalid = static_cast<std::uint32_t>(-3),
  kLiteMemoryFailed = static_cast<std::uint32_t>(-6),
  kLiteNotSupport = static_cast<std::uint32_t>(-7),
  kLiteInputTensorError = static_cast<std::uint32_t>(-101),
};

/// How a call went. The library throws nothing.
class Status {
 public:
  Status() = default;
  Status(mindspore::StatusCode code, std::string message = "") : code_(code), message_(std::move(message)) {}
  static Status OK() { return {}; }

  mindspore::StatusCode StatusCode() const { return code_; }
  bool IsOk() const { return code_ == kSuccess; }
  bool IsError() const { return !IsOk(); }
  std::string GetErrDescription() const { return message_; }
  std::string ToString() const {
    if (!message_.empty()) return message_;
    return IsOk() ? "No error." : "Error " + std::to_string(static_cast<int>(*this)) + ".";
  }

  explicit operator bool() const { return IsOk(); }
  explicit operator int() const { return static_cast<int>(code_); }
  friend bool operator==(const Status& a, const Status& b) { return a.code_ == b.code_; }
  friend bool operator!=(const Status& a, const Status& b) { return a.code_ != b.code_; }
  friend std::ostream& operator<<(std::ostream& out, const Status& status) {
    return out << status.ToString();
  }

 private:
  mindspore::StatusCode code_ = kSuccess;
  std::string message_;
};

}  // namespace mindspore
