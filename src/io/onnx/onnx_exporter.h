#pragma once

#include <unordered_map>

#include "io/models/exporter.h"
#include "ops/view.h"
#include "ops/window_family.h"

namespace ascus::io::onnx {

inline constexpr std::int64_t kOpset = 18;
/// The operator that stands for an optional input which is left out.
inline constexpr std::string_view kAbsent = "absent";

/// Where runtimes lack an operator's kernel for a narrow dtype, it computes in a wider one.
class OnnxExporter final : public Exporter {
 private:
  std::unique_ptr<Exporter> make_nested() const override { return std::make_unique<OnnxExporter>(); }
  Tensors spell(const Primitive& primitive, Inputs inputs) override;
  Tensors spell_rare(const Primitive& primitive, Inputs inputs) override;
  Tensors branch(const Tensor& condition, std::vector<Graph> regions, Inputs captured,
                 const Types& results) override;
  Tensors loop(const Graph& body, Inputs operands, const Types& results) override;

  Tensor size_of_axis(const Tensor& x, std::int64_t axis) override;
  Tensor size_of_number(std::int64_t number) override { return Tensor::scalar(number, DType::Int64); }
  Tensor size_of_scalar(const Tensor& scalar) override { return scalar; }
  Tensor scalar_of_size(const Tensor& size) override { return size; }
  Tensor combine_sizes(Dim::Op op, const Tensor& a, const Tensor& b) override;

  Tensor vector(const Shape& sizes);
  Tensor absent() { return emit(std::string(kAbsent), {}, {}); }
  /// Applies an operator in the dtype that `computed` gives for the first operand's.
  Tensor emit_wide(std::string op, Tensors operands, const Type& result, Settings settings = {});

  // onnx_exporter.cpp
  Tensor spell_view(const Primitive& primitive, const Tensor& x, const Type& result);
  Tensor spell_movement(const Primitive& primitive, Inputs inputs, const Type& result);
  Tensor spell_order(const Primitive& primitive, Inputs inputs, const Type& result);
  Tensor spell_slice(const Box& box, const Tensor& x, const Type& result);

  // arithmetic.cpp
  Tensor instruction(Opcode opcode, Inputs operands, const Type& result) override;
  Tensor on_bools(Opcode opcode, Inputs operands, const Type& result);
  Tensor on_integers(Opcode opcode, Inputs operands, const Type& result);
  Tensor on_reals(Opcode opcode, Inputs operands, const Type& result);
  Tensor spell_function(const Primitive& primitive, Inputs inputs, const Type& result);

  // layers.cpp
  Tensors spell_layer(const Primitive& primitive, Inputs inputs, const Types& results);
  Tensor spell_conv(const Conv& conv, Inputs inputs, const Type& result);
  Tensors spell_max_pool(const MaxPool& pool, const Tensor& x, const Types& results);
  Tensors spell_recurrent(const Primitive& primitive, Inputs inputs, const Types& results);
  Tensor spell_quantized(const Primitive& primitive, Inputs inputs);
  Tensor spell_suppression(const Primitive& primitive, Inputs inputs);
  /// An LSTM's last cell state, if `box` is that step of `cells`.
  Tensor last_cell_state(const Box& box, const Tensor& cells) const;

  // complex.cpp: a complex tensor is a pair of real ones.
  Tensors spell_complex(const Primitive& primitive, Inputs inputs, const Types& results);
  Tensor on_complex(Opcode opcode, Inputs operands, const Type& result);
  Tensor spell_fourier(const Primitive& primitive, const Tensor& x, const Type& result);
  Tensor join(const Tensor& real_part, const Tensor& imaginary_part);
  std::pair<Tensor, Tensor> parts_of(const Tensor& z);

  struct LastState {
    Tensor value;
    Dim step;
  };
  /// By the symbols of the sequences, and of the complex tensors.
  std::unordered_map<std::int64_t, LastState> last_cell_states_;
  std::unordered_map<std::int64_t, std::pair<Tensor, Tensor>> parts_;
};

/// Float32 for halves, and Int64 for Bool and all integers but Int32.
DType computed(DType dtype);

}  // namespace ascus::io::onnx
