// A grid's calls at positions, for arrays on the host or on the grid's GPU.
#include "positions.hpp"

#include "dlpack.hpp"
#include "loan.hpp"

namespace stigmo::python {
namespace {

using MaybePositions = std::optional<ArrayLike>;
using Anything = Typed<"typing.Any">;

constexpr const char* no_headings =
    "a volume has no headings: ask for uphill_cell, downhill_cell or gradient instead";

/// Rows of (x, y). The span from `points()` is valid for as long as this object lives.
struct HostPositions {
  explicit HostPositions(nb::handle given) : array{packed<double>(given, "positions", {{-1, 2}})} {}
  std::span<const Position> points() const { return items_of<Position>(array); }
  Packed<double> array;
};

struct Write {
  Future<void> done;
  bool uses_gpu_arrays;
};

Packed<double> positions_in_volume(nb::handle given) { return packed<double>(given, "positions", {{-1, 3}}); }

/// Queues a deposit, or else a `set`, with a value for each position. `Field` is PheromoneGrid or Volume.
template <class Field, class Positions, class Values>
Future<void> queue_write(const Grid& grid, bool adds, const Positions& positions, const Values& values) {
  return queue_on(grid, [&] {
    if (adds) return Field{grid}.deposit(positions, values);
    if constexpr (std::is_convertible_v<Positions, PositionView>) {
      return grid.set_from(positions, values);
    } else {
      return Field{grid}.set(positions, values);
    }
  });
}

/// The same for values on the host, where a single value applies to all `count` positions.
template <class Field, class Positions>
Future<void> write_from_host(const Grid& grid, bool adds, const Positions& positions, std::size_t count,
                             const ArrayLike& values) {
  const std::string name = adds ? "amounts" : "values";
  const auto array = packed<float>(values, name);
  if (array.ndim() > 1) throw InputError{name + " must be a number, or one for each position"};
  if (array.ndim() == 1) return queue_write<Field>(grid, adds, positions, items_of<float>(array));
  if (!adds) return queue_write<Field>(grid, adds, positions, std::vector<float>(count, *array.data()));
  return queue_on(grid, [&] { return Field{grid}.deposit(positions, *array.data()); });
}

Write write_at(const Grid& grid, bool adds, const ArrayLike& where, const ArrayLike& values) {
  // A volume takes its positions and values from the host.
  if (grid.depth() != 0) {
    const auto rows = positions_in_volume(where);
    return {write_from_host<Volume>(grid, adds, items_of<Position3>(rows), rows.shape(0), values), false};
  }
  Loan loan{grid};
  const auto lent = loan.positions(where);
  if (!lent) {
    const HostPositions host{where};
    return {write_from_host<PheromoneGrid>(grid, adds, host.points(), host.points().size(), values), false};
  }
  const auto lent_values = loan.floats(values);
  const Future<void> done = lent_values
                                ? queue_write<PheromoneGrid>(grid, adds, lent->view, *lent_values)
                                : write_from_host<PheromoneGrid>(grid, adds, lent->view, lent->count, values);
  loan.lasts_until(done);
  return {done, true};
}

Pending pending_write(const Grid& grid, const Future<void>& done) {
  return {grid.session, done, [](const Future<void>& future) {
            future.get();
            return nb::none();
          }};
}

/// A write from GPU arrays waits, so that it raises what is wrong with them, and they are free again on
/// return.
void finish_write(const Grid& grid, const Write& write) {
  if (write.uses_gpu_arrays) pending_write(grid, write.done).result();
}

auto finish_write(const Nowait<Grid>& grid, const Write& write) {
  return deliver<Typed<"None">>(grid, pending_write(grid, write.done));
}

/// One query, whose answers are an `Item` of one or two `T`.
template <class T, class Item>
struct Query {
  using Answers = Numpy<T>;

  std::function<Future<std::vector<Item>>(Items<Position>)> from_host;
  std::function<Future<void>(const PositionView&, const View<Item>&)> into_view;
  /// The same query in a volume, if there is one.
  std::function<Pending(Items<Position3>)> in_volume{};

  /// `ask(volume, positions)` gives the answers. The grid must outlive the query.
  template <class Ask>
  Query& or_in_volume(const Grid& grid, Ask ask) {
    in_volume = [&grid, ask](Items<Position3> positions) {
      return queued(
          grid.session, grid, [&] { return ask(Volume{grid}, positions); },
          [](auto answers) { return numpy_of<T>(std::move(answers)); });
    };
    return *this;
  }

  /// `out` is None, an array, or "device".
  Pending at(const Grid& grid, const ArrayLike& where, nb::handle out) const {
    if (grid.depth() != 0) {
      if (!in_volume) throw InputError{no_headings};
      if (!out.is_none())
        throw InputError{"a volume's answers come in a new array on the host, so it takes no `out`"};
      return in_volume(items_of<Position3>(positions_in_volume(where)));
    }
    const bool wants_new = nb::isinstance<nb::str>(out) && keyword(out, "out", {"device"}) == 0;
    const bool is_on_gpu = dlpack_device_of(grid).first == nb::device::cuda::value;
    const bool stays_on_gpu = wants_new ? is_on_gpu : !out.is_none() && !support("gpu_of")(out).is_none();
    const nb::object target = wants_new ? nb::none() : nb::borrow(out);
    Loan loan{grid};
    if (const auto lent = loan.positions(where))
      return stays_on_gpu ? on_gpu(grid, loan, *lent, target) : to_host(grid, loan, *lent, target);

    const HostPositions positions{where};
    const int64 count = std::ssize(positions.points());
    if (!stays_on_gpu) {
      const auto convert = converter(target, count);
      return queued(grid.session, grid, [&] { return from_host(positions.points()); }, convert);
    }
    const auto uploaded = queue_on(grid, [&] {
      Buffer<Position> buffer{grid.engine(), count};
      if (count != 0) buffer.upload(positions.points());
      return buffer;
    });
    return on_gpu(grid, loan, {uploaded, count}, target);
  }

 private:
  static std::vector<std::size_t> shape_of(int64 count) {
    std::vector<std::size_t> shape{static_cast<std::size_t>(count)};
    if constexpr (sizeof(Item) > sizeof(T)) shape.push_back(sizeof(Item) / sizeof(T));
    return shape;
  }

  /// Checks `out`, which is None or on the host. Returns the function that makes the call's result.
  static auto converter(const nb::object& out, int64 count) {
    const nb::object target = out.is_none() ? out : support("writable")(out, type_name(), shape_of(count));
    return [out, target](std::vector<Item> answers) -> nb::object {
      nb::object array = nb::cast(numpy_of<T>(std::move(answers)));
      if (out.is_none()) return array;
      target[nb::ellipsis{}] = array;
      return out;
    };
  }

  static const char* type_name() { return nb::detail::dtype_traits<T>::name.text; }

  Pending to_host(const Grid& grid, Loan& loan, const Loan::Positions& positions,
                  const nb::object& out) const {
    const auto convert = converter(out, positions.count);
    const auto answers = queue_on(grid, [&] { return Buffer<Item>{grid.engine(), positions.count}; });
    const Future<void> checked = queue_on(grid, [&] { return into_view(positions.view, answers); });
    loan.lasts_until(checked);
    return {grid.session, queue_on(grid, [&] { return answers.download(); }),
            [checked, convert](const auto& downloaded) {
              checked.get();
              return convert(downloaded.get());
            }};
  }

  /// Makes a new array if `out` is None.
  Pending on_gpu(const Grid& grid, Loan& loan, const Loan::Positions& positions, nb::object out) const {
    const std::vector<std::size_t> shape = shape_of(positions.count);
    if (out.is_none()) out = new_gpu_array(grid, nb::dtype<T>(), shape);
    const auto answers = loan.output(out, nb::dtype<T>(), shape);
    if (!answers) {
      const std::string place = grid.is_split() ? "the host, since the grid is split" : grid.engine().name();
      support("refuse_out")(type_name(), shape, "with packed rows on " + place);
    }
    const Future<void> done =
        queue_on(grid, [&] { return into_view(positions.view, answers->template as<Item>()); });
    loan.lasts_until(done);
    return {grid.session, done, [out](const Future<void>& future) {
              future.get();
              return out;
            }};
  }
};

Ties argument_of(std::optional<uint64> seed) { return {seed}; }
int32 argument_of(int32 radius) { return radius; }

// Each of these gives a grid's query with its own arguments bound. The grid must outlive it.

using G = PheromoneGrid;

/// Takes the query's two member functions, and their last arguments.
template <class Made, class FromHost, class IntoView, class... Extra>
Made bound(const Grid& grid, FromHost from_host, IntoView into_view, Extra... extra) {
  return {[=, &grid](const auto& positions) { return (grid.*from_host)(positions, extra...); },
          [=, &grid](const auto& positions, const auto& answers) {
            return (grid.*into_view)(positions, answers, extra...);
          }};
}

Query<float, float> value_query(const Grid& grid) {
  return bound<Query<float, float>>(grid, &G::get, &G::get_into)
      .or_in_volume(grid, std::mem_fn(&Volume::get));
}

template <bool is_uphill>
Query<float, float> heading_query(const Grid& grid, std::optional<uint64> seed) {
  return bound<Query<float, float>>(grid, is_uphill ? &G::uphill : &G::downhill,
                                    is_uphill ? &G::uphill_into : &G::downhill_into, Ties{seed});
}

template <bool is_uphill>
Query<int32, Cell> cell_query(const Grid& grid, std::optional<uint64> seed) {
  return bound<Query<int32, Cell>>(grid, is_uphill ? &G::uphill_cell : &G::downhill_cell,
                                   is_uphill ? &G::uphill_cell_into : &G::downhill_cell_into, Ties{seed})
      .or_in_volume(grid, [seed](const Volume& volume, Items<Position3> positions) {
        return is_uphill ? volume.uphill_cell(positions, {seed}) : volume.downhill_cell(positions, {seed});
      });
}

Query<float, Gradient> gradient_query(const Grid& grid) {
  return bound<Query<float, Gradient>>(grid, &G::gradient, &G::gradient_into)
      .or_in_volume(grid, std::mem_fn(&Volume::gradient));
}

template <bool is_circular>
Query<float, float> mean_query(const Grid& grid, int32 radius) {
  auto query =
      bound<Query<float, float>>(grid, is_circular ? &G::circular_mean : &G::window_mean,
                                 is_circular ? &G::circular_mean_into : &G::window_mean_into, radius);
  if (is_circular) return query;
  return query.or_in_volume(grid, [radius](const Volume& volume, Items<Position3> positions) {
    return volume.window_mean(positions, radius);
  });
}

/// A query's two forms for every cell. A null `in_volume` stands for none.
template <class InPlane, class InVolume = std::nullptr_t>
struct Maps {
  InPlane in_plane;
  InVolume in_volume{};

  template <class... Argument>
  Pending of(const Grid& grid, Argument... arguments) const {
    const auto convert = [](auto cells) { return numpy_of<float>(std::move(cells)); };
    if (grid.depth() == 0)
      return queued(grid.session, grid, [&] { return (grid.*in_plane)(arguments...); }, convert);
    if constexpr (std::is_null_pointer_v<InVolume>) {
      throw InputError{no_headings};
    } else {
      return queued(grid.session, grid, [&] { return (Volume{grid}.*in_volume)(arguments...); }, convert);
    }
  }
};
template <class... Form>
Maps(Form...) -> Maps<Form...>;

/// Binds a query twice: with a new NumPy array as its result, and with `out`. `map` is null if the query has
/// no form for every cell. `keywords` name the arguments in `Extra`.
template <class Self, class Made, class Map, class... Extra, class... Keyword>
void bind_query(nb::class_<Self>& type, const char* name, const char* help,
                Made (*make)(const Grid&, Extra...), Map map, const Keyword&... keywords) {
  const auto define = [&](const auto& function, const auto& positions) {
    if constexpr (sizeof...(Extra) == 0) {
      type.def(name, function, positions, help);
    } else {
      type.def(name, function, positions, nb::kw_only(), keywords..., help);
    }
  };
  const auto at = [make](const Self& self, const ArrayLike& where, Extra... extra) {
    return deliver<typename Made::Answers>(self, make(self, extra...).at(self, where, nb::none()));
  };
  if constexpr (std::is_null_pointer_v<Map>) {
    define(at, "positions"_a);
  } else {
    const auto at_or_everywhere = [at, map](const Self& self, const MaybePositions& where, Extra... extra) {
      if (where) return at(self, *where, extra...);
      return deliver<typename Made::Answers>(self, map.of(self, argument_of(extra)...));
    };
    define(at_or_everywhere, "positions"_a = nb::none());
  }
  type.def(
      name,
      [make](const Self& self, const ArrayLike& where, const Typed<"object">& out, Extra... extra) {
        return deliver<Anything>(self, make(self, extra...).at(self, where, out));
      },
      "positions"_a, nb::kw_only(), "out"_a.none(), keywords...,
      "Fills and returns `out`, or with out='device' returns a new array on the grid's device.");
}

template <class Self>
void bind_calls(nb::class_<Self>& type) {
  type.def(
      "set",
      [](const Self& self, const ArrayLike& positions, const ArrayLike& values) {
        return finish_write(self, write_at(self, false, positions, values));
      },
      "positions"_a, "values"_a, "Where positions share a cell, the last one wins.");
  type.def(
      "deposit",
      [](const Self& self, const ArrayLike& positions, const ArrayLike& amounts) {
        return finish_write(self, write_at(self, true, positions, amounts));
      },
      "positions"_a, "amounts"_a,
      "Adds one amount, or one each, at rows of (x, y). Their order does not matter.");

  bind_query(type, "get", "The values at positions.", value_query, nullptr);
  bind_query(type, "uphill",
             "The heading of the largest open neighbor, or NO_HEADING. A seed breaks ties at random.",
             heading_query<true>, Maps{&G::uphill_map}, "seed"_a = nb::none());
  bind_query(type, "downhill", "The same for the smallest.", heading_query<false>, Maps{&G::downhill_map},
             "seed"_a = nb::none());
  bind_query(type, "uphill_cell", "That neighbor's (x, y), or the position's own cell if none is open.",
             cell_query<true>, nullptr, "seed"_a = nb::none());
  bind_query(type, "downhill_cell", "The same for the smallest.", cell_query<false>, nullptr,
             "seed"_a = nb::none());
  bind_query(type, "gradient", "Sobel's, with a last axis of (x, y).", gradient_query,
             Maps{&G::gradient_map, &Volume::gradient_map});
  bind_query(type, "window_mean", "The mean of the open cells within `radius` along both axes.",
             mean_query<false>, Maps{&G::window_mean_map, &Volume::window_mean_map}, "radius"_a);
  bind_query(type, "circular_mean", "The same for a field of headings, or NO_HEADING where they cancel.",
             mean_query<true>, Maps{&G::circular_mean_map}, "radius"_a);
}

}  // namespace

void bind_positions(nb::class_<Grid>& type, nb::class_<Nowait<Grid>>& nowait) {
  bind_calls(type);
  bind_calls(nowait);
}

}  // namespace stigmo::python
