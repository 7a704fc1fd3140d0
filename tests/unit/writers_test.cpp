#include <gif_lib.h>
#include <sys/resource.h>

#include <csignal>
#include <numeric>
#include <stigmo/objects/detail/picture.hpp>

#include "support/scratch.hpp"

namespace stigmo {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

class Writers : public testing::Test {
 protected:
  test::Scratch scratch;
};

TEST_F(Writers, AnArrayIsWrittenAsNumPyWouldAndReadsBack) {
  const Raster<float> six{3, 2, {1.5, 2, -3, 40, 0, 6.25}};
  write_npy(scratch / "a.npy", six);
  EXPECT_THAT(
      scratch.read("a.npy"),
      testing::StartsWith("\x93NUMPY\1\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }"s));
  EXPECT_EQ(scratch.read("a.npy").size(), 128 + 24);
  EXPECT_EQ(read_map(scratch / "a.npy"), six);
  EXPECT_THROW(write_npy(scratch / "a.npy", {2, 2, {1}}), InputError);
}

TEST_F(Writers, AFailedWriteKeepsTheOldFileAndLeavesNoOther) {
  scratch.write("a.npy", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  std::string message;
  try {
    write_npy(scratch / "a.npy", {20, 20, std::vector<float>(400)});
  } catch (const Error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(message, testing::EndsWith("a.npy: File too large"));
  EXPECT_EQ(scratch.read("a.npy"), "old");
  EXPECT_THAT(scratch.names(), ElementsAre("a.npy"));
}

TEST_F(Writers, APictureOfARampGrowsBrighterFromLeftToRight) {
  Raster<float> ramp{200, 1, std::vector<float>(200)};
  std::iota(ramp.cells.begin(), ramp.cells.end(), -50.0F);
  write_png(scratch / "a.png", ramp);
  const Raster<float> seen = read_map(scratch / "a.png", {800, 16});
  for (int x = 40; x < 800; x += 40) EXPECT_GT(seen(x, 0), seen(x - 40, 0)) << x;
  EXPECT_LT(seen(0, 0), 0.1);
  EXPECT_GT(seen(799, 0), 0.9);
}

TEST_F(Writers, ALargeFieldIsAveragedAndKeepsItsWalls) {
  Raster<float> values{4095, 32, std::vector<float>(4095 * 32, 1)};
  Walls walls{4095, 32, std::vector<uint8>(4095 * 32)};
  for (int y = 0; y < 32; ++y) {
    walls(0, y) = walls(1, y) = 1;
    values(4094, y) = 9;
  }
  write_png(scratch / "a.png", values, walls);
  const Raster<float> seen = read_map(scratch / "a.png", {2048, 16});
  EXPECT_LT(seen(1, 15), seen(0, 15));
  EXPECT_LT(seen(0, 15), seen(2047, 15));
  EXPECT_EQ(seen(1, 15), seen(2046, 15));
}

TEST_F(Writers, AnAnimationHoldsEveryFrameAndAppearsOnlyWhenCommitted) {
  detail::GifWriter writer{scratch / "a.gif", detail::picture_colors()};
  for (const std::uint8_t color : {7, 200}) writer.add({2, 1, {color, 255}}, 0.05);
  EXPECT_FALSE(exists(scratch / "a.gif"));
  writer.commit();
  GifFileType* gif = DGifOpenFileName((scratch / "a.gif").c_str(), nullptr);
  ASSERT_EQ(DGifSlurp(gif), GIF_OK);
  ASSERT_EQ(gif->ImageCount, 2);
  EXPECT_EQ(gif->SavedImages[1].RasterBits[0], 200);
  DGifCloseFile(gif, nullptr);
}

TEST(CsvLine, TextStaysTextAndNumbersAreExact) {
  detail::CsvLine line;
  EXPECT_EQ(line.text("plain").text("a,\"b\"").text("=1+1").text("").number(-0.1F).number(0.1).finish(),
            "plain,\"a,\"\"b\"\"\",\"'=1+1\",,-0.1,0.1\n");
  EXPECT_EQ(line.number(~std::uint64_t{0}).finish(), "18446744073709551615\n");
}

}  // namespace
}  // namespace stigmo
