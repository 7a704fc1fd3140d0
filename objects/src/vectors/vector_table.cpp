#include "vectors/vector_table.hpp"

#include <fmt/format.h>

namespace stigmo::detail {
namespace {

constexpr int64 max_vectors = int64{1} << 31;
constexpr int64 max_vector_values = int64{1} << 38;

}  // namespace

VectorTable::VectorTable(Executor& executor, int64 length)
    : executor_{executor.shared_from_this()}, length_{length}, contents_{empty_contents()} {
  if (length < 1 || length > max_vector_values) {
    throw InputError{fmt::format("vectors cannot have the length {}: it is from 1 to 2^38", length)};
  }
}

std::shared_ptr<VectorTable::Contents> VectorTable::empty_contents() const {
  return std::make_shared<Contents>(*executor_, fmt::format("a set of vectors of length {}", length_));
}

int64 VectorTable::size() {
  const std::lock_guard lock{mutex_};
  contents_->check();
  return contents_->size();
}

int64 VectorTable::add(const BoundView& vectors) {
  if (vectors.storage->moves) {
    throw InputError{fmt::format(
        "{} moves in memory at every step, so a set cannot point to it: copy it into a Buffer first",
        vectors.storage->name())};
  }
  const int64 count = vectors.raw.extent.width / length_;
  const std::lock_guard lock{mutex_};
  contents_->check();
  const int64 first = contents_->size();
  if (first + count > min(max_vectors, max_vector_values / length_)) {
    throw InputError{fmt::format("{} cannot hold {}: the limits are 2^31 vectors and 2^38 values",
                                 contents_->name(), first + count)};
  }
  auto& owners = contents_->owners;
  auto& unsent = contents_->unsent;
  if (owners.empty() || owners.back() != vectors.storage) owners.push_back(vectors.storage);
  const auto old_size = std::ssize(unsent);
  unsent.resize(old_size + count);
  for (int64 i = 0; i < count; ++i)
    unsent[old_size + i] = static_cast<const float*>(vectors.data()) + i * length_;
  return first;
}

void VectorTable::clear() {
  const std::lock_guard lock{mutex_};
  if (contents_->is_freed()) throw freed_error(contents_->name());
  contents_ = empty_contents();
}

VectorTable::Snapshot VectorTable::snapshot(TaskPlan& plan) {
  const std::lock_guard lock{mutex_};
  contents_->check();
  if (!contents_->unsent.empty()) send_new_pointers();
  plan.uses.push_back(reads(contents_));
  plan.reads_any_buffer = true;
  return {contents_->pointers, contents_->sent};
}

void VectorTable::send_new_pointers() {
  Contents& contents = *contents_;
  const int64 size = contents.size();
  const bool grows = size > contents.capacity;
  const int64 capacity = grows ? max(size, 2 * contents.capacity) : contents.capacity;
  const Allocation pointers =
      grows ? Allocation{*executor_, capacity * sizeof(float*), contents.name()} : contents.pointers;
  executor_->submit_at_once({{writes(contents_)}}, [=, old = contents.pointers, sent = contents.sent,
                                                    unsent = contents.unsent](Device& device) {
    if (grows && sent > 0) {
      device.copy({Space::device, pointers.as<void>()}, {Space::device, old.as<void>()},
                  {sent * int64{sizeof(float*)}}, Stream::compute);
    }
    device.copy({Space::device, pointers.as<std::byte>() + sent * sizeof(float*)},
                {Space::host, static_cast<const void*>(unsent.data())},
                {std::ssize(unsent) * int64{sizeof(float*)}}, Stream::compute);
  });
  contents.unsent = std::vector<const float*>{};
  contents.pointers = pointers;
  contents.capacity = capacity;
  contents.sent = size;
}

}  // namespace stigmo::detail
