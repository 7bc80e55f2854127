#pragma once

#include <functional>
#include <string>

#include "core/primitive.h"
#include "ops/variable.h"

namespace ascus {

using HostFunction = std::function<Tensors(Inputs)>;

enum class Effects : std::uint8_t {
  None,     ///< It may be dropped, repeated or moved like any op.
  Ordered,  ///< It runs once at every call, in program order, whether or not its results are used.
};

/// What a call without results gets of its operands, in a function that is divided among ranks.
enum class Sight : std::uint8_t {
  Whole,
  Produced,  ///< This rank's slice, as the op before it leaves it.
  Consumed,  ///< This rank's slice, as the next op takes it.
};

/// Runs `function` on concrete operands, also from inside a graph; under vmap, once for each item.
/// It must return tensors of the `results` types. No gradient passes: see `with_gradient`.
Tensors host_call(std::string name, HostFunction function, Inputs operands, Types results, Effects effects,
                  Sight sight = Sight::Whole);
/// `Whole` for any other primitive.
Sight sight_of(const Primitive& primitive);

/// This thread's token of ordering: a Bool that each ordered call reads and replaces. Being state, it makes a
/// chain through any graph, its branches and its loops.
const VariablePtr& effects_token();

/// Fails the call, in program order, unless the Bool scalar `condition` holds.
void require(const Tensor& condition, std::string message);

/// While one lives, ordered calls that have no results are skipped: a derivative is repeating a forward pass.
class Repeating {
 public:
  Repeating();
  Repeating(const Repeating&) = delete;
  Repeating& operator=(const Repeating&) = delete;
  ~Repeating();
};

}  // namespace ascus
