// What recording a field costs a run.
#include <fmt/format.h>
#include <unistd.h>

#include <stigmo/config/output.hpp>

#include "bench/cases.hpp"
#include "bench/mold.hpp"

namespace stigmo::bench {
namespace {

/// A folder among the system's temporary files, which lasts as long as the object.
struct TemporaryFolder {
  TemporaryFolder() = default;
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    remove_all(path, ignored);
  }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("stigmo-bench-{}", getpid());
};

Row record_row(const Bench& bench, const Mold& mold, const std::string& what,
               const std::vector<std::string>& settings, int64 every, int64 records) {
  const TemporaryFolder folder;
  const World recorded = mold.make(bench.single, 1);
  const World plain = mold.make(bench.single, 1);
  Record record{recorded, folder.path / "record.zarr", settings};
  const auto run_and_record = [&] {
    for (int64 round = 0; round < records; ++round) {
      record.add();
      recorded.run(every).get();
    }
    record.commit();
  };
  Row row{fmt::format("{}, recording {} every {} steps", mold.describe(), what, every),
          "the same run with no record",
          bench.race(run_and_record, [&] { plain.run(records * every).get(); }, 2).per(records * every)};
  row.checked = recorded.summary().get().digest == plain.summary().get().digest &&
                exists(folder.path / "record.zarr/step/0");
  return row;
}

}  // namespace

Rows record_case(const Bench& bench) {
  const Mold mold = Mold::on_torus(bench.side(4096, 512, 32));
  const int64 every = bench.size(1000, 100, 2);
  return {record_row(bench, mold, "a field", {"agents=[]"}, every, 8),
          record_row(bench, mold, "all agents", {"fields=[]"}, every, 4),
          record_row(bench, mold, "three agents", {"fields=[]", "agents={population='mold', ids=[1, 2, 3]}"},
                     1, every)};
}

}  // namespace stigmo::bench
