// runs.csv after a user has deleted a row, and an editor or a spreadsheet has saved it again.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stigmo/config/sweep.hpp>

#include "support/scratch.hpp"

namespace stigmo {
namespace {

using testing::HasSubstr;

class SavedAgain : public testing::Test {
 protected:
  using Row = std::vector<std::string>;
  using Table = std::vector<Row>;
  enum Column { seed = 1, digest = 5, sum = 6 };

  /// Of the nine runs, the three that fail have an error with commas and quotes. Run 0 is deleted.
  SavedAgain() {
    run_sweep(registry, sweep, {scratch / "whole"});
    whole = scratch.lines("whole/runs.csv");
    std::istringstream text{scratch.read("whole/runs.csv")};
    for (std::string line; std::getline(text, line);) {
      if (line.starts_with("0,")) continue;
      std::istringstream cells{line + ','};
      Row& row = table.emplace_back(sweep.columns().size());
      for (std::string& cell : row) std::getline(cells, cell, &cell == &row.back() ? '\n' : ',');
      row.back().pop_back();
    }
  }

  static std::string joined(const Table& rows, const char* separator = ",", const char* end = "\n") {
    std::string text;
    for (const Row& row : rows) text += fmt::format("{}{}", fmt::join(row, separator), end);
    return text;
  }
  /// Changes each cell but the errors.
  Table with_cells(const std::function<std::string(std::string)>& change) const {
    Table changed = table;
    for (Row& row : changed) std::transform(row.begin(), row.end() - 1, row.begin(), change);
    return changed;
  }
  Table with_numbers(Column column, const char* format) const {
    Table changed = table;
    for (auto row = changed.begin() + 1; row != changed.end(); ++row) {
      std::string& cell = (*row)[column];
      if (!cell.empty()) cell = fmt::format(fmt::runtime(format), std::stod(cell));
    }
    return changed;
  }

  /// Resumes a copy of the folder with this table, and returns how many runs that took.
  int resume(const std::string& text, bool has_journal) {
    remove_all(scratch / "out");
    copy(scratch / "whole", scratch / "out");
    if (!has_journal) remove(scratch / "out/runs.csv.journal");
    scratch.write("out/runs.csv", text);
    int runs = 0;
    const SweepResult result =
        run_sweep(registry, sweep,
                  {.out = scratch / "out", .resume = true, .on_row = [&](const SweepRow&) { ++runs; }});
    EXPECT_EQ(result.failed, 3) << text;
    EXPECT_EQ(scratch.lines("out/runs.csv"), whole) << text;
    return runs;
  }
  std::string warnings_of(const std::function<void()>& work) {
    testing::internal::CaptureStderr();
    work();
    return testing::internal::GetCapturedStderr();
  }

  test::Scratch scratch;
  Registry registry{"cpu"};
  const Sweep sweep{Model::load(scratch.write("model.toml", R"(
                      steps = 9
                      world = {width = 6, height = 5}
                      fields.trail = {diffusion = 0.5, evaporation = 0.1}
                      agents.a = {rule = "physarum", count = 4, sensor_distance = 2})")),
                    {{"agents.a.deposit", {"0.7", "1e29", "3"}}},
                    3};
  std::multiset<std::string> whole;
  Table table;
};

TEST_F(SavedAgain, InAnyFormItResumesWithTheDeletedRunAloneAndBecomesTheUnbrokenTable) {
  const std::string plain = joined(table);
  Table reordered = table;
  std::reverse(reordered.begin() + 1, reordered.end());
  for (Row& row : reordered) std::swap(row[0], row[sum]);
  const std::string forms[] = {
      plain,
      "\xef\xbb\xbf" + joined(table, ",", "\r\n"),
      joined(table, ",", "\r"),
      test::as_utf16(joined(table, "\t", "\r\n")),
      joined(with_cells([](const std::string& cell) { return '"' + cell + '"'; })),
      "sep=;\n" + joined(with_cells([](std::string cell) {
                           if (cell.find("ts.") == cell.npos && cell.find("ds.") == cell.npos)
                             std::ranges::replace(cell, '.', ',');
                           return cell;
                         }),
                         ";"),
      joined(table, " , ", ",,\n,,,,\n\n"),
      joined(reordered),
      plain + std::string(5000, '\0')};
  for (const std::string& text : forms) {
    EXPECT_EQ(warnings_of([&] { EXPECT_EQ(resume(text, true), 1) << text; }).empty(),
              !text.starts_with("sep"))
        << text;
    EXPECT_THAT(warnings_of([&] { EXPECT_EQ(resume(text, false), 1) << text; }),
                testing::Not(HasSubstr("altered")));
  }
  EXPECT_EQ(resume(plain.substr(0, plain.size() - 1), true), 1);
}

TEST_F(SavedAgain, AlteredCellsAreRestoredFromTheJournalWithAWarning) {
  Table mistyped = table;
  for (auto row = mistyped.begin() + 1; row != mistyped.end(); ++row) (*row)[digest] = "0123456789abcdef";
  for (const Table& altered : {with_numbers(seed, "{:.2E}"), with_numbers(sum, "{:.15g}"), mistyped})
    EXPECT_THAT(warnings_of([&] { EXPECT_EQ(resume(joined(altered), true), 1); }), HasSubstr("restored"));
}

TEST_F(SavedAgain, WithoutAJournalAlteredRowsAreRunAgainAndTheFileIsKept) {
  Table lost_digests = table;
  for (Row& row : lost_digests) {
    if (row[0] == "2") row[digest] = "1.23457E+15";
    if (row[0] == "3") row[digest] = "1234567890123450";
  }
  Table blanked = table;
  for (Row& row : blanked) {
    if (row[0] == "2") row[sum] = "";
  }
  // Each count includes the deleted run.
  const std::pair<Table, int> cases[] = {
      {with_numbers(seed, "{:.5E}"), 6}, {with_numbers(sum, "{:.15g}"), 6}, {lost_digests, 3}, {blanked, 2}};
  for (const auto& altered : cases) {
    const std::string text = joined(altered.first, ",", "\r\n");
    EXPECT_THAT(warnings_of([&] { EXPECT_EQ(resume(text, false), altered.second); }), HasSubstr("run again"));
    EXPECT_EQ(scratch.read("out/runs.altered.1.csv"), text);
  }
}

TEST_F(SavedAgain, ARunThatFailedForWantOfMemoryKeepsTheRowThatItGotElsewhere) {
  const Sweep wide{sweep.model(0).with_settings({"world.width=90000"}), {}};
  Registry small{"cpu", {.memory_limit = 1 << 20}};
  ASSERT_EQ(run_sweep(small, wide, {scratch / "here"}).failed, 1);
  run_sweep(registry, wide, {scratch / "elsewhere"});
  scratch.write("here/runs.csv", scratch.read("elsewhere/runs.csv"));
  EXPECT_EQ(run_sweep(small, wide, {.out = scratch / "here", .resume = true}).failed, 0);
  EXPECT_EQ(scratch.read("here/runs.csv"), scratch.read("elsewhere/runs.csv"));
}

TEST_F(SavedAgain, ADamagedJournalLosesNoRowAndANewerOneIsRefused) {
  std::string journal = scratch.read("whole/runs.csv.journal");
  journal[journal.find(",ok,9,") + 4] = '8';
  scratch.write("whole/runs.csv.journal", journal.substr(0, journal.size() - 20));
  EXPECT_EQ(resume(joined(table), true), 1);
  scratch.write("whole/runs.csv.journal", "stigmo sweep journal, version 2\n");
  EXPECT_THAT([&] { resume(joined(table), true); }, test::IsRefusedWith("newer"));
}

TEST_F(SavedAgain, TitlesNotesAndColumnsThatWereAddedAreKeptInACopy) {
  Table annotated = table;
  annotated[2].emplace_back("look at this");
  Table widened = table;
  for (Row& row : widened) row.insert(row.begin(), &row == widened.data() ? "my mean" : "7");
  for (const std::string& text : {joined(annotated), joined(widened), "My results\n\n" + joined(table)}) {
    EXPECT_THAT(warnings_of([&] { EXPECT_EQ(resume(text, true), 1); }), HasSubstr("text that was added"));
    EXPECT_EQ(scratch.read("out/runs.altered.1.csv"), text);
  }
}

TEST_F(SavedAgain, ATableThatIsNotThisSweepsIsRefusedAndKept) {
  Table narrowed = table;
  for (Row& row : narrowed) row.erase(row.begin() + digest);
  Table foreign = table;
  foreign[1][seed] = "12345";
  const std::pair<std::string, const char*> cases[] = {
      {joined(narrowed), "lacks digest"},
      {joined(foreign), "line 2 of runs.csv is not a row"},
      {joined(foreign) + std::string(3, '\0'), "line 2 of runs.csv is not a row"},
      {joined({table.begin() + 1, table.end()}), "does not have this sweep's header"}};
  for (const auto& refused : cases) {
    EXPECT_THAT([&] { resume(refused.first, true); }, test::IsRefusedWith(refused.second));
    EXPECT_EQ(scratch.read("out/runs.csv"), refused.first);
    EXPECT_EQ(scratch.names("out"), scratch.names("whole"));
  }
}

}  // namespace
}  // namespace stigmo
