// Loading a checkpoint. Rank 0 reads it a batch at a time, and sends each rank its own share.
#include <fmt/format.h>

#include <algorithm>
#include <stigmo/kernels/detail/random.hpp>
#include <stigmo/objects/detail/checkpoint_file.hpp>
#include <stigmo/objects/detail/wording.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "checkpoint/records.hpp"
#include "checkpoint/transfer.hpp"

namespace stigmo {
namespace detail {
namespace {

/// Checks the headers and the file's length at once, and each record as it is read. All ranks make the same
/// calls.
class CheckpointReader {
 public:
  CheckpointReader(const World& world, const std::filesystem::path& file)
      : path_{file}, network_{network_of(world)}, rows_{all_gather_values(network_, rows_here(world))} {
    on_first_rank(network_,
                  [&] { segment_ = read_header(file_.emplace(file, DiskFile::Mode::read), header); });
    if (network_ == nullptr) return;
    const Bytes opening = file_ ? encode_header(header).opening : Bytes{};
    scatter_from_first_rank(
        network_, [&](int32 /*rank*/) { return Bytes{opening}; },
        [&](const Bytes& received) {
          if (!file_) segment_ = decode_header(received, header, file);
        });
  }

  WorldSnapshot read_share() const {
    WorldSnapshot own{header.steps, header.stopped};
    for (const std::string& name : header.fields) own.fields.push_back({name, read_rows(own.fields.size())});
    for (const CheckpointHeader::Population& saved : header.populations)
      own.populations.push_back(
          {saved.name, read_agents(own.populations.size()), saved.next_id, saved.counters});
    return own;
  }

  CheckpointHeader header;

 private:
  Raster<float> read_rows(std::size_t field) const {
    const CheckpointSection& section = segment_.sections[field];
    const std::string owner = "field " + excerpt(header.fields[field]);
    const int32 rows = rows_[network_ == nullptr ? 0 : network_->in_job().rank].count;
    Raster<float> own{header.width,
                      header.depth == 0 ? rows : header.height,
                      {},
                      header.depth == 0 ? 0 : rows / header.height};
    on_all_ranks(network_, [&] { own.cells.reserve(int64{own.width} * rows); });
    const int64 batch = records_in_batch(section);
    const int64 longest = std::ranges::max(rows_, {}, &Rows::count).count;
    for (int64 done = 0; done < longest; done += batch) {
      scatter_from_first_rank(
          network_,
          [&](int32 rank) {
            const int64 count = std::clamp<int64>(rows_[rank].count - done, 0, batch);
            return read_records(*file_, section, rows_[rank].first + done, count, owner);
          },
          [&](const Bytes& payloads) { append_from_bytes(own.cells, payloads); });
    }
    return own;
  }

  AgentTable read_agents(std::size_t population) const {
    const CheckpointHeader::Population& saved = header.populations[population];
    const CheckpointSection& section = segment_.sections[header.fields.size() + population];
    const std::string owner = "population " + excerpt(saved.name);
    AgentTable own;
    on_all_ranks(network_, [&] { own = empty_table(saved); });
    std::vector<uint64> ids_to_check;
    const int64 batch = records_in_batch(section);
    for (int64 first = 0; first < section.count; first += batch) {
      SortedAgents sorted;
      on_first_rank(network_, [&] {
        const int64 count = std::min(batch, section.count - first);
        sorted = sort_by_rank(read_records(*file_, section, first, count, owner), section.payload_bytes);
      });
      scatter_from_first_rank(
          network_, [&](int32 rank) { return std::move(sorted.payloads[rank]); },
          [&](const Bytes& payloads) { unpack_agents(payloads, header.depth != 0, own); });
      if (network_ == nullptr) continue;
      scatter_from_first_rank(
          network_, [&](int32 rank) { return to_bytes<uint64>(sorted.ids[rank]); },
          [&](const Bytes& ids) { append_from_bytes(ids_to_check, ids); });
    }
    on_all_ranks(network_, [&] {
      std::ranges::sort(ids_to_check);
      if (const auto duplicate = std::ranges::adjacent_find(ids_to_check); duplicate != ids_to_check.end())
        refuse_as_damaged(path_, fmt::format("two agents of {} have the ID {}", owner, *duplicate));
    });
    return own;
  }

  /// An empty table, with capacity for an even share of the agents.
  AgentTable empty_table(const CheckpointHeader::Population& saved) const {
    const int64 share = saved.count / std::ssize(rows_);
    AgentTable agents;
    agents.ids.reserve(share);
    agents.x.reserve(share);
    agents.y.reserve(share);
    for (const CheckpointHeader::Column& column : saved.columns)
      agents.state.emplace_back(AgentColumn{column.name, {}, column.type}).values.reserve(share);
    return agents;
  }

  struct SortedAgents {
    /// Indexed by the rank that owns the agent's row. The first and last rank get agents outside the world,
    /// and refuse them.
    std::vector<Bytes> payloads;
    /// Indexed by a hash of the ID, so that duplicate IDs reach the same rank wherever their agents are.
    std::vector<std::vector<uint64>> ids;
  };

  SortedAgents sort_by_rank(Bytes payloads, int64 payload_bytes) const {
    SortedAgents sorted{std::vector<Bytes>(rows_.size()), std::vector<std::vector<uint64>>(rows_.size())};
    if (network_ == nullptr) {
      sorted.payloads[0] = std::move(payloads);
      return sorted;
    }
    for (std::string_view rest = payloads; !rest.empty(); rest.remove_prefix(payload_bytes)) {
      const auto agent = value_from_bytes<AgentPayloadStart>(rest);
      const double row = header.depth == 0
                             ? agent.y
                             : double{value_from_bytes<float>(rest.substr(sizeof agent))} * header.height;
      const auto next =
          std::partition_point(rows_.begin() + 1, rows_.end(), [&](Rows rows) { return rows.first <= row; });
      sorted.payloads[next - rows_.begin() - 1] += rest.substr(0, payload_bytes);
      sorted.ids[derive(agent.id, 0) % rows_.size()].push_back(agent.id);
    }
    return sorted;
  }

  std::filesystem::path path_;
  Network* network_;
  std::vector<Rows> rows_;        ///< by rank
  std::optional<DiskFile> file_;  ///< on rank 0
  CheckpointSegment segment_;     ///< its offsets are valid only on rank 0
};

}  // namespace

CheckpointInfo load_checked(const World& world, const std::filesystem::path& file,
                            const std::function<void(const CheckpointInfo&)>& check) {
  const auto mismatch = [&](const std::string& cause) {
    return InputError{fmt::format("the checkpoint {} does not fit this world: {}", file.string(), cause)};
  };
  CheckpointReader reader{world, file};
  CheckpointHeader& header = reader.header;
  CheckpointInfo info{header.steps, std::move(header.notes)};
  check(info);
  if (header.width != world.width() || header.height != world.height() || header.depth != world.depth()) {
    throw mismatch(fmt::format("it has {} cells, not {}",
                               size_text(header.width, header.height, header.depth),
                               size_text(world.width(), world.height(), world.depth())));
  }
  WorldSnapshot own = reader.read_share();
  try {
    restore_here(world, std::move(own)).get();
  } catch (const InputError& error) {
    throw mismatch(error.what());
  }
  return info;
}

}  // namespace detail

void load_checkpoint(const World& world, const std::filesystem::path& file) {
  detail::load_checked(world, file, [](const CheckpointInfo& /*any*/) {});
}

CheckpointInfo inspect_checkpoint(const std::filesystem::path& file) {
  detail::CheckpointHeader header;
  read_header(detail::DiskFile{file, detail::DiskFile::Mode::read}, header);
  return {header.steps, std::move(header.notes)};
}

}  // namespace stigmo
