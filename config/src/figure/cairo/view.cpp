// The page of a view: a title and the step above the map, color bars to its right, and a legend below it.
#include <fmt/format.h>

#include "figure/cairo/layers.hpp"

namespace stigmo::detail {
namespace {

constexpr double page_margin = 10;
constexpr double bar_width = 12;

class ViewPage {
 public:
  ViewPage(const ViewLook& look, const Frame& frame)
      : look_{look},
        frame_{frame},
        x_axis_{axis_of(frame.grid.x, frame.grid.width)},
        y_axis_{axis_of(frame.grid.y, frame.grid.height)} {
    const Canvas ruler{".png", 1, 1, 1};
    // A small world gets a whole number of pixels for each cell.
    const double longest = max(frame.grid.width, frame.grid.height);
    const double cell =
        longest <= longest_frame_side ? std::round(480 / longest) : longest_frame_side / longest;
    map_ = {0, 32, max(std::round(cell * frame.grid.width), 16.0),
            max(std::round(cell * frame.grid.height), 16.0)};
    map_.x = page_margin + ruler.axis_width(y_axis_, map_.height);
    width = map_.right();
    height = map_.bottom() + 22;
    Names labels;
    for (std::size_t index = 0; index < look.styles.size(); ++index) {
      const LayerPainter& painter = painters_.emplace_back(look, index);
      for (const auto& symbol : painter.symbols()) labels.push_back(symbol.first);
      const std::optional<ValueScale> scale = painter.bar_scale();
      if (!scale) continue;
      const Area area{width + 16, map_.y, bar_width, max(map_.height, 120.0)};
      width = area.right() + ruler.axis_width(*scale, area.height) + 16;
      height = max(height, area.bottom());
      bars_.push_back({index, *scale, area, width - 6});
    }
    width = max(width + (bars_.empty() ? 2 : 1) * page_margin, 300.0);
    legend_ = place_legend(labels, width - map_.x - page_margin);
    for (Area& place : legend_) place = {place.x + map_.x, place.y + height + 2, place.width, place.height};
    height = (legend_.empty() ? height : legend_.back().bottom()) + page_margin / 2;
  }

  void draw(const Canvas& canvas) const {
    const std::string caption = depth_text() + fmt::format("step {}", frame_.step);
    const double right = max(map_.right(), 280.0);
    canvas.draw_text(caption, right, 18, {.anchor = 1});
    canvas.draw_text(look_.view.title, map_.x, 17,
                     {.size = 14, .max_width = right - map_.x - canvas.width_of(caption) - 30});

    cairo_save(canvas.context());
    cairo_rectangle(canvas.context(), map_.x, map_.y, map_.width, map_.height);
    cairo_clip(canvas.context());
    for (const LayerPainter& painter : painters_) painter.draw(canvas, frame_, map_);
    cairo_restore(canvas.context());
    canvas.draw_outline(map_);
    canvas.draw_axis(map_, Side::bottom, x_axis_);
    canvas.draw_axis(map_, Side::left, y_axis_, true);

    for (const auto& [layer, scale, area, label_x] : bars_) {
      painters_[layer].draw_bar(canvas, area);
      canvas.draw_axis(area, Side::right, scale);
      canvas.draw_text(painters_[layer].bar_label(), label_x, area.y + area.height / 2,
                       {.anchor = 0.5, .max_width = area.height, .is_upright = true});
    }
    auto place = legend_.begin();
    for (const LayerPainter& painter : painters_) {
      for (const auto& [label, color] : painter.symbols()) {
        const double y = place->y + place->height / 2;
        painter.draw_symbol(canvas, color, place->x + 6, y);
        canvas.draw_text(label, place->x + legend_symbol_width, y,
                         {.max_width = place->width - legend_symbol_width});
        ++place;
      }
    }
  }

  double width;
  double height;

 private:
  struct Bar {
    std::size_t layer;
    ValueScale scale;
    Area area;
    double label_x;
  };

  ValueScale axis_of(int32 first, int32 cells) const {
    return {ScaleKind::linear, first * look_.cell_size, (first + cells) * look_.cell_size};
  }

  std::string depth_text() const {
    if (!look_.is_volume) return "";
    const Projection projection = look_.view.viewport.projection;
    if (projection == Projection::slice) return fmt::format("layer {}, ", frame_.grid.z);
    return projection == Projection::max ? "max along z, " : "mean along z, ";
  }

  const ViewLook& look_;
  const Frame& frame_;
  ValueScale x_axis_;
  ValueScale y_axis_;
  Area map_;
  std::vector<LayerPainter> painters_;
  std::vector<Bar> bars_;
  std::vector<Area> legend_;
};

}  // namespace

void write_view(const std::filesystem::path& path, const ViewLook& look, const Frame& frame) {
  const ViewPage page{look, frame};
  Canvas canvas{lower_case(path.extension().native()), page.width, page.height, 2};
  page.draw(canvas);
  canvas.write(path);
}

Raster<uint32> render_view(const ViewLook& look, const Frame& frame) {
  const ViewPage page{look, frame};
  const Canvas canvas{".png", page.width, page.height, 1};
  page.draw(canvas);
  return canvas.pixels();
}

}  // namespace stigmo::detail
