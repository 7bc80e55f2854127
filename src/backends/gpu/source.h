#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/backend.h"
#include "core/error.h"

// Kernels are printed in the C that OpenCL and CUDA share. Each driver puts a prelude in front, to define:
//
//   i8 ... u64, f32, f64             numbers
//   KERNEL, FUNCTION                 what starts the kernel, and a function that it calls
//   BUFFER(n), ADDRESS(n)            the declaration of the nth address among the arguments, and its value
//   GLOBAL, LOCAL, SHARED            a pointer to the device's memory, one to a group's, and a group's array
//   GROUP, LANE                      the threads in a group, and this one's number among them
//   GROUP_COUNT, GROUP_ID, BARRIER   the groups, this one's number, and the wait for all its threads
//   bits_of_f32, f32_of_bits, bits_of_f64, f64_of_bits, from_f16, to_f16
//
// A body is a block of statements, in which `FOR_EACH(i, count)` shares a loop among all threads.

namespace ascus::gpu {

/// Thrown where the device has no kernel for what is asked, which the host then runs.
struct Unsupported : std::exception {
  const char* what() const noexcept override { return "the GPU has no such kernel"; }
};

/// The C type of a dtype's elements in memory. Bools are bytes, and halves their bits.
std::string storage_type(DType dtype);

/// One kernel's text and arguments. Each declaration gives the body a variable of that name.
class Source {
 public:
  /// `work` counts what all threads do together, in elements. Where that is large, sizes are printed into the
  /// text, and the compiler turns divisions by them into products. Elsewhere one binary serves every shape.
  explicit Source(std::int64_t work);

  bool is_specialized() const { return is_specialized_; }

  /// The kernel's operands, in order. `reach` bounds the offsets at which it is read, in elements.
  void input(std::string_view name, DType dtype, std::int64_t reach);
  void output(std::string_view name, DType dtype, std::int64_t reach);
  void input(std::string_view name, const Operand& operand);
  void output(std::string_view name, const Operand& operand);

  /// A size or a stride, of the type `idx`: 32 bits, if every number and offset fits.
  void size(std::string_view name, std::int64_t value);
  /// The same, but never printed, so that another batch size needs no other binary.
  void count(std::string_view name, std::int64_t value);

  /// Replaces `$name` in the body.
  void define(std::string_view name, std::string replacement);

  /// A kernel with enough threads for `FOR_EACH` over `items`.
  KernelPtr for_each(std::int64_t items, std::string_view body) const;
  KernelPtr in_groups(std::int64_t groups, std::string_view body) const;

 private:
  struct Number {
    std::string name;
    std::int64_t value;
    bool is_printed;
  };

  void buffer(std::string_view qualifier, std::string_view name, DType dtype, std::int64_t reach);

  bool is_specialized_;
  std::int64_t largest_ = 0;
  std::size_t buffer_count_ = 0;
  std::string declarations_;
  std::vector<Number> numbers_;
  std::vector<std::pair<std::string, std::string>> definitions_;
};

}  // namespace ascus::gpu
