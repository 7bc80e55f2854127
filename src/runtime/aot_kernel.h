#pragma once

#include <custom_aot_extra.h>

#include <memory>
#include <mutex>
#include <optional>

#include "graph/shared_library.h"
#include "ops/host_call.h"

namespace ascus {

/// A kernel in a user's library, with its optional companions `Init`, `InferShape` and `InferType`.
class AotKernel : public std::enable_shared_from_this<AotKernel> {
 public:
  AotKernel(const std::string& path, std::string name, AotExtra::Values attributes);

  /// Each gives nothing where the library lacks that companion.
  std::optional<Shape> infer_shape(Inputs inputs);
  std::optional<DType> infer_dtype(Inputs inputs);

  /// Applies the kernel as an op.
  Tensors apply(Inputs inputs, Types results, Effects effects);

 private:
  using Main = int(int, void**, int*, std::int64_t**, const char**, void*, void*);

  template <class Function>
  Function* companion(std::string_view suffix) const;
  /// Calls the user's code, and gives what that throws the kernel's name.
  template <class Call>
  auto guarded(const Call& call) const;
  Tensors run(Inputs inputs, const Types& results);

  SharedLibrary library_;
  std::string name_;
  Main* main_;
  /// Guards what follows, which the kernel may write to.
  std::mutex mutex_;
  AotExtra extra_;
  std::optional<Types> initialized_for_;
};

}  // namespace ascus
