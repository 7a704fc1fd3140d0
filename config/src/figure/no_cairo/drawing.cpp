#include "figure/drawing.hpp"

namespace stigmo::detail {
namespace {

[[noreturn]] void refuse_to_draw() { throw Error{"this build of Stigmo has no Cairo, and draws no figures"}; }

}  // namespace

bool can_draw() { return false; }

void write_view(const std::filesystem::path& /*path*/, const ViewLook& /*look*/, const Frame& /*frame*/) {
  refuse_to_draw();
}

Raster<uint32> render_view(const ViewLook& /*look*/, const Frame& /*frame*/) { refuse_to_draw(); }

void write_chart(const std::filesystem::path& /*path*/, const std::vector<Panel>& /*panels*/,
                 const std::vector<int64>& /*events*/) {
  refuse_to_draw();
}

}  // namespace stigmo::detail
