// Files in VTK's XML formats, which are copied from a record's arrays a block at a time. ParaView opens files
// whose names differ only in their numbers as one series, and takes each file's step for its time.
#pragma once

#include <stigmo/objects/files.hpp>

#include "record/zarr_array.hpp"

namespace stigmo::detail {

/// An array, with the name that ParaView shows.
using NamedArray = std::pair<std::string, ZarrArray*>;

/// Writes fields_STEP.vti, from one entry of each field.
void write_vtk_image(const std::filesystem::path& folder, int64 step, MapSize size,
                     std::span<const NamedArray> fields, int64 entry);
/// Writes NAME_STEP.vtp, from some rows of a table. `axes` has x, y and in a volume z.
void write_vtk_points(const std::filesystem::path& folder, const std::string& name, int64 step,
                      std::span<ZarrArray* const> axes, std::span<const NamedArray> columns, int64 first_row,
                      int64 rows);
/// Removes such files from `first_step` on.
void remove_vtk_files(const std::filesystem::path& folder, int64 first_step);

}  // namespace stigmo::detail
