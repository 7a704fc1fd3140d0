// Saving a checkpoint. Each rank takes a snapshot of its own share, and sends it to rank 0 a batch at a time.
#include <fmt/format.h>

#include <stigmo/objects/detail/checkpoint_file.hpp>
#include <stigmo/objects/detail/world_share.hpp>
#include <stigmo/objects/detail/writers.hpp>

#include "checkpoint/records.hpp"
#include "checkpoint/transfer.hpp"

namespace stigmo {
namespace detail {
namespace {

/// Returns the file that a checkpoint of this name replaces, which for a symbolic link is its target. Throws
/// if that file exists and is neither a checkpoint nor empty.
std::filesystem::path replaceable(const std::filesystem::path& file) {
  std::error_code error;
  const std::filesystem::file_status found = status(file, error);
  if (!file.has_filename() || (exists(found) && !is_regular_file(found)))
    throw Error{
        fmt::format("cannot write {}: a checkpoint needs the name of an ordinary file", file.string())};
  if (!exists(found)) return file;
  if (!starts_as_checkpoint(DiskFile{file, DiskFile::Mode::read})) {
    throw InputError{fmt::format(
        "cannot write {}: it is not a checkpoint, and would be lost; choose another name, or remove it first",
        file.string())};
  }
  return is_symlink(file, error) ? canonical(file) : file;
}

/// One rank's part of a section.
struct RecordRange {
  int64 first;
  int64 count;
};

/// Makes a header without notes for the whole world. `ranges` gets every rank's range, for each section.
CheckpointHeader header_for_all_ranks(const World& world, const WorldSnapshot& own,
                                      std::vector<std::vector<RecordRange>>& ranges) {
  Network* const network = network_of(world);
  CheckpointHeader header{own.steps, own.stopped, world.width(), world.height()};
  header.depth = world.depth();
  for (const WorldSnapshot::Field& field : own.fields) header.fields.push_back(field.name);
  const Rows rows = rows_here(world);
  ranges.assign(own.fields.size(), all_gather_values(network, RecordRange{rows.first, rows.count}));
  for (const WorldSnapshot::Population& population : own.populations) {
    CheckpointHeader::Population saved{population.name, 0, population.next_id, population.counters};
    for (const AgentColumn& column : population.agents.state)
      saved.columns.push_back({column.name, column.type});
    ranges.emplace_back();
    for (const int64 count : all_gather_values(network, std::ssize(population.agents))) {
      ranges.back().push_back({saved.count, count});
      saved.count += count;
    }
    header.populations.push_back(std::move(saved));
  }
  return header;
}

/// The payloads of a section's records, counted from this rank's first.
Bytes payloads_of(const WorldSnapshot& own, std::size_t section, int64 first, int64 count) {
  if (section >= own.fields.size())
    return pack_agents(own.populations[section - own.fields.size()].agents, first, count);
  const Raster<float>& rows = own.fields[section].values;
  return to_bytes(std::span{rows.cells}.subspan(first * rows.width, count * rows.width));
}

}  // namespace

/// The target of one save, on rank 0: a new file, or the end of the file that the last save wrote.
class CheckpointSaver::Destination {
 public:
  Destination(CheckpointSaver& saver, CheckpointHeader header, bool is_last)
      : saver_{saver}, appended_{std::move(saver.appendable_)} {
    const int64 state_bytes = encode_header(header).end;
    int64 note_bytes = 0;
    for (const auto& note : saver.notes_) note_bytes += std::ssize(note.second);
    const std::filesystem::path target = replaceable(saver.file_);

    header.notes = std::exchange(saver.unsaved_notes_, {});
    segment_ = encode_header(header, true, saver.appendable_bytes_);
    // Rewrite the file once earlier states are larger than the notes, which keeps the amortized cost linear.
    if (!is_last && segment_.end <= state_bytes + 2 * note_bytes && is_as_it_was_left(target)) return;
    appended_.reset();
    is_appendable_ = !is_last && note_bytes > state_bytes;
    header.notes = saver.notes_;
    segment_ = encode_header(header, is_appendable_);
    replacement_.emplace(target, OutputFile::Writers::one);
  }

  void write(std::size_t section, int64 first, std::string_view payloads) const {
    write_records(file(), segment_.sections[section], first, payloads);
  }

  /// Commits the new state atomically, so that a kill leaves either the old state or the new.
  void finish(bool reads_back) {
    const int64 held_back = appended_ ? preamble_bytes : 0;
    const std::string_view opening = segment_.opening;
    file().write(segment_.start + held_back, opening.substr(held_back));
    if (appended_ || reads_back) file().flush();
    if (reads_back) read_back(held_back);
    if (appended_) {
      appended_->write(segment_.start, opening.substr(0, held_back));
      appended_->flush();
    }
    std::unique_ptr<DiskFile> saved = appended_ ? std::move(appended_) : replacement_->commit();
    if (!is_appendable_) return;
    saved->unlock();
    saver_.appendable_ = std::move(saved);
    saver_.appendable_bytes_ = segment_.end;
  }

 private:
  const DiskFile& file() const { return appended_ ? *appended_ : replacement_->partial(); }

  /// A user may have moved the last checkpoint away, or linked to it, in order to keep it.
  bool is_as_it_was_left(const std::filesystem::path& target) const {
    return appended_ && appended_->path() == target && appended_->has_its_name() &&
           !appended_->has_hard_links() && appended_->size() == saver_.appendable_bytes_;
  }

  void read_back(int64 held_back) const {
    const auto differs = [&] {
      return Error{fmt::format("cannot write {}: the file system returns other bytes than it was given",
                               saver_.file_.string())};
    };
    file().drop_cache();
    const std::string_view written = std::string_view{segment_.opening}.substr(held_back);
    if (file().read(segment_.start + held_back, std::ssize(written)) != written ||
        file().size() != segment_.end)
      throw differs();
    try {
      for (const CheckpointSection& section : segment_.sections) {
        const int64 batch = records_in_batch(section);
        for (int64 first = 0; first < section.count; first += batch)
          read_records(file(), section, first, std::min(batch, section.count - first), "");
      }
    } catch (const InputError&) {
      throw differs();
    }
  }

  CheckpointSaver& saver_;
  std::unique_ptr<DiskFile> appended_;
  std::optional<OutputFile> replacement_;
  CheckpointSegment segment_;
  bool is_appendable_ = true;
};

CheckpointSaver::CheckpointSaver(World world, std::filesystem::path file, CheckpointNotes notes)
    : world_{std::move(world)}, file_{std::move(file)}, notes_{std::move(notes)} {}

void CheckpointSaver::check_file() const {
  on_first_rank(network_of(world_),
                [&] { const OutputFile trial{replaceable(file_), OutputFile::Writers::one}; });
}

void CheckpointSaver::extend_note(const std::string& name, std::string_view text) {
  if (!is_first_rank(network_of(world_))) return;
  notes_[name] += text;
  unsaved_notes_[name] += text;
}

void CheckpointSaver::save(bool is_last) {
  Network* const network = network_of(world_);
  const int32 self = network == nullptr ? 0 : network->in_job().rank;
  const WorldSnapshot own = snapshot_here(world_).get();
  std::vector<std::vector<RecordRange>> ranges;
  const CheckpointHeader header = header_for_all_ranks(world_, own, ranges);
  std::optional<Destination> destination;
  on_first_rank(network, [&] { destination.emplace(*this, header, is_last); });

  const std::vector<CheckpointSection> sections = encode_header(header).sections;
  for (std::size_t section = 0; section < sections.size(); ++section) {
    const std::vector<RecordRange>& parts = ranges[section];
    const int64 batch = records_in_batch(sections[section]);
    const int64 longest = std::ranges::max(parts, {}, &RecordRange::count).count;
    for (int64 done = 0; done < longest; done += batch) {
      const int64 count = std::min(batch, parts[self].count - done);
      gather_on_first_rank(
          network, [&] { return count > 0 ? payloads_of(own, section, done, count) : Bytes{}; },
          [&](int32 rank, const Bytes& payloads) {
            destination->write(section, parts[rank].first + done, payloads);
          });
    }
  }
  on_first_rank(network, [&] { destination->finish(network != nullptr); });
}

}  // namespace detail

void save_checkpoint(const World& world, const std::filesystem::path& file, const CheckpointNotes& notes) {
  detail::CheckpointSaver{world, file, notes}.save(true);
}

}  // namespace stigmo
