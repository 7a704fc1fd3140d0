#pragma once

#include <stigmo/config/detail/model_description.hpp>

namespace stigmo::detail {

/// Paints `values`, which are the cells of a band of whole rows.
void paint_band(const Paint& paint, uint64 seed, uint64 stream, Rectangle band, std::span<float> values);

/// Gives a new field its initial value or map, and its paint. Each process computes its own rows, a band at a
/// time. A cell's value depends only on the seed, the field's name and the cell.
void set_first_values(const World& world, const FieldDescription& field, uint64 seed);

}  // namespace stigmo::detail
