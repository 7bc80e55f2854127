#pragma once

#include <string>
#include <vector>

#include "runtime/captured_function.h"

// What the compiler made of a function, for people to read.
namespace ascus {

struct PassReport {
  std::string name;
  std::string text;
  std::string dot;
};

/// The graph as captured and, at the sizes of the latest call, after each pass.
std::vector<PassReport> report_passes(const CapturedFunction& function);

struct KernelReport {
  std::string name;
  std::string results;
  std::vector<std::string> instructions;  ///< Of a fused kernel.
  std::string source;
};

struct ExecutionReport {
  std::vector<KernelReport> kernels;
  std::int64_t traced_ops = 0;
  std::int64_t arena_bytes = 0;
};

/// For the last segment of the latest call.
ExecutionReport report_execution(const CapturedFunction& function);

struct NodeReport {
  /// "input" or "constant" for what is no op.
  std::string op;
  Types types;
  std::vector<std::int32_t> inputs;  ///< The nodes that it reads.
  SourceLine source;
};

/// The graph as captured.
std::vector<NodeReport> report_nodes(const CapturedFunction& function);

}  // namespace ascus
