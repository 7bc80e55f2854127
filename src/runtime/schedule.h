#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/backend.h"
#include "core/graph.h"

namespace ascus {

/// A graph as kernel launches on buffers that have no addresses yet.
struct Schedule {
  struct Buffer {
    enum class Kind : std::uint8_t { Input, Constant, Result, Temporary };

    Kind kind;
    std::int32_t index = 0;  ///< Among those of its kind; unused for temporaries.
    std::int64_t bytes = 0;
    std::int64_t first_step = 0;
    std::int64_t last_step = -1;
  };

  /// Where a value's elements are.
  struct Location {
    std::int32_t buffer = 0;
    std::int64_t offset = 0;  ///< In bytes.
    Operand layout;
  };

  struct Launch {
    KernelPtr kernel;
    std::vector<Location> inputs;
    std::vector<Location> outputs;
    PrimitivePtr primitive;  ///< Null for a copy.
    SourceLine source;
  };

  /// An output that belongs in one of the inputs.
  struct Update {
    std::int32_t input;
    Location value;
    std::int64_t copy_step = -1;  ///< The last resort: the launch that copies it there. -1 if none is needed.
  };

  std::vector<Buffer> buffers;  ///< The first are the inputs, in order.
  std::vector<Launch> launches;
  std::vector<Tensor> constants;
  std::vector<Operand> results;
  std::vector<Update> updates;
};

/// Lowers a fused graph node by node. Views become strides; layouts flow forward from the inputs, and a
/// copy is made where a kernel needs another. The last outputs are written to the inputs in `updated`.
Schedule schedule(const Graph& graph, const Operands& inputs, std::span<const std::int32_t> updated);

}  // namespace ascus
