#include "backends/gpu/source.h"

#include <algorithm>

#include "backends/gpu/gpu.h"
#include "backends/gpu/support_code.h"
#include "core/error.h"

namespace ascus::gpu {
namespace {

/// With less work than this, a launch takes longer than all the divisions in it.
constexpr std::int64_t kWorthSpecializing = 1 << 19;
/// Leaves room for a loop's counter to pass its end by the number of threads.
constexpr std::int64_t kLargestNarrow = 1 << 30;
/// More would only take turns, and a thread that has several items finds its place once.
constexpr std::int64_t kGroupsPerUnit = 32;

class SourceKernel final : public Kernel {
 public:
  SourceKernel(const Function& function, std::int64_t groups, std::size_t buffers,
               std::vector<std::byte> numbers)
      : function_(function), groups_(groups), buffers_(buffers), numbers_(std::move(numbers)) {}

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    if (groups_ == 0) return;
    gpu().submit([&](Queue& queue) { queue.launch(function_, groups_, {operands, buffers_}, numbers_); });
  }
  bool only_queues() const override { return true; }

 private:
  const Function& function_;
  std::int64_t groups_;
  std::size_t buffers_;
  std::vector<std::byte> numbers_;
};

template <class Integer>
void append_bytes(std::vector<std::byte>& bytes, Integer value) {
  const auto added = std::as_bytes(std::span(&value, 1));
  bytes.insert(bytes.end(), added.begin(), added.end());
}

}  // namespace

std::string storage_type(DType dtype) {
  if (holds_strings(dtype)) throw Unsupported();
  const char* kind = is_signed_integer(dtype) ? "i" : "u";
  if (is_inexact(dtype) && !is_half(dtype)) kind = is_complex(dtype) ? "c" : "f";
  return text("{}{}", kind, 8 * itemsize(dtype));
}

Source::Source(std::int64_t work) : is_specialized_(work >= kWorthSpecializing), largest_(work) {}

void Source::buffer(std::string_view qualifier, std::string_view name, DType dtype, std::int64_t reach) {
  largest_ = std::max(largest_, reach);
  declarations_ += text("  {0}GLOBAL {1}* const {2} = ({0}GLOBAL {1}*)ADDRESS({3});\n", qualifier,
                        storage_type(dtype), name, buffer_count_++);
}

void Source::input(std::string_view name, DType dtype, std::int64_t reach) {
  buffer("const ", name, dtype, reach);
}

void Source::output(std::string_view name, DType dtype, std::int64_t reach) {
  buffer("", name, dtype, reach);
}

void Source::input(std::string_view name, const Operand& operand) {
  input(name, operand.type.dtype, operand.reach().bytes / itemsize(operand.type.dtype));
}

void Source::output(std::string_view name, const Operand& operand) {
  output(name, operand.type.dtype, operand.reach().bytes / itemsize(operand.type.dtype));
}

void Source::size(std::string_view name, std::int64_t value) {
  count(name, value);
  numbers_.back().is_printed = is_specialized_;
}

void Source::count(std::string_view name, std::int64_t value) {
  largest_ = std::max(largest_, std::abs(value));
  numbers_.push_back({std::string(name), value, false});
}

void Source::define(std::string_view name, std::string replacement) {
  definitions_.emplace_back(text("${}", name), std::move(replacement));
}

KernelPtr Source::for_each(std::int64_t items, std::string_view body) const {
  const Properties& device = gpu().properties();
  return in_groups(std::min(ceil_div(items, device.group_size), kGroupsPerUnit * device.units), body);
}

KernelPtr Source::in_groups(std::int64_t groups, std::string_view body) const {
  const Properties& device = gpu().properties();
  const bool is_wide = std::max(largest_, groups * device.group_size) >= kLargestNarrow;
  const std::int64_t width = is_wide ? 8 : 4;
  const std::int64_t room =
      device.argument_bytes - static_cast<std::int64_t>(buffer_count_) * device.bytes_per_address;
  if (room < width || groups > std::numeric_limits<std::int32_t>::max()) throw Unsupported();

  std::string statements = declarations_;
  std::vector<std::byte> arguments;
  const auto pass = [&](std::int64_t value) {
    is_wide ? append_bytes(arguments, value) : append_bytes(arguments, static_cast<std::int32_t>(value));
  };
  for (const auto& [name, value, is_printed] : numbers_) {
    const std::int64_t position = std::ssize(arguments) / width;
    const bool is_passed = !is_printed && (position + 1) * width <= room;
    if (is_passed) pass(value);
    statements += text("  const idx {} = {};\n", name,
                       is_passed ? text("numbers.at[{}]", position) : text("{}", value));
  }
  if (arguments.empty()) pass(0);
  statements += body;
  for (const auto& [name, replacement] : definitions_) {
    for (std::size_t at = 0; (at = statements.find(name, at)) != std::string::npos; at += replacement.size())
      statements.replace(at, name.size(), replacement);
  }

  std::string parameters;
  for (std::size_t i = 0; i < buffer_count_; ++i) parameters += text("BUFFER({}), ", i);
  const std::string program = with_support_code(text(
      "typedef {} idx;\ntypedef struct {{ idx at[{}]; }} Numbers;\n\nKERNEL run({}const Numbers numbers) {{\n"
      "{}\n}}\n",
      is_wide ? "i64" : "i32", std::ssize(arguments) / width, parameters, statements));
  if (!device.has_doubles && program.find("f64") != std::string::npos) throw Unsupported();
  return std::make_shared<SourceKernel>(gpu().kernels().get(program), groups, buffer_count_,
                                        std::move(arguments));
}

}  // namespace ascus::gpu
