#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "io/models/program.h"

namespace ascus::io {

/// Gives a program Int8 weights, and integer products wherever the range of their input is known: from
/// calibration, or from the `fake_quantize` that it was trained with.
class Quantizer {
 public:
  struct Range {
    double low = 0;
    double high = 0;
  };

  /// `weight_bits` is from 2 to 8.
  Quantizer(Program program, int weight_bits);

  /// Runs the program, and widens the ranges to take in what it computes.
  void calibrate(Inputs arguments);
  /// For products that read an argument, if they have no range otherwise.
  void assume_arguments_within(Range range) { of_arguments_ = range; }

  Program quantized() const;

 private:
  /// Whether the node is a product that the integer kernels can take over.
  bool can_be_integer(const Node& node) const;
  std::optional<Range> range_at(std::int32_t index) const;

  Program program_;
  std::int64_t peak_;
  /// The values that depend on the weights alone.
  ValueMap<Tensor> known_;
  std::map<std::int32_t, Range> measured_;
  std::optional<Range> of_arguments_;
};

}  // namespace ascus::io
