// Walls from maps and shapes, in the world's table and in events.
#include <fmt/format.h>

#include <algorithm>

#include "model/describe.hpp"

namespace stigmo::detail {

std::shared_ptr<const WallEdit> describe_wall_edit(const Key& item, std::shared_ptr<const WallEdit> earlier,
                                                   ModelDescription& model) {
  if (model.graph) item.refuse("a graph has no walls");
  if (item.is<std::string>())
    return std::make_shared<WallEdit>(WallEdit{.map = describe_map(item, model, MapUse::walls)});
  if (!item.is<Setting::Table>())
    item.expect("the path of a map, or a shape such as { rectangle = [0, 9, 40, 1] }");
  if (model.world.width == 0 || model.world.height == 0)
    item.refuse("a shape needs the world's width and height, or a map before it");
  return std::make_shared<WallEdit>(WallEdit{std::move(earlier), nullptr,
                                             describe_shape(item, {"open"}, model),
                                             item["open"] && item["open"].flag()});
}

std::shared_ptr<const StoredMap> walls_after(const WallEdit* edit, MapSize size) {
  std::vector<const WallEdit*> edits;
  for (; edit->earlier; edit = edit->earlier.get()) edits.push_back(edit);
  if (edits.empty()) return edit->map;
  Walls walls{size.width, size.height, std::vector<uint8>(int64{size.width} * rows_of(size)), size.depth};
  if (edit->map) {
    edit->map->for_each_row({0, rows_of(size)}, [&](int32 y, MapRow row) {
      for (int64 x = 0; x < size.width; ++x) walls(x, y) = is_wall_in(row, x);
      return true;
    });
  }
  std::ranges::reverse(edits);
  for (const WallEdit* next : edits) {
    for (const Rectangle area : next->shape) {
      for (int64 y = area.y; y < area.y + area.height; ++y)
        std::fill_n(&walls(area.x, y), area.width, !next->opens);
    }
  }
  return std::make_shared<const StoredMap>(walls);
}

std::shared_ptr<const StoredMap> describe_walls(const Key& key, ModelDescription& model) {
  auto edit = std::make_shared<const WallEdit>();
  // The runs of a sweep share walls that are made of the same parts.
  std::string parts;
  for (const Key& item : key.items()) {
    edit = describe_wall_edit(item, edit, model);
    parts += fmt::format(" {} {}", static_cast<const void*>(edit->map.get()), edit->opens);
    for (const Rectangle area : edit->shape)
      parts += fmt::format(" {} {} {} {}", area.x, area.y, area.width, area.height);
  }
  if (!edit->earlier) return edit->map;
  const MapSize size = size_of(model.world);
  return *model.source->files->once(
      key, fmt::format("walls {} {} {}{}", size.width, size.height, size.depth, parts),
      [&] { return walls_after(edit.get(), size); });
}

}  // namespace stigmo::detail
