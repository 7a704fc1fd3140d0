#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <stigmo/engine/detail/network.hpp>
#include <stigmo/objects/detail/wording.hpp>

#include "thread_pool.hpp"

namespace stigmo::detail {

struct ItemType {
  const char* zarr_name;
  const char* vtk_name;
  int64 bytes;
};

/// The processes that write one store.
struct StoreWriters {
  Network* network;
  bool share_folder;  ///< otherwise rank 0 writes all chunks
  ThreadPool threads;

  int32 rank() const { return network ? network->in_job().rank : 0; }
};

/// An array of Zarr's format 2 that grows along its first axis. Its items are counted in C order, and each
/// chunk is a run of consecutive items, which depends on the shape alone.
///
/// A chunk is written by the rank that has its first item. Rank 0 keeps the last chunk while that is
/// incomplete. A file only ever changes by a rename, to one that has the same items and more.
class ZarrArray {
 public:
  /// `shape` leaves out the first axis. A chunk has at most `chunk_items`.
  ZarrArray(const std::filesystem::path& store, std::string name, ItemType type, Names dimensions,
            std::vector<int64> shape, int64 chunk_items);

  /// Its path within the store.
  const std::string& name() const { return name_; }
  const ItemType& type() const { return type_; }
  /// The items for each index of the first axis.
  int64 entry_items() const { return entry_items_; }
  /// Along the first axis, as of the last `mark_whole`.
  int64 length() const { return length_; }

  /// All ranks call this. `counts` has the number of items that each adds, and `own` has this rank's.
  void append(std::string_view own, std::span<const int64> counts, StoreWriters& writers);
  void mark_whole() { length_ = items_ / entry_items_; }

  /// Adds the contents of .zarray and .zattrs under their paths.
  void add_metadata(nlohmann::json& files) const;
  /// Starts to write the incomplete chunk, if it has changed. The copy counts toward the writers' limit.
  void write_last_chunk(ThreadPool& threads);
  /// Appends items that have been written to `bytes`. Throws Error if a chunk is missing or damaged.
  void read(int64 first, int64 count, std::string& bytes);

  /// Continues an array that is on the disk, after the first `length` entries.
  void reopen(int64 length, bool is_first_rank);
  void remove_unused_files() const;

 private:
  struct Chunk {
    int64 first;
    int64 end;
    std::filesystem::path file;
  };
  Chunk chunk_at(int64 item) const;
  void write(const Chunk& chunk, std::string bytes, ThreadPool& threads) const;

  std::filesystem::path folder_;
  std::string name_;
  ItemType type_;
  Names dimensions_;
  std::vector<int64> shape_;  ///< with the largest length that there could be
  std::vector<int64> chunk_shape_;
  std::size_t cut_axis_;  ///< a chunk has one index of each axis before this, and all of each later one
  int64 entry_items_ = 1;
  int64 chunk_items_ = 1;

  int64 items_ = 0;
  int64 length_ = 0;
  std::string last_chunk_;
  bool is_last_chunk_written_ = true;
  int64 cached_first_ = -1;  ///< the chunk that `read` has used last
  std::string cached_;
};

}  // namespace stigmo::detail
