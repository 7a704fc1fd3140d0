// Records and figures.
#include <mutex>
#include <stigmo/objects/detail/field.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "world.hpp"

namespace stigmo::python {
namespace {

/// Python's threads may share a record.
struct HeldRecord {
  void use(const std::function<void(Record&)>& action) {
    when_idle(world, [&] {
      const std::lock_guard lock{mutex};
      if (!record) throw StateError{"the record is closed"};
      action(*record);
    });
  }

  void close() {
    without_gil([&] {
      const std::lock_guard lock{mutex};
      if (!record) return;
      Record last = std::move(*record);
      record.reset();
      last.commit();
    });
  }

  HeldWorld world;
  std::optional<Record> record;
  std::mutex mutex{};
};

void draw(const HeldWorld& world, const Path& file, const std::vector<std::string>& settings) {
  when_idle(world, [&] {
    world.model ? write_figure(*world.model, world, file, settings) : write_figure(world, file, settings);
  });
}

}  // namespace

void bind_output(nb::module_& module, nb::class_<HeldWorld>& type) {
  nb::class_<HeldRecord>(module, "Record",
                         "A Zarr store of a world's fields and agents over time, for xarray.")
      .def(
          "__init__",
          [](HeldRecord* self, const HeldWorld& world, const Path& folder, const nb::kwargs& given) {
            const std::vector<std::string> settings = settings_of(given);
            new (self) HeldRecord{world, when_idle(world, [&] { return Record{world, folder, settings}; })};
          },
          "world"_a, "folder"_a, "settings"_a,
          "Replaces any record in the folder. The keywords are the keys of [output.record].")
      .def(
          "add", [](HeldRecord& self) { self.use(&Record::add); },
          "Copies the present state, which other threads then write.")
      .def(
          "commit", [](HeldRecord& self) { self.use(&Record::commit); },
          "Returns when all that has been added is on the disk.")
      .def("close", &HeldRecord::close, "Commits, and lets others write to the folder.")
      .def(
          "__enter__", [](HeldRecord& self) -> HeldRecord& { return self; }, nb::rv_policy::reference)
      .def("__exit__", [](HeldRecord& self, const nb::args& /*error*/) { self.close(); });

  type.def(
      "write_figure",
      [](const HeldWorld& self, const Path& file, const nb::kwargs& given) {
        draw(self, file, settings_of(given));
      },
      "file"_a, "view"_a,
      "Draws a .png, .pdf or .svg. The keywords are the keys of a view, and change the first view of the "
      "world's model.");
  type.def("_repr_png_", [](const HeldWorld& self) -> std::optional<nb::bytes> {
    if (detail::shape_of(self).neighbors == 0) return {};  // a graph
    const auto write = [&](const Path& path) { draw(self, path, {}); };
    return nb::bytes{support("written_by")(nb::cpp_function(write))};
  });
}

}  // namespace stigmo::python
