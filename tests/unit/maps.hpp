#pragma once

#include <stigmo/objects/files.hpp>

#include "support/map_files.hpp"

namespace stigmo::test {

class Maps : public testing::Test {
 protected:
  Raster<float> map(std::string_view bytes, MapSize expected = {}) {
    return read_map(scratch.write("map", bytes), expected);
  }
  Walls walls(std::string_view bytes) { return read_walls(scratch.write("map", bytes)); }
  EdgeList graph(std::string_view bytes) { return read_edge_list(scratch.write("graph", bytes)); }

  void expect_refusal(std::string_view bytes, const char* cause) {
    EXPECT_THAT([&] { map(bytes); }, IsRefusedWith((scratch / "map").string(), cause)) << bytes;
  }

  Scratch scratch;
  const Raster<float> six{3, 2, {1.5, 2, -3, 40, 0, 6.25}};
};

}  // namespace stigmo::test
