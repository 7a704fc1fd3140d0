#include "figure/animation.hpp"

#include <algorithm>
#include <bit>

#include "figure/quantizer.hpp"
#include "record/compression.hpp"

namespace stigmo::detail {

FrameSchedule::FrameSchedule(const ModelDescription& model, int64 first_step)
    : frames_{max<int64>(model.output.frames, 1)},
      first_step_{first_step},
      planned_interval_{(max<int64>(model.steps, 1) - 1) / frames_ + 1},
      may_stop_{!model.stop.empty()} {}

int64 FrameSchedule::interval(int64 step) const {
  if (!may_stop_) return planned_interval_;
  return static_cast<int64>(
      std::bit_floor(static_cast<uint64>(max<int64>((step - first_step_) / frames_, 1))));
}

int64 FrameSchedule::steps_to_next(int64 step) const { return interval(step) - step % interval(step); }

bool FrameSchedule::is_due(int64 step, bool is_last) const {
  return step != last_step_ && (is_last || last_step_ < 0 || step % interval(step) == 0);
}

Animation::Animation(const std::filesystem::path& path, const ViewDescription& view, bool is_plain,
                     const ModelDescription& model)
    : path_{path}, view_{view}, is_plain_{is_plain}, model_{model}, spool_{path} {}

void Animation::add(Frame frame, int64 interval) {
  if (!entries_.empty())
    entries_.erase(std::remove_if(entries_.begin() + 1, entries_.end(),
                                  [&](const Entry& entry) { return entry.step % interval != 0; }),
                   entries_.end());
  Bytes bytes;
  for (LayerValues& layer : frame.layers) {
    for (const std::vector<float>* part : layer.parts())
      bytes += value_to_bytes(part->size()) + to_bytes<float>(*part);
  }
  const std::string packed = compress(bytes, sizeof(float));
  spool_.partial().write(spooled_bytes_, packed);
  entries_.push_back({frame.step, spooled_bytes_, std::ssize(packed), std::ssize(bytes)});
  spooled_bytes_ += std::ssize(packed);
  grid_ = frame.grid;
}

Frame Animation::load(const Entry& entry) const {
  const std::optional<Bytes> bytes =
      decompress(spool_.partial().read(entry.offset, entry.packed_bytes), entry.bytes);
  if (!bytes) throw Error{"cannot write " + path_.string() + ": its frames were damaged on the disk"};
  Frame frame{entry.step, grid_, std::vector<LayerValues>(view_.layers.size())};
  std::string_view rest = *bytes;
  for (LayerValues& layer : frame.layers) {
    for (std::vector<float>* part : layer.parts()) {
      const std::size_t size = value_from_bytes<std::size_t>(rest) * sizeof(float);
      append_from_bytes(*part, rest.substr(sizeof size, size));
      rest.remove_prefix(sizeof size + size);
    }
  }
  return frame;
}

void Animation::keep_evenly_spaced() {
  const auto gaps = static_cast<std::size_t>(model_.output.frames);
  if (entries_.size() <= gaps + 1) return;
  std::vector<Entry> kept;
  for (std::size_t index = 0; index <= gaps; ++index)
    kept.push_back(entries_[index * (entries_.size() - 1) / gaps]);
  entries_ = std::move(kept);
}

/// A frame lasts in proportion to the steps until the next, so that the world moves at an even speed.
double Animation::seconds_of(std::size_t index) const {
  const double usual = 1.0 / model_.output.frame_rate;
  if (index + 1 == entries_.size()) return usual;
  const double mean_gap =
      static_cast<double>(entries_.back().step - entries_[0].step) / static_cast<double>(entries_.size() - 1);
  return usual * static_cast<double>(entries_[index + 1].step - entries_[index].step) / mean_gap;
}

void Animation::write() {
  if (entries_.empty()) return;
  keep_evenly_spaced();
  const auto write_frames = [&](const Palette& palette, std::optional<uint8> unchanged,
                                const std::function<Picture(Frame)>& draw) {
    GifWriter gif{path_, palette};
    for (std::size_t index = 0; index < entries_.size(); ++index)
      gif.add(draw(load(entries_[index])), seconds_of(index), unchanged);
    gif.commit();
  };
  if (is_plain_) {
    return write_frames(picture_colors(), {}, [&](Frame frame) {
      // Fewer colors halve the file.
      Picture picture = plain_picture(std::move(frame), longest_frame_side, model_.is_hexagonal);
      for (uint8& color : picture.cells)
        color = color == wall_color ? color : min<int>((color + 4) / 8 * 8, brightest_color);
      return picture;
    });
  }
  StyleFitter fitter{view_};
  for (const Entry& entry : entries_) fitter.add(load(entry));
  const ViewLook look = look_of(view_, fitter, model_);
  Quantizer quantizer;
  for (std::size_t sample = 0; sample <= 4; ++sample)
    quantizer.add_sample(render_view(look, load(entries_[sample * (entries_.size() - 1) / 4])));
  write_frames(quantizer.choose_palette(), Quantizer::unchanged,
               [&](const Frame& frame) { return quantizer.reduce(render_view(look, frame)); });
}

}  // namespace stigmo::detail
