// runs.csv is its own record of which runs are done, so no second file can disagree with it after a kill.
#include <fmt/format.h>

#include <charconv>
#include <stigmo/objects/detail/checksum.hpp>
#include <stigmo/objects/detail/writers.hpp>
#include "sweep/progress.hpp"

#include "model/identity.hpp"
#include "model/inputs.hpp"
#include "sweep/design.hpp"
#include "sweep/journal.hpp"
#include "sweep/resume.hpp"
#include "sweep/saved_table.hpp"

namespace stigmo::detail {
namespace {

constexpr std::string_view sweep_version_line = "stigmo sweep, version 1\n";
constexpr const char* description_name = "sweep.txt";
constexpr const char* table_name = "runs.csv";
constexpr const char* journal_name = "runs.csv.journal";

/// Throws InputError unless the file describes the same sweep. Returns the file's text.
std::string check_same_sweep(const std::filesystem::path& file, const std::string& identity) {
  std::string text = DiskFile{file, DiskFile::Mode::read}.read_all();
  if (!text.starts_with(sweep_version_line)) {
    throw InputError{fmt::format("{} starts with {}: it is damaged, or needs a newer Stigmo", file.string(),
                                 excerpt(text.substr(0, text.find('\n'))))};
  }
  if (const std::string difference = first_difference(text, identity); !difference.empty())
    throw InputError{"the model or the sweep has changed: " + shortened(difference)};
  return text;
}

void refuse_to_replace_inputs(const Sweep& sweep, const SweepOptions& options) {
  // Only listed values can name files, and the sample runs cover every listed value.
  const SweepDesign& design = design_of(sweep);
  ProtectedFiles inputs;
  for (const int64 run : design.sample_runs)
    inputs.add_inputs_of(description_of(design.base.with_settings(design.settings_of(run))));
  inputs.refuse_to_replace(options.out / description_name);
  for (const char* name : {table_name, journal_name})
    inputs.refuse_to_replace(with_link_targets(options.out / name).back());
  for (const auto& [file, role] : inputs.all()) {
    const std::string name = file.filename();
    int64 run = -1;
    std::from_chars(name.data(), name.data() + name.size(), run);
    if (!options.series || run < 0 || run >= sweep.size()) continue;
    ProtectedFiles one_input;  // checked on its own, since a sweep may have thousands of numbered maps
    one_input.add(file, role);
    one_input.refuse_to_replace(options.out / "series" / fmt::format("{}.csv", run));
  }
}

std::unique_ptr<DiskFile> open_locked(const std::filesystem::path& path) {
  auto file = std::make_unique<DiskFile>(path, DiskFile::Mode::update);
  if (!file->try_lock()) throw Error{"another one is running there"};
  return file;
}

}  // namespace

void GrowingFile::append(std::string_view lines) {
  try {
    file_->write(bytes_, lines);
  } catch (const Error&) {
    const std::string_view written = lines.substr(0, file_->size() - bytes_);
    file_->resize(bytes_ += static_cast<int64>(written.rfind('\n') + 1));
    throw;
  }
  bytes_ += std::ssize(lines);
}

void GrowingFile::flush() {
  if (flushed_bytes_ != bytes_) file_->flush();
  flushed_bytes_ = bytes_;
}

SweepProgress::SweepProgress(Sweep sweep, const SweepOptions& options) : sweep_{std::move(sweep)} {
  if (options.out.empty()) {
    if (options.resume || options.series)
      throw InputError{"a sweep needs an output folder to resume or to write series"};
    return;
  }
  try {
    open(options);
  } catch (const Error& error) {
    throw InputError{fmt::format("cannot {} a sweep in {}: {}", options.resume ? "resume" : "start",
                                 shortened(options.out.native()), error.what())};
  }
}

void SweepProgress::open(const SweepOptions& options) {
  const auto make_folder = [](const std::filesystem::path& folder) {
    std::error_code error;
    create_directories(folder, error);
    if (error) throw Error{error.message()};
  };
  make_folder(options.out);
  refuse_to_replace_inputs(sweep_, options);
  const std::string identity = identity_of(sweep_, options.series);
  SweepFiles files{open_locked(options.out / table_name)};
  const bool is_new = files.table->size() == 0;
  if (!is_new && !options.resume)
    throw Error{"it has a runs.csv already; resume that sweep (--resume), or choose another folder"};
  const std::string description = is_new ? std::string{sweep_version_line} + identity
                                         : check_same_sweep(options.out / description_name, identity);
  journal_key_ = files.journal_key = checksum(description);
  // An editor's save replaces runs.csv and so loses its lock. The journal is therefore locked too.
  files.journal = open_locked(options.out / journal_name);
  remove_abandoned_files(options.out);
  if (options.series) {
    make_folder(options.out / "series");
    remove_abandoned_files(options.out / "series");
  }
  if (is_new) {
    files.journal = replace_file(options.out / journal_name, journal_first_line);
    replace_file(options.out / description_name, description);
  } else {
    KeptRows kept = resume_rows(sweep_, files);
    had_row_ = std::move(kept.by_run);
    result_ = kept.result;
  }
  table_.emplace(std::move(files.table));
  journal_.emplace(std::move(files.journal));
  if (is_new) table_->append(header_line(sweep_));
}

std::optional<int64> SweepProgress::take() {
  while (next_run_ < std::ssize(had_row_) && had_row_[next_run_]) ++next_run_;
  if (next_run_ == sweep_.size()) return {};
  return next_run_++;
}

void SweepProgress::record(std::string_view lines) {
  if (table_) {
    table_->append(lines);
    journal_->append(journal_lines(lines, journal_key_));
  }
  for_each_whole_line(lines, [&](std::string_view line) { count_row(line, result_); });
  if (std::chrono::steady_clock::now() - flushed_at_ >= std::chrono::seconds{1}) flush();
}

void SweepProgress::flush() {
  if (!table_) return;
  journal_->flush();
  table_->flush();
  flushed_at_ = std::chrono::steady_clock::now();
}

}  // namespace stigmo::detail
