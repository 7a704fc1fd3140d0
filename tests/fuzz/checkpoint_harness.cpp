#include <cstring>
#include <stigmo/config/model.hpp>
#include <stigmo/objects/checkpoint.hpp>
#include <stigmo/objects/detail/checksum.hpp>

#include "fuzz/harness.hpp"
#include "support/scratch.hpp"

namespace stigmo::test {
namespace {

constexpr std::string_view checkpoint_magic = "\x89STIGMO\n";
constexpr std::size_t preamble_size = 32;  // the magic, a version, the header's size and its checksum

class CheckpointHarness final : public Harness {
 public:
  CheckpointHarness() {
    save_checkpoint(world_, scratch_ / "saved", {{"note", "text"}});
    run_model(model_, world_,
              {.out = scratch_ / "out", .checkpoint = scratch_ / "run", .checkpoint_every = 1});
    // Each record of a good checkpoint ends at the first word that is its checksum.
    const std::string good = scratch_.read("saved");
    for (std::size_t at = preamble_size + word_at(good, 16), size = 4; at + size + 4 <= good.size();
         size += 4) {
      const uint32 sum = record_checksum(good, 0, at, size);
      if (std::memcmp(&good[at + size], &sum, 4) != 0) continue;
      record_sizes_.push_back(size);
      at += std::exchange(size, 0) + 4;
    }
    require(!record_sizes_.empty(), "this harness knows how records are checked");
  }

  std::vector<std::string> seeds() override { return {scratch_.read("saved"), scratch_.read("run")}; }

  bool accepts(std::string_view bytes) override {
    const std::filesystem::path path = scratch_.write("fuzzed", with_right_checksums(std::string{bytes}));
    const uint64 before = world_.summary().get().digest;
    try {
      inspect_checkpoint(path);
      load_checkpoint(world_, path);
    } catch (const InputError&) {
      require(world_.summary().get().digest == before, "a refused checkpoint changes nothing");
      return false;
    }
    resume(path);
    return true;
  }

 private:
  static uint64 word_at(const std::string& bytes, std::size_t at) {
    uint64 word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    return word;
  }

  static uint32 record_checksum(const std::string& bytes, std::size_t preamble, std::size_t at,
                                std::size_t size) {
    return static_cast<uint32>(detail::checksum({&bytes[at], size}, word_at(bytes, preamble + 24) + at));
  }

  /// Without this, nearly every change would stop at a checksum. Records are taken to lie as in the seeds.
  std::string with_right_checksums(std::string bytes) const {
    for (std::size_t start = bytes.find(checkpoint_magic);
         start != bytes.npos && start + preamble_size <= bytes.size();
         start = bytes.find(checkpoint_magic, start + 1)) {
      const uint64 header_size = word_at(bytes, start + 16);
      std::size_t at = start + preamble_size;
      if (header_size > bytes.size() - at) break;
      const uint64 header_sum = detail::checksum({&bytes[at], header_size}, word_at(bytes, start + 8));
      std::memcpy(&bytes[start + 24], &header_sum, sizeof header_sum);
      at += header_size;
      for (const std::size_t size : record_sizes_) {
        if (at + size + 4 > bytes.size()) break;
        const uint32 sum = record_checksum(bytes, start, at, size);
        std::memcpy(&bytes[at + size], &sum, sizeof sum);
        at += size + 4;
      }
    }
    return bytes;
  }

  /// This reads the notes too, and steps from whatever state was accepted. False if that is refused.
  bool resume(const std::filesystem::path& path) {
    try {
      run_model(longer_, longer_.instantiate(registry_), {.resume = path});
      return true;
    } catch (const InputError&) {
      return false;
    } catch (const RuleError&) {
      return false;
    }
  }

  Scratch scratch_;
  Registry registry_{"cpu"};
  Model model_ = Model::load(
      scratch_.write("model.toml",
                     "steps = 2\nworld = {width = 4, height = 3}\n[fields.food]\ninitial = 2\n"
                     "[fields.trail]\ndiffusion = 0.5\n[agents.ants]\nrule = 'ants'\ncount = 2\n"));
  Model longer_ = model_.with_settings({"steps=3"});
  World world_ = model_.instantiate(registry_);
  std::vector<std::size_t> record_sizes_;
};

}  // namespace

std::unique_ptr<Harness> checkpoint_harness() { return std::make_unique<CheckpointHarness>(); }

}  // namespace stigmo::test
