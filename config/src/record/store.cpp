#include "record/store.hpp"

#include <fmt/format.h>

#include <random>
#include <stigmo/engine/detail/host.hpp>

#include "model/identity.hpp"
#include "record/agent_order.hpp"

namespace stigmo::detail {
namespace {

using Json = nlohmann::json;

constexpr int record_version = 1;
constexpr const char* version_attribute = "stigmo_record_version";
constexpr int64 field_chunk_items = 1 << 20;
constexpr int64 column_chunk_items = 1 << 18;
constexpr ItemType step_type{"<i8", "Int64", 8};
constexpr ItemType id_type{"<u8", "UInt64", 8};

ItemType item_type(MemberType type) {
  if (type == MemberType::flag) return {"|b1", "UInt8", 1};
  return type == MemberType::integer ? ItemType{"<i4", "Int32", 4} : ItemType{"<f4", "Float32", 4};
}

std::string text_in(const std::filesystem::path& path) {
  return DiskFile{path, DiskFile::Mode::read}.read_all();
}

void write_json(const std::filesystem::path& path, const Json& value) {
  replace_file(path, value.dump(1) + '\n');
}

/// The metadata of a record by path, or null if the folder is absent or empty. Refuses any other folder.
Json metadata_in(const std::filesystem::path& folder) {
  if (!exists(folder) || (is_directory(folder) && is_empty(folder))) return nullptr;
  const Json all =
      exists(folder / ".zmetadata") ? Json::parse(text_in(folder / ".zmetadata"), nullptr, false) : nullptr;
  if (!all.contains(Json::json_pointer{"/metadata/.zattrs"} / version_attribute))
    throw Error{"it is there already and is no record of Stigmo's; move it, or write elsewhere"};
  return all["metadata"];
}

/// How many items of a sorted array of steps lie below `step`.
int64 entries_before(ZarrArray& steps, int64 length, int64 step) {
  int64 first = 0;
  while (first < length) {
    const int64 middle = (first + length) / 2;
    std::string bytes;
    steps.read(middle, 1, bytes);
    value_from_bytes<int64>(bytes) < step ? first = middle + 1 : length = middle;
  }
  return first;
}

}  // namespace

RecordStore::RecordStore(const World& world, RecordDescription description, RecordPlace place)
    : description_{std::move(description)},
      place_{std::move(place)},
      world_{options_of(world)},
      writers_{network_of(world), true,
               ThreadPool{std::clamp<std::size_t>(host_cores() / 2, 2, 8), int64{48} << 20}} {
  const std::string title = shortened(place_.folder.native());
  try {
    on_all_ranks(writers_.network, [&] {
      if (!place_.folder.has_filename()) place_.folder = place_.folder.parent_path();
      paraview_folder_ = absolute(place_.folder).replace_extension(".paraview");
      place_.folder = weakly_canonical(absolute(place_.folder));
      if (place_.folder == paraview_folder_) throw Error{"its name must not end in .paraview"};
    });
    add_groups();
    claim_folder();
    std::vector<int64> lengths;
    on_first_rank(writers_.network, [&] {
      const Json files = metadata_in(place_.folder);
      lengths = place_.resumed_step && !files.is_null() ? lengths_to_resume(files) : create();
    });
    if (writers_.network) {
      const Bytes from_first = all_gather(*writers_.network, to_bytes<int64>(lengths))[0];
      append_from_bytes(lengths = {}, from_first);
    }
    on_all_ranks(writers_.network, [&] { reopen(lengths); });
  } catch (const std::exception& error) {
    throw InputError{fmt::format("cannot {} the record {}: {}", place_.resumed_step ? "continue" : "write",
                                 title, error.what())};
  }
}

void RecordStore::add_groups() {
  const auto add_column = [&](const std::string& name, ItemType type, const char* dimension) {
    return &arrays_.emplace_back(place_.folder, name, type, Names{dimension}, std::vector<int64>{},
                                 column_chunk_items);
  };
  groups_.push_back({"", add_column("step", step_type, "step")});
  Names dimensions{"step", "z", "y", "x"};
  std::vector<int64> shape{world_.depth, world_.height, world_.width};
  if (world_.depth == 0) {
    std::erase(dimensions, "z");
    shape.erase(shape.begin());
  }
  // A name that the store needs for itself gets a prefix.
  const auto is_among = [](const Names& taken, const std::string& name) {
    return std::ranges::count(taken, name) != 0;
  };
  for (const std::string& field : description_.fields) {
    groups_[0].arrays.emplace_back(
        field, &arrays_.emplace_back(place_.folder, is_among(dimensions, field) ? "fields." + field : field,
                                     item_type(MemberType::real), dimensions, shape, field_chunk_items));
  }
  for (const RecordedAgents& table : description_.agents) {
    const std::string prefix = (table.name == "step" ? "agents.step" : table.name) + '/';
    Group& group = groups_.emplace_back(Group{table.name, add_column(prefix + "step", step_type, "row")});
    group.arrays.emplace_back("id", add_column(prefix + "id", id_type, "row"));
    for (const RuleMember& member : table.members) {
      const std::string name =
          is_among({"step", "id", "row"}, member.name) ? "state." + member.name : member.name;
      group.arrays.emplace_back(name, add_column(prefix + name, item_type(member.type), "row"));
    }
  }
}

/// Takes the lock, and finds out from a random token in it whether all ranks see the same folder.
void RecordStore::claim_folder() {
  std::string token;
  on_first_rank(writers_.network, [&] {
    create_directories(place_.folder.parent_path());
    lock_.emplace(place_.folder, OutputFile::Writers::one);
    token = fmt::format("{}/{}", std::random_device{}(), lock_->partial().path().filename().string());
    lock_->partial().write(0, token);
    lock_->partial().flush();
  });
  if (!writers_.network) return;
  token = all_gather(*writers_.network, token)[0];
  const std::filesystem::path lock = place_.folder.parent_path() / token.substr(token.find('/') + 1);
  std::error_code ignored;
  const bool sees_token = exists(lock, ignored) && text_in(lock) == token;
  writers_.share_folder = std::ranges::count(all_gather_values<int32>(writers_.network, sees_token), 0) == 0;
}

/// The record's own name never stands for a folder that is half made or half removed.
std::vector<int64> RecordStore::create() {
  const std::filesystem::path aside =
      place_.folder.parent_path() / ('.' + place_.folder.filename().string() + ".aside");
  remove_all(aside);
  for (const ZarrArray& array : arrays_) create_directories(aside / "new" / array.name());
  if (place_.resumed_step) last_step_ = *place_.resumed_step - 1;
  write_metadata(aside / "new");
  if (exists(place_.folder)) rename(place_.folder, aside / "old");
  rename(aside / "new", place_.folder);
  remove_all(aside);
  remove_vtk_files(paraview_folder_, 0);
  return std::vector<int64>(groups_.size());
}

std::vector<int64> RecordStore::lengths_to_resume(const Json& files) {
  const int64 step = *place_.resumed_step;
  const Json& attributes = files.at(".zattrs");
  const auto refuse = [](const std::string& cause) {
    throw Error{cause + "; move it, or write to another folder"};
  };
  if (attributes.at(version_attribute) != record_version) refuse("it needs a newer Stigmo");
  if (const std::string difference =
          first_difference(attributes.at("model").get<std::string>(), place_.model, step);
      !difference.empty())
    refuse("it is of another model: " + shortened(difference));
  if (const std::string difference =
          first_difference(attributes.at("settings").get<std::string>(), identity_of(description_));
      !difference.empty())
    refuse("it was made with other settings: " + shortened(difference));
  const int64 last = attributes.at("last_step");
  if ((last < 0 ? 0 : last + steps_to_next_record(description_, last)) < step)
    refuse(fmt::format("it ends at step {}, and the checkpoint is at step {}", last, step));
  std::vector<int64> lengths;
  for (const Group& group : groups_)
    lengths.push_back(
        entries_before(*group.steps, files.at(group.steps->name() + "/.zarray").at("shape").at(0), step));
  return lengths;
}

void RecordStore::reopen(const std::vector<int64>& lengths) {
  const bool is_first = writers_.rank() == 0;
  for (std::size_t index = 0; const Group& group : groups_) {
    group.steps->reopen(lengths[index], is_first);
    for (const NamedArray& named : group.arrays) named.second->reopen(lengths[index], is_first);
    ++index;
  }
  last_step_ = place_.resumed_step.value_or(0) - 1;
  if (!is_first) return;
  write_metadata(place_.folder);
  for (const ZarrArray& array : arrays_) {
    array.remove_unused_files();
    remove_abandoned_files(folder_of(place_.folder / array.name()));
  }
  remove_vtk_files(paraview_folder_, last_step_ + 1);
  if (description_.for_paraview) create_directories(paraview_folder_);
}

void RecordStore::append_field(std::size_t field, std::span<const float> rows_here) {
  groups_[0].arrays[field].second->append(
      {reinterpret_cast<const char*>(rows_here.data()), rows_here.size_bytes()},
      all_gather_values(writers_.network, std::ssize(rows_here), record_channel), writers_);
}

void RecordStore::append_step(int64 step) {
  groups_[0].new_steps.emplace_back(step, groups_[0].steps->length());
  groups_[0].steps->append(value_to_bytes(step), std::array<int64, 1>{1}, writers_);
}

void RecordStore::append_agents(std::size_t table, int64 step, ChosenAgents agents) {
  if (writers_.network) partition_by_id(*writers_.network, agents);
  const std::vector<int64> counts = all_gather_values(writers_.network, std::ssize(agents), record_channel);
  agents.sort_by_id();
  Group& group = groups_[1 + table];
  group.new_steps.emplace_back(step, group.steps->length());
  std::vector<char> column = result_vector<char>(std::ssize(agents) * step_type.bytes);
  const auto append = [&](ZarrArray& array, auto value_in) {
    constexpr std::size_t bytes = sizeof value_in(0);
    for (std::size_t row = 0, rows = agents.size(); row < rows; ++row) {
      const auto value = value_in(row);
      std::memcpy(&column[row * bytes], &value, bytes);
    }
    array.append({column.data(), agents.size() * bytes}, counts, writers_);
  };
  append(*group.steps, [&](std::size_t /*row*/) { return step; });
  append(*group.arrays[0].second, [&](std::size_t row) { return agents.id(row); });
  for (std::size_t member = 0; member < agents.types.size(); ++member) {
    ZarrArray& array = *group.arrays[1 + member].second;
    agents.types[member] == MemberType::flag
        ? append(array, [&](std::size_t row) { return agents.word(row, member) != 0; })
        : append(array, [&](std::size_t row) { return agents.word(row, member); });
  }
}

void RecordStore::end_step(int64 step) {
  for (ZarrArray& array : arrays_) array.mark_whole();
  last_step_ = step;
  if (all_gather_values<int32>(writers_.network, std::chrono::steady_clock::now() >= next_commit_,
                               record_channel)[0])
    commit();
}

void RecordStore::finish_chunks() {
  writers_.threads.wait();
  on_all_ranks(writers_.network, [&] { writers_.threads.throw_if_failed(); }, record_channel);
}

void RecordStore::commit() {
  for (ZarrArray& array : arrays_) array.write_last_chunk(writers_.threads);
  finish_chunks();
  if (writers_.rank() == 0 && description_.for_paraview) {
    for (const Group& group : groups_)
      writers_.threads.post(0, [&] { write_for_paraview(group, last_step_); });
  }
  if (description_.for_paraview) finish_chunks();
  for (Group& group : groups_) group.new_steps.clear();
  if (writers_.rank() == 0) write_metadata(place_.folder);
  next_commit_ = std::chrono::steady_clock::now() + std::chrono::seconds{1};
}

void RecordStore::write_for_paraview(const Group& group, int64 last_step) const {
  std::vector<ZarrArray*> axes(world_.depth == 0 ? 2 : 3);
  std::vector<NamedArray> others;
  for (const NamedArray& named : group.arrays) {
    const std::size_t axis = named.first.size() == 1 ? named.first[0] - 'x' : axes.size();
    axis < axes.size() ? void(axes[axis] = named.second) : others.push_back(named);
  }
  for (auto next = group.new_steps.begin(); next != group.new_steps.end() && next->first <= last_step;) {
    const auto [step, first] = *next++;
    const int64 end = next == group.new_steps.end() ? group.steps->length() : next->second;
    if (!group.name.empty()) {
      write_vtk_points(paraview_folder_, group.name, step, axes, others, first, end - first);
    } else if (!group.arrays.empty()) {
      write_vtk_image(paraview_folder_, step, size_of(world_), group.arrays, first);
    }
  }
}

Json RecordStore::metadata() const {
  Json files;
  for (const ZarrArray& array : arrays_) {
    array.add_metadata(files);
    files[array.name().substr(0, array.name().find('/') + 1) + ".zgroup"] = {{"zarr_format", 2}};
  }
  files[".zattrs"] = {{version_attribute, record_version},
                      {"last_step", last_step_},
                      {"cell_size", world_.cell_size},
                      {"dt", world_.dt},
                      {"model", place_.model},
                      {"settings", identity_of(description_)}};
  return files;
}

void RecordStore::write_metadata(const std::filesystem::path& folder) {
  Json files = metadata();
  if (files == written_metadata_) return;
  for (const auto& entry : files.items()) {
    if (written_metadata_.contains(entry.key()) && written_metadata_[entry.key()] == entry.value()) continue;
    writers_.threads.post(0,
                          [path = folder / entry.key(), value = entry.value()] { write_json(path, value); });
  }
  writers_.threads.wait();
  writers_.threads.throw_if_failed();
  write_json(folder / ".zmetadata", {{"zarr_consolidated_format", 1}, {"metadata", files}});
  written_metadata_ = std::move(files);
}

}  // namespace stigmo::detail
