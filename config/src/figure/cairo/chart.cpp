// The page of a chart: panels in one or two columns, each with its legend above it.

#include "figure/cairo/canvas.hpp"
#include "figure/colors.hpp"

namespace stigmo::detail {
namespace {

constexpr double plot_height = 150;

/// The scale of the steps (axis 0) or of the values (axis 1).
ValueScale scale_of(const Panel& panel, std::size_t axis) {
  ValueScale scale{ScaleKind::linear, HUGE_VAL, -HUGE_VAL};
  for (const Series& series : panel) {
    for (const auto& point : series.points) {
      scale.low = min(scale.low, point[axis]);
      scale.high = max(scale.high, point[axis]);
    }
  }
  if (scale.low > scale.high) return {};
  if (axis == 0) return {scale.kind, scale.low, max(scale.high, scale.low + 1)};
  if (scale.low >= 0 && scale.low < scale.high / 2) scale.low = 0;
  const double padding = scale.low < scale.high
                             ? max((scale.high - scale.low) / 20, std::abs(scale.high) * 1e-9)
                             : max(std::abs(scale.high) / 10, 1.0);
  return {scale.kind, scale.low == 0 ? 0 : scale.low - padding, scale.high + padding};
}

void draw_panel(const Canvas& canvas, const Panel& panel, Area plot, const std::vector<int64>& events) {
  cairo_t* const context = canvas.context();
  const ValueScale steps = scale_of(panel, 0);
  const ValueScale values = scale_of(panel, 1);
  const auto x_of = [&](double step) { return plot.x + steps.share(step) * plot.width; };
  cairo_save(context);
  const double dash = 3;
  cairo_set_dash(context, &dash, 1, 0);
  canvas.set_color(ink_color, 0.45);
  for (const int64 event : events) {
    const auto step = static_cast<double>(event);
    if (step > steps.low && step < steps.high)
      canvas.draw_line(x_of(step), plot.y, x_of(step), plot.bottom());
  }
  cairo_restore(context);

  const std::vector<Area> legend = place_legend(names_of(panel), plot.width);
  const std::vector<Color> colors = category_colors();
  cairo_save(context);
  cairo_set_line_width(context, 1.5);
  cairo_set_line_cap(context, CAIRO_LINE_CAP_ROUND);
  for (std::size_t index = 0; index < panel.size(); ++index) {
    canvas.set_color(colors[index % colors.size()]);
    for (const auto& [step, value] : panel[index].points)
      cairo_line_to(context, x_of(step), plot.bottom() - values.share(value) * plot.height);
    cairo_stroke(context);
    const Area& place = legend[index];
    const double x = plot.x + place.x;
    const double y = plot.y - 2 - legend.back().bottom() + place.y + place.height / 2;
    canvas.draw_line(x, y, x + legend_symbol_width - 5, y);
    canvas.draw_text(panel[index].name, x + legend_symbol_width, y,
                     {.max_width = place.width - legend_symbol_width});
  }
  cairo_restore(context);
  canvas.draw_outline(plot);
  canvas.draw_axis(plot, Side::bottom, steps);
  canvas.draw_axis(plot, Side::left, values);
  canvas.draw_text("step", plot.x + plot.width / 2, plot.bottom() + 27, {.anchor = 0.5});
}

}  // namespace

void write_chart(const std::filesystem::path& path, const std::vector<Panel>& panels,
                 const std::vector<int64>& events) {
  const std::size_t columns = panels.size() > 2 ? 2 : 1;
  const double plot_width = columns == 1 ? 520 : 340;
  const Canvas ruler{".png", 1, 1, 1};
  double labels_width = 0;
  for (const Panel& panel : panels)
    labels_width = max(labels_width, ruler.axis_width(scale_of(panel, 1), plot_height));
  const double column_width = 8 + labels_width + plot_width + 22;
  std::vector<Area> plots;
  double height = 4;
  for (std::size_t first = 0; first < panels.size(); first += columns) {
    const std::span row = std::span{panels}.subspan(first, min(columns, panels.size() - first));
    double legend_height = 0;
    for (const Panel& panel : row)
      legend_height = max(legend_height, place_legend(names_of(panel), plot_width).back().bottom());
    for (std::size_t column = 0; column < row.size(); ++column)
      plots.push_back({static_cast<double>(column) * column_width + 8 + labels_width,
                       height + legend_height + 6, plot_width, plot_height});
    height = plots.back().bottom() + 38;
  }
  Canvas canvas{path.extension(), static_cast<double>(columns) * column_width, height, 2};
  for (std::size_t index = 0; index < panels.size(); ++index)
    draw_panel(canvas, panels[index], plots[index], events);
  canvas.write(path);
}

}  // namespace stigmo::detail
