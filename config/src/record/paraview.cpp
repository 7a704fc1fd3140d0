#include "record/paraview.hpp"

#include <fmt/format.h>

#include <charconv>
#include <numeric>
#include <stigmo/objects/detail/writers.hpp>

namespace stigmo::detail {
namespace {

constexpr int64 vtk_block_items = 1 << 16;

/// XML that refers to raw arrays, which follow it in the same file.
class VtkFile {
 public:
  /// Appends the bytes of `count` tuples from `first` on.
  using Source = std::function<void(int64 first, int64 count, std::string& bytes)>;

  VtkFile(const char* type, const std::string& attributes, int64 step) : type_{type} {
    xml = fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="{0}" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<{0}{1}>
<FieldData><DataArray type="Float64" Name="TimeValue" NumberOfTuples="1" format="ascii">{2}</DataArray></FieldData>
)",
                      type, attributes, step);
  }

  void add_array(const std::string& name, const ItemType& type, int64 components, int64 tuples,
                 Source source) {
    xml += fmt::format(
        R"(<DataArray type="{}" Name="{}" NumberOfComponents="{}" format="appended" offset="{}"/>)"
        "\n",
        type.vtk_name, name, components, offset_);
    arrays_.push_back({tuples * components * type.bytes, tuples, std::move(source)});
    offset_ += int64{sizeof(int64)} + arrays_.back().bytes;
  }

  void add_arrays(const char* element, std::span<const NamedArray> arrays, int64 first_item, int64 items) {
    xml += fmt::format("<{}>\n", element);
    for (const NamedArray& named : arrays) {
      add_array(named.first, named.second->type(), 1, items,
                [=](int64 first, int64 count, std::string& bytes) {
                  named.second->read(first_item + first, count, bytes);
                });
    }
    xml += fmt::format("</{}>\n", element);
  }

  void write(const std::filesystem::path& path) const {
    OutputFile file{path};
    file.write(fmt::format("{}</Piece>\n</{}>\n<AppendedData encoding=\"raw\">\n_", xml, type_));
    for (const Array& array : arrays_) {
      file.write(value_to_bytes(array.bytes));
      std::string bytes;
      for (int64 first = 0; first < array.tuples; first += vtk_block_items, bytes.clear()) {
        array.source(first, min(vtk_block_items, array.tuples - first), bytes);
        file.write(bytes);
      }
    }
    file.write("\n</AppendedData>\n</VTKFile>\n");
    file.commit();
  }

  std::string xml;

 private:
  struct Array {
    int64 bytes;
    int64 tuples;
    Source source;
  };

  const char* type_;
  std::vector<Array> arrays_;
  int64 offset_ = 0;
};

std::string vtk_file_name(const std::string& name, int64 step, const char* extension) {
  return fmt::format("{}_{:08}.{}", name, step, extension);
}

}  // namespace

void write_vtk_image(const std::filesystem::path& folder, int64 step, MapSize size,
                     std::span<const NamedArray> fields, int64 entry) {
  const std::string extent = fmt::format("0 {} 0 {} 0 {}", size.width, size.height, size.depth);
  VtkFile file{"ImageData", fmt::format(R"( WholeExtent="{}" Origin="0 0 0" Spacing="1 1 1")", extent), step};
  file.xml += fmt::format("<Piece Extent=\"{}\">\n", extent);
  const int64 cells = fields[0].second->entry_items();
  file.add_arrays("CellData", fields, entry * cells, cells);
  file.write(folder / vtk_file_name("fields", step, "vti"));
}

void write_vtk_points(const std::filesystem::path& folder, const std::string& name, int64 step,
                      std::span<ZarrArray* const> axes, std::span<const NamedArray> columns, int64 first_row,
                      int64 rows) {
  VtkFile file{"PolyData", "", step};
  file.xml += fmt::format("<Piece NumberOfPoints=\"{0}\" NumberOfVerts=\"{0}\">\n<Points>\n", rows);
  file.add_array("Points", axes[0]->type(), 3, rows, [&](int64 first, int64 count, std::string& bytes) {
    bytes.resize(count * 3 * sizeof(float));
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      std::string column;
      axes[axis]->read(first_row + first, count, column);
      for (int64 row = 0; row < count; ++row)
        std::memcpy(&bytes[(row * 3 + axis) * sizeof(float)], &column[row * sizeof(float)], sizeof(float));
    }
  });
  // ParaView shows only the points that belong to a cell, so each is a vertex.
  file.xml += "</Points>\n<Verts>\n";
  for (const int32 start : {0, 1}) {
    file.add_array(start == 0 ? "connectivity" : "offsets", {"", "Int32", 4}, 1, rows,
                   [=](int64 first, int64 count, std::string& bytes) {
                     std::vector<int32> numbers(count);
                     std::iota(numbers.begin(), numbers.end(), static_cast<int32>(first + start));
                     bytes = to_bytes<int32>(numbers);
                   });
  }
  file.xml += "</Verts>\n";
  file.add_arrays("PointData", columns, first_row, rows);
  file.write(folder / vtk_file_name(name, step, "vtp"));
}

void remove_vtk_files(const std::filesystem::path& folder, int64 first_step) {
  if (!is_directory(folder)) return;
  remove_abandoned_files(folder);
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    const std::string name = entry.path().filename();
    const std::size_t mark = name.rfind('_');
    int64 step = -1;
    if (mark != name.npos) std::from_chars(&name[mark + 1], &name.back(), step);
    if (step >= first_step && (name == vtk_file_name("fields", step, "vti") ||
                               name == vtk_file_name(name.substr(0, mark), step, "vtp")))
      remove(entry.path());
  }
}

}  // namespace stigmo::detail
