#include "data/sources/columns.h"

#include <algorithm>
#include <numeric>
#include <system_error>

#include "core/element.h"
#include "core/error.h"
#include "data/elements.h"
#include "data/origin.h"
#include "data/random.h"
#include "io/file.h"

namespace ascus::data {
namespace {

/// A copy of the elements of `from` that start at `first`.
Tensor run_of(const Tensor& from, std::int64_t first, const Shape& shape) {
  return Tensor::copy_of(from.bytes() + first * itemsize(from.dtype()), {from.dtype(), shape});
}

/// The `extent` of a file, or without one all of it.
Tensor read_bytes(const std::string& path, std::optional<io::Extent> extent = {}) {
  try {
    io::InputFile file(path);
    if (!extent) extent = io::Extent{0, file.size()};
    Tensor bytes = Tensor::empty({DType::UInt8, {extent->size}});
    file.read(*extent, bytes.bytes());
    return bytes;
  } catch (const std::system_error& error) {
    throw RuntimeError("cannot read '{}': {}", path, error.code().message());
  } catch (const Error& error) {
    throw RuntimeError("cannot read a sample: {}", error.what());
  }
}

Tensor noise(DType dtype, Shape shape, Random random) {
  constexpr std::int64_t kLongestFreeAxis = 32;
  for (Dim& size : shape) {
    if (size < 0) size = random.integer(1, kLongestFreeAxis);
  }
  Tensor result = Tensor::empty({dtype, shape});
  visit_numeric(dtype, [&]<class T>() {
    std::generate_n(result.data<T>(), result.size(), [&] {
      if constexpr (!std::is_integral_v<T>) {
        return convert_element<T>(random.uniform());
      } else if constexpr (std::is_same_v<T, bool>) {
        return random.chance(0.5);
      } else {
        return static_cast<T>(random.bits());
      }
    });
  });
  return result;
}

}  // namespace

Column dense_column(const Tensor& all) {
  ensure(all.rank() > 0, "a dense column has an axis of rows");
  const Shape shape(all.shape().begin() + 1, all.shape().end());
  const std::int64_t size = element_count(shape);
  return {all.dim(0), [all = all.packed(), shape, size](std::int64_t index) {
            return Row{run_of(all, index * size, shape)};
          }};
}

Column ragged_column(const Tensor& elements, const Tensor& shapes) {
  ensure(shapes.rank() == 2 && shapes.dtype() == DType::Int64, "a ragged column has a matrix of shapes");
  const auto shape_of = [shapes = shapes.packed()](std::int64_t index) {
    const std::int64_t* sizes = shapes.data<std::int64_t>() + index * shapes.dim(1);
    return Shape(sizes, std::find(sizes, sizes + shapes.dim(1), -1));
  };
  auto starts = std::make_shared<std::vector<std::int64_t>>(1, 0);
  for (std::int64_t i = 0; i < shapes.dim(0); ++i) {
    const std::int64_t size = element_count(shape_of(i));
    starts->push_back(starts->back() + size);
  }
  ensure(starts->back() == elements.size(), "the shapes of a ragged column cover its elements");
  return {shapes.dim(0), [elements = elements.packed(), shape_of, starts](std::int64_t index) {
            return Row{run_of(elements, (*starts)[index], shape_of(index))};
          }};
}

Column text_column(const StringsPtr& strings) {
  return {strings->size(), [strings](std::int64_t index) { return Row{string_scalar((*strings)[index])}; }};
}

Column path_column(const StringsPtr& paths) {
  return {paths->size(), [paths](std::int64_t index) {
            const std::string_view path = (*paths)[index];
            return Row{from_file(string_scalar(path), std::string(path))};
          }};
}

Column index_column(std::int64_t rows) {
  return {rows, [](std::int64_t index) { return Row{Tensor::scalar(index, DType::Int64)}; }};
}

Column random_column(std::int64_t rows, DType dtype, const Shape& shape, std::uint64_t seed) {
  return {rows, [=](std::int64_t index) { return Row{noise(dtype, shape, Random(mixed(seed, index)))}; }};
}

Column file_column(const std::string& folder, const StringsPtr& names, bool as_text) {
  return {names->size(), [=](std::int64_t index) {
            const std::string_view name = (*names)[index];
            std::string path = name.starts_with('/') ? "" : folder;
            path += name;
            Tensor contents = read_bytes(path);
            if (as_text)
              contents = string_scalar({contents.data<char>(), contents.data<char>() + contents.size()});
            return Row{from_file(contents, std::move(path))};
          }};
}

Column record_column(const Records& records, const Ints& shape, const Ints& strides, std::int64_t start) {
  ensure(shape.size() == 3 && strides.size() == 3, "an image has three axes");
  std::int64_t last = start;
  for (int axis = 0; axis < 3; ++axis) last += (shape[axis] - 1) * strides[axis];
  ensure(last < records.size, "an image lies within its record");
  const auto read = [=](std::int64_t index) {
    std::size_t file = 0;
    for (; index >= records.counts[file]; ++file) index -= records.counts[file];
    const Tensor record =
        read_bytes(records.paths[file], io::Extent{records.offset + index * records.size, records.size});
    const std::int64_t height = shape[0];
    const std::int64_t width = shape[1];
    const std::int64_t channels = shape[2];
    const std::int64_t step = strides[1];
    Tensor image = Tensor::empty({DType::UInt8, {height, width, channels}});
    for (std::int64_t y = 0; y < height; ++y) {
      for (std::int64_t c = 0; c < channels; ++c) {
        const std::byte* from = record.bytes() + start + y * strides[0] + c * strides[2];
        std::byte* to = image.bytes() + y * width * channels + c;
        for (std::int64_t x = 0; x < width; ++x) to[x * channels] = from[x * step];
      }
    }
    return Row{image};
  };
  return {std::reduce(records.counts.begin(), records.counts.end()), read};
}

Column transformed(const Column& column, const std::vector<Transform>& transforms) {
  const auto read = [first = column.read, transforms](std::int64_t index) {
    Row row = first(index);
    const std::string path = file_of(row);
    naming_file(path, [&] {
      for (const Transform& transform : transforms) row = transform.apply(std::move(row));
    });
    if (!path.empty() && !row.empty()) row[0] = from_file(row[0], path);
    return row;
  };
  return {column.rows, read, column.is_callback || std::ranges::any_of(transforms, &Transform::is_callback)};
}

FileReader table_reader(const Names& paths, const std::vector<Table>& tables) {
  ensure(!paths.empty() && paths.size() == tables.size(), "each file has a table");
  const auto table_of = [=](const std::string& path) {
    return tables.at(std::ranges::find(paths, path) - paths.begin());
  };
  const auto open = [table_of](const std::string& path) -> Stream {
    return [table = table_of(path), next = std::int64_t{0}]() mutable -> std::optional<Row> {
      if (next == table.rows) return std::nullopt;
      return table.read.apply({Tensor::scalar(next++, DType::Int64)});
    };
  };
  return {tables[0].columns, open, [table_of](const std::string& path) { return table_of(path).rows; }};
}

Table joined(const Names& names, const std::vector<Column>& columns) {
  const std::int64_t rows = columns.at(0).rows;
  for (const Column& column : columns) {
    if (column.rows == rows) continue;
    throw RuntimeError("the columns {} must be equally long, but the files give {} and {} rows",
                       quoted(names), rows, column.rows);
  }
  const auto read = [columns](const Row& position) {
    Row row;
    for (const Column& column : columns) {
      for (Tensor& value : column.read(*position[0].data<std::int64_t>())) row.push_back(std::move(value));
    }
    return row;
  };
  return {names, rows, {read, std::ranges::any_of(columns, &Column::is_callback)}};
}

}  // namespace ascus::data
