#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/shape.h"
#include "core/storage.h"

namespace ascus {

/// The type in which `op` combines a tensor of `dtype` with a host number.
DType weak_type(DType dtype, const Number& number, std::string_view op);

/// A cheap handle to one value. The value is concrete (strided elements in a Storage), or abstract:
/// a type alone, which may stand for something in an interpreter, such as a node of a graph.
///
/// Ops never change a Tensor. Assignment and in-place writes belong to `Variable`.
class Tensor {
 public:
  /// What an abstract tensor stands for.
  struct Symbol {
    std::uint64_t owner = 0;  ///< The serial number of an Interpreter; 0 for a bare placeholder.
    std::int64_t index = 0;
  };

  /// No tensor: an absent optional operand, or a gradient that is zero.
  Tensor() = default;

  /// Uninitialised elements (empty strings for String), row-major unless gapless `strides` are given.
  static Tensor empty(Type type);
  static Tensor empty(Type type, Strides strides, Device* device = nullptr);
  /// Elements of `storage`; `offset` is in elements.
  static Tensor over(std::shared_ptr<Storage> storage, Type type, Strides strides, std::int64_t offset = 0);
  static Tensor scalar(const Number& value, DType dtype);
  /// A row-major copy of the elements at `data`.
  static Tensor copy_of(const void* data, Type type);
  static Tensor placeholder(Type type);
  /// `inner` is kept alive for interpreters whose tensors wrap another.
  static Tensor abstract(Type type, Symbol symbol, const Tensor& inner = {});

  explicit operator bool() const { return node_ != nullptr; }

  const Type& type() const { return node_->type; }
  DType dtype() const { return node_->type.dtype; }
  const Shape& shape() const { return node_->type.shape; }
  std::int64_t rank() const { return node_->type.rank(); }
  /// The size of a valid axis; negative ones count from the end.
  Dim dim(std::int64_t axis) const { return shape()[axis < 0 ? axis + rank() : axis]; }
  Dim size() const { return element_count(shape()); }

  /// Unique to this value, for the life of the process. Tapes follow values by it.
  std::uint64_t id() const { return node_->id; }
  /// The same value under a new id.
  Tensor renamed() const;

  bool is_concrete() const { return node_->storage != nullptr; }
  const Symbol& symbol() const { return node_->symbol; }
  Tensor inner() const { return Tensor(node_->inner); }

  // The rest is for concrete tensors.

  const std::shared_ptr<Storage>& storage() const { return node_->storage; }
  const Strides& strides() const { return node_->strides; }
  std::int64_t offset() const { return node_->offset; }
  bool is_contiguous() const;

  /// The address of the element at index zero, on the host.
  std::byte* bytes() const { return address_on(nullptr); }
  /// The same, for the kernels of `device`.
  std::byte* address_on(Device* device) const {
    return node_->storage->data_on(device) + node_->offset * itemsize(dtype());
  }
  template <class T>
  T* data() const {
    return reinterpret_cast<T*>(bytes());
  }

  /// This value, safe from later writes to its storage. An abstract tensor is returned as it is.
  /// The id is kept, so that a saved operand still is the operand to every tape.
  Tensor frozen() const;

  /// This tensor if it is row-major, else a row-major copy. Unlike the ops it is never recorded and
  /// needs no back end, so file and dataset code can use it; it also copies strings.
  Tensor packed() const;

 private:
  struct Node {
    Type type;
    Strides strides;
    std::shared_ptr<Storage> storage;
    std::int64_t offset = 0;
    std::uint64_t id = 0;
    Symbol symbol;
    std::shared_ptr<const Node> inner;
  };

  explicit Tensor(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

using Tensors = SmallVector<Tensor, 4>;
using Inputs = std::span<const Tensor>;

/// Copies adjacent elements, which may be strings.
void copy_elements(DType dtype, const std::byte* from, std::byte* to, std::int64_t count);

/// A process-wide count, for ids that also tell which of two things is older.
std::uint64_t next_serial();

}  // namespace ascus
