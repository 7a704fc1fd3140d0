// Conversions between Python's values and the library's. All of them need the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <stigmo/stigmo.hpp>

namespace stigmo::python {

namespace nb = nanobind;
using namespace nb::literals;
using Path = std::filesystem::path;

template <std::size_t size>
struct Annotation {
  constexpr Annotation(const char (&given)[size]) { std::copy_n(given, size, text); }
  char text[size]{};
};

/// Any Python object, shown under a type's name in the stubs. The code that uses the object checks its type,
/// and so can give a precise error.
template <Annotation annotation>
class Typed : public nb::object {
 public:
  static constexpr auto Name = nb::detail::const_name(annotation.text);  // NOLINT(*-identifier-naming)
  static bool check_(nb::handle /*any*/) { return true; }                // NOLINT(*-identifier-naming)
  using object::object;
  Typed(nb::object any) : object{std::move(any)} {}
};

using ArrayLike = Typed<"numpy.typing.ArrayLike">;
using EdgesName = Typed<"typing.Literal['torus', 'box', 'wrap-x', 'wrap-y']">;
using Settings = Typed<"collections.abc.Mapping[str, object]">;
/// x, y, width and height; or in a volume x, y, z, width, height and depth.
using Area = std::vector<int64>;

/// These look up a function in _support.py, and a class in results.py.
nb::object support(const char* name);
nb::object result_type(const char* name);

template <class T>
using Packed = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
template <class T>
using Numpy = nb::ndarray<nb::numpy, T>;

/// Converts an array of any type and layout, or throws an InputError that calls it `name`. In `shape`, -1
/// leaves an axis free.
template <class T>
Packed<T> packed(nb::handle values, const std::string& name, std::optional<std::vector<int64>> shape = {}) {
  return nb::cast<Packed<T>>(support("packed")(values, nb::detail::dtype_traits<T>::name.text, name, shape));
}

/// The array's elements, or consecutive groups of them as structs.
template <class Item, class T>
std::span<const Item> items_of(const Packed<T>& array) {
  return {reinterpret_cast<const Item*>(array.data()), array.nbytes() / sizeof(Item)};
}

/// Hands the memory to NumPy. An item that is a struct of several T becomes a last axis.
template <class T, class Item>
Numpy<T> numpy_of(std::vector<Item> items, std::vector<std::size_t> shape = {}) {
  if (shape.empty()) shape = {items.size()};
  if constexpr (sizeof(Item) > sizeof(T)) shape.push_back(sizeof(Item) / sizeof(T));
  auto* kept = new std::vector<Item>{std::move(items)};
  const nb::capsule owner{kept, [](void* data) noexcept { delete static_cast<std::vector<Item>*>(data); }};
  return Numpy<T>(kept->data(), shape.size(), shape.data(), owner);
}

template <class T, class Item>
Numpy<T> numpy_of(Raster<Item> raster) {
  std::vector<std::size_t> shape{static_cast<std::size_t>(raster.height),
                                 static_cast<std::size_t>(raster.width)};
  if (raster.depth != 0) shape.insert(shape.begin(), raster.depth);
  return numpy_of<T>(std::move(raster.cells), shape);
}

/// From an array of two dimensions, or of three for a volume. `T` is how NumPy holds a `Cell`.
template <class Cell, class T = Cell>
Raster<Cell> raster_of(nb::handle values, const char* name) {
  const nb::object given = support("numbers")(values, name);
  const bool is_volume = nb::cast<int>(given.attr("ndim")) == 3;
  const auto array = packed<T>(given, name, std::vector<int64>(is_volume ? 3 : 2, -1));
  const auto side = [&](std::size_t from_last) {
    const std::size_t length = array.shape(array.ndim() - 1 - from_last);
    if (length >> 31 != 0) throw InputError{name + std::string{" is too large"}};
    return static_cast<int32>(length);
  };
  const auto cells = items_of<Cell>(array);
  return {side(0), side(1), {cells.begin(), cells.end()}, is_volume ? side(2) : 0};
}

/// From an array or the path of a map. None stands for no walls. A file of a volume needs its `depth`.
Walls walls_of(const std::optional<ArrayLike>& walls, int64 depth = 0);
/// The table that a constructor's `walls` or `table` gives.
NeighborTable table_of(const std::optional<ArrayLike>& walls, const std::optional<NeighborTable>& table,
                       Edges edges, int64 depth);
Rectangle rectangle_of(const Area& area);
Box box_of(const Area& area);

/// "KEY=VALUE" for each item of a mapping.
std::vector<std::string> settings_of(const std::optional<nb::object>& settings);

/// The index of `given` in `names`. Throws InputError if it is absent.
std::size_t keyword(nb::handle given, const char* what, const std::vector<std::string>& names);
Edges edges_of(const EdgesName& name);

Typed<"stigmo.results.FieldSummary"> to_python(const FieldSummary& summary);
Typed<"stigmo.results.PopulationSummary"> to_python(const PopulationSummary& summary);
Typed<"stigmo.results.WorldSummary"> to_python(const WorldSummary& summary);

}  // namespace stigmo::python
