// Checks of what users pass to a grid. Each throws an InputError that names the first wrong item.
#pragma once

#include <stigmo/engine/engine.hpp>
#include <stigmo/engine/view.hpp>
#include <stigmo/objects/detail/field.hpp>

namespace stigmo::detail {

/// Positions are counted in 32 bits on the device.
void check_position_count(std::size_t count);
/// The cell of a coordinate, wrapped if the axis wraps. None beyond a closed edge, or if it is not finite.
std::optional<int32> locate_on_axis(double at, int32 length, bool wraps);
void check_position(const FieldShape& shape, Position position, int64 index);
/// Checks position number `index`, and then the value that is to be written there.
void check_entry(const FieldShape& shape, Position position, float value, int64 index);
/// There must be as many of `what` as there are positions.
void check_one_each(int64 count, const char* what, int64 positions);
/// For a call that takes positions in a plane.
void require_plane(const Field& field);
/// The same positions as cells of the volume's lattice, which the calls for a plane take.
std::vector<Position> places_of(const FieldShape& shape, Items<Position3> positions);
/// For messages: "(3, 4)", or in a volume "(3, 4, 5)".
std::string cell_text(const FieldShape& shape, Cell place);
/// For a call that takes or gives a view.
void require_whole(const Field& field, const char* remedy);

inline bool is_allowed_value(float value) { return stigmo::abs(value) <= value_limit; }
[[noreturn]] void refuse_value(float value, const std::string& what);

/// Throws nothing, but warns once for each field of a rate that is too small for float32.
void warn_of_tiny_rates(Field& field, float diffusion, float evaporation);

void check_area(const FieldShape& shape, Rectangle area);
void check_box(const FieldShape& shape, Box box);
/// The part of a box that lies in its layer number `index`, in the rows of the lattice.
Rectangle area_in_layer(const FieldShape& shape, Box box, int64 index);
/// `values` must fill `area`.
void check_values(const FieldShape& shape, Items<float> values, Rectangle area);
/// The same check for values on `engine`. It waits for the engine.
void check_values(const FieldShape& shape, Engine& engine, const View<const float, 2>& values,
                  Rectangle area);

inline Rectangle whole_area(const FieldShape& shape) { return {0, 0, shape.width, shape.height}; }

/// The table of a grid of this shape with these walls. An empty raster stands for no walls.
NeighborTable table_for_walls(const FieldShape& shape, const Walls& walls);

}  // namespace stigmo::detail
