// runs.csv is its own record of which runs are done, so no second file can disagree with it after a kill.
#include <fmt/core.h>

#include <charconv>
#include <stigmo/config/detail/sweep_parts.hpp>
#include <stigmo/objects/detail/input_file.hpp>
#include <stigmo/objects/detail/writers.hpp>

#include "model/identity.hpp"
#include "sweep/design.hpp"

namespace stigmo::detail {
namespace {

constexpr std::string_view sweep_version_line = "stigmo sweep, version 1\n";

void check_same_sweep(const std::filesystem::path& file, const std::string& identity) {
  const DiskFile stored{file, DiskFile::Mode::read};
  std::string text(stored.size(), '\0');
  stored.read(0, text);
  if (!text.starts_with(sweep_version_line)) {
    throw InputError{fmt::format("{} starts with {}: it is damaged, or needs a newer Stigmo", file.string(),
                                 excerpt(text.substr(0, text.find('\n'))))};
  }
  if (const std::string difference = first_difference(text, identity); !difference.empty())
    throw InputError{"the model or the sweep has changed: " + difference};
}

/// Calls `use` with each line and its end. Returns the bytes of those, without a last line that has no end.
template <class Use>
int64 for_each_whole_line(std::string_view text, Use use) {
  std::size_t start = 0;
  for (std::size_t end = 0; (end = text.find('\n', start)) != text.npos; start = end + 1)
    use(text.substr(start, end + 1 - start));
  return static_cast<int64>(start);
}

}  // namespace

SweepLedger::SweepLedger(Sweep sweep, const SweepOptions& options) : sweep_{std::move(sweep)} {
  if (options.out.empty()) {
    if (options.resume || options.series)
      throw InputError{"a sweep needs an output folder to resume or to write series"};
    return;
  }
  try {
    open(options);
  } catch (const Error& error) {
    throw InputError{fmt::format("cannot {} a sweep in {}: {}", options.resume ? "resume" : "start",
                                 options.out.string(), error.what())};
  }
}

void SweepLedger::open(const SweepOptions& options) {
  const auto make_folder = [](const std::filesystem::path& folder) {
    std::error_code error;
    create_directories(folder, error);
    if (error) throw Error{error.message()};
  };
  make_folder(options.out);
  table_.emplace(options.out / "runs.csv", DiskFile::Mode::update);
  if (!table_->try_lock()) throw Error{"another one is running there"};

  CsvLine line;
  for (const std::string& column : sweep_.columns()) line.text(column);
  const std::string header = line.finish();
  const std::string identity = identity_of(sweep_, options.series);
  if (table_->size() == 0) {
    OutputFile description{options.out / "sweep.txt"};
    description.write(std::string{sweep_version_line} + identity);
    description.commit();
    flush_folder_of(table_->path());
  } else if (options.resume) {
    check_same_sweep(options.out / "sweep.txt", identity);
    read_rows(header);
  } else {
    throw Error{"it has a runs.csv already; resume that sweep (--resume), or choose another folder"};
  }
  if (options.series) make_folder(options.out / "series");
  table_->resize(table_bytes_);  // drops a line that a kill cut short
  if (table_bytes_ == 0) append(header);
}

void SweepLedger::read_rows(std::string_view header) {
  int64 number = 0;
  const auto read_line = [&](std::string_view line) {
    const auto refuse = [&](const std::string& cause) {
      throw Error{fmt::format("line {} of runs.csv {}", number, cause)};
    };
    if (++number == 1) return line == header ? void() : refuse("is not this sweep's header");
    int64 run = -1;
    std::from_chars(line.data(), line.data() + line.size(), run);
    if (run >= sweep_.size())
      refuse(fmt::format("is run {}, and this sweep has only {}; were there more replicates?", run,
                         sweep_.size()));
    if (run < 0 || !line.starts_with(fmt::format("{},{},", run, sweep_.seed(run))))
      refuse("is not a row of this sweep");
    if (run >= std::ssize(had_row_)) had_row_.resize(run + 1);
    if (had_row_[run]) refuse(fmt::format("repeats run {}", run));
    had_row_[run] = true;
    count(line);
  };
  const int64 size = table_->size();
  for (int64 window = 1 << 16;; window *= 2) {
    for (int64 taken = 1; taken > 0; table_bytes_ += taken) {
      std::string text(std::min(window, size - table_bytes_), '\0');
      table_->read(table_bytes_, text);
      taken = for_each_whole_line(text, read_line);
    }
    if (window >= size - table_bytes_) return;
  }
}

void SweepLedger::count(std::string_view line) {
  ++result_.rows;
  if (!line.ends_with(",\n")) ++result_.failed;  // the last column is the error
}

std::optional<int64> SweepLedger::take() {
  while (next_run_ < std::ssize(had_row_) && had_row_[next_run_]) ++next_run_;
  if (next_run_ == sweep_.size()) return {};
  return next_run_++;
}

void SweepLedger::append(std::string_view lines) {
  try {
    table_->write(table_bytes_, lines);
  } catch (const Error&) {
    const std::string_view written = lines.substr(0, table_->size() - table_bytes_);
    table_->resize(table_bytes_ += static_cast<int64>(written.rfind('\n') + 1));
    throw;
  }
  table_bytes_ += std::ssize(lines);
}

void SweepLedger::record(std::string_view lines) {
  if (table_) append(lines);
  for_each_whole_line(lines, [&](std::string_view line) { count(line); });
  if (std::chrono::steady_clock::now() - flushed_at_ >= std::chrono::seconds{1}) flush();
}

void SweepLedger::flush() {
  if (flushed_bytes_ == table_bytes_) return;
  table_->flush();
  flushed_bytes_ = table_bytes_;
  flushed_at_ = std::chrono::steady_clock::now();
}

}  // namespace stigmo::detail
