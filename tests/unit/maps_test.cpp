#include <algorithm>
#include <numeric>
#include <random>
#include <stigmo/objects/detail/map_scan.hpp>

#include "maps.hpp"

namespace stigmo {
namespace {

using namespace std::string_literals;
using test::IsRefusedWith;
using testing::ElementsAre;

using test::checkerboard_png;
using test::gzip;
using test::Maps;
using test::npy_bytes;

TEST_F(Maps, EveryOrdinaryFormOfATableGivesTheSameGrid) {
  for (const std::string form : {
           "1.5,2,-3\n40,0,6.25\n",
           "1.5 2   -3\r\n 40\t0 6.25",
           "1.5\t2\t-3\r40\t0\t6.25\r",
           "1,5;2;-3\n40;0;6,25\n",
           "1,5\t2\t-3\n40\t0\t6,25\n",
           "1,5 2 -3\n40 0 6,25\n",
           "\"1,5\",\"2\",\"-3\"\n\"40\",\"0\",\"6,25\"\n",
           "1.5, 2, -3,\n\n  \n,,,\n40, 0, 6.25,\n,,,\n",
           "1.5,\t2,\t-3\n40,\t0,\t6.25\n",
           "15e-1,+2.,\u22123\n4E1,FALSE,6.25\n",
           "# made by savetxt\n1.5 2 -3\n40 0 6.25\n",
           "```csv\n1.5,2,-3\n40,0,6.25\n```\n",
           "Sugar map of 2024\n\n1.5 2 -3\n40 0 6.25\n",
           "Run 7\n1.5,2,-3\n40,0,6.25\n",
           "Caf\xe9,,\nExported,2024,\na,b,c\n1.5,2,-3\n40,0,6.25\n",
           "sep=;\na;b;c\nm;m;m\n1,5;2;-3\n40;0;6,25\n",
           ",0,1,2\n0,1.5,2,-3\n1,40,0,6.25\n",
           "Title\n;0;1;2\n0;1,5;2;-3\n1;40;0;6,25\n",
           " 0 1 2\n0 1.5 2 -3\n1 40 0 6.25\n",
           "Unnamed: 0,0,1,2\n0,1.5,2,-3\n1,40,0,6.25\n",
           "0,1,2\n1.5,2.0,-3.0\n40.0,0.0,6.25\n",
           "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,2,-3\n\"2\",40,0,6.25\n",
           " a b c\n0 1.5 2 -3\n1 40 0 6.25\n",
           "index,a,b,c\n0,1.5,2,-3\n1,40,0,6.25\n",
           "place,a,b,c\nnorth,1.5,2,-3\nsouth,40,0,6.25\n",
       }) {
    EXPECT_EQ(map(form), six) << form;
    EXPECT_EQ(map(form, {3, 2}), six) << form;
    EXPECT_EQ(map(gzip("\xef\xbb\xbf" + form)), six) << form;
  }
  EXPECT_EQ(map(test::as_utf16("Caf\xe9\r\n1.5\t2\t-3\r\n40\t0\t6.25\r\n")), six);
  EXPECT_EQ(map(test::as_utf16("1.5,2,-3\n40,0,6.25", true)), six);
  EXPECT_EQ(map(test::as_utf16("1.5,2,-3\n40,0,6.25").substr(2)), six);
}

TEST_F(Maps, ThinTablesKeepTheirShape) {
  EXPECT_EQ(map("7"), (Raster<float>{1, 1, {7}}));
  EXPECT_EQ(map("0\n1.5\n2\n"), (Raster<float>{1, 3, {0, 1.5, 2}}));
  EXPECT_EQ(map("0,1,2\n"), (Raster<float>{3, 1, {0, 1, 2}}));
  EXPECT_EQ(map(",0\n0,5\n1,6\n"), (Raster<float>{1, 2, {5, 6}}));
  EXPECT_EQ(map("0\n5.0\n6.5\n"), (Raster<float>{1, 2, {5, 6.5}}));
  EXPECT_EQ(map("0,1\n1,0\n"), (Raster<float>{2, 2, {0, 1, 1, 0}}));
  EXPECT_EQ(map("0,1\n0.0,5.0\n1.0,6.0\n"), (Raster<float>{2, 2, {0, 5, 1, 6}}));
  EXPECT_EQ(map("Ramp\n0 5\n1 6\n"), (Raster<float>{2, 2, {0, 5, 1, 6}}));
  EXPECT_EQ(map("Run 7\n5\n6\n"), (Raster<float>{1, 2, {5, 6}}));
}

TEST_F(Maps, AFaultInTheFirstRowIsNotTakenForAHeader) {
  for (const std::string cell : {"n/a", "about 1", "#DIV/0!", "#N/A", "", "(1)", "1-"}) {
    expect_refusal(cell + ",2,3\n4,5,6\n7,8,9\n", "line 1: value 1 is");
  }
  expect_refusal("about 1 2 3\n4 5 6\n", "line 1");
  expect_refusal("NA\n1\n2\n", "line 1");
  expect_refusal("nan,nan\n1,2\n", "line 1: the cell at x = 0, y = 0 is nan");
  expect_refusal("1\n2,3,4\n5,6,7\n", "ragged");
}

TEST_F(Maps, BrokenTablesAreRefusedWithTheLineAndCause) {
  expect_refusal("1,2,3\r\n4,5,6\r\n7,8", "line 3: this row has 2 values, but the one on line 1 has 3");
  expect_refusal("1,2\n3,4,5\n", "line 2: this row has 3 values");
  expect_refusal("1,2\n3,1e39\n", "line 2: the cell at x = 1, y = 1");
  expect_refusal("1,2\n3,-inf\n", "must be finite");
  expect_refusal("a,b,c\n1,2,\n3,4,\n", "the column \"c\" is empty");
  expect_refusal("", "is empty");
  expect_refusal("run 1\nnorth\nsouth\n", "only labels");
  expect_refusal("a,b,c\n", "no row of numbers");
  expect_refusal("1,2\n\0\0\0"s, "binary");
  expect_refusal("PK\3\4", ".xlsx");
  const std::string packed = gzip("1,2\n3,4\n");
  expect_refusal(packed.substr(0, packed.size() - 3), "cut off");
  EXPECT_THAT([&] { read_map(scratch / "absent.csv"); }, IsRefusedWith("absent.csv", "No such file"));
  EXPECT_THAT([&] { read_map(scratch.folder()); }, IsRefusedWith("folder"));
  EXPECT_THAT([&] { read_map(scratch.write("a.PNG", "1,2")); }, IsRefusedWith("not a PNG"));
}

TEST_F(Maps, AmbiguousTablesSayWhatIsUnclear) {
  expect_refusal("1,234\t5\n6\t7\n", "decimals or thousands");
  expect_refusal("1.234;5\n6;7\n", "decimals or thousands");
  expect_refusal("1.234;5\n6,5;7\n", "decimal mark");
  expect_refusal("0,1,2\n7,0,7\n", "numbers the columns");
  expect_refusal("a,b\n0,5\n1,5\n2,5\n", "numbers the rows");
}

TEST_F(Maps, TheExpectedSizeSettlesWhatIsALabel) {
  EXPECT_THAT(map("0,1,2\n7,0,7\n", {3, 1}).cells, ElementsAre(7, 0, 7));
  EXPECT_THAT(map("0,1,2\n7,0,7\n", {3, 2}).cells, ElementsAre(0, 1, 2, 7, 0, 7));
  EXPECT_THAT(map("a,b\n0,5\n1,5\n2,5\n", {1, 3}).cells, ElementsAre(5, 5, 5));
  EXPECT_THAT(map("a,b\n0,5\n1,5\n2,5\n", {2, 3}).cells, ElementsAre(0, 5, 1, 5, 2, 5));
}

TEST_F(Maps, AMapOfAnotherSizeIsRefusedWithBothSizes) {
  EXPECT_THAT([&] { map("1,2,3\n4,5,6\n", {2, 3}); },
              IsRefusedWith("map is 3 x 2", "world is 2 x 3", "swapped"));
  EXPECT_THAT([&] { map(npy_bytes("<f4", "2, 3", six.cells), {3, 9}); }, IsRefusedWith("world is 3 x 9"));
}

TEST_F(Maps, EveryFormOfAnEsriGridGivesTheSameValuesAndWalls) {
  for (const char* form : {
           "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value -1\n1.5 2 -3\n40 -1 6.25\n",
           "NODATA_VALUE nan\r\nNROWS\t2\r\nXLLCENTER 0,5\r\nNCOLS 3\r\n1,5 2\r\n-3 40\r\nNaN 6,25",
           "ncols 3\nnrows 2\n1.5 2 -3 40 -9999 6.25\n",
           "ncols 3\nnrows 2\n1.5 2 -3\n40 nan 6.25\n",
           "ncols: 3\nnrows=2\nNODATA_value -1\n1.5 2 -3\n40 -nan 6.25\n",
           "ncols 3\nnrows 2\nnodata_value -3.40282e+38\n1.5 2 -3\n40 -3.4028234663852886e+38 6.25\n",
           "ncols 3\nnrows 2\nnodata_value 0\n1.5 2 -3\n40 0.0 6.25\n",
       }) {
    EXPECT_EQ(map(form), six) << form;
    EXPECT_THAT(walls(form).cells, ElementsAre(0, 0, 0, 0, 1, 0)) << form;
  }
  expect_refusal("ncols 3\nnrows 2\n1 2 3\n4 5\n", "cut off: it holds 5 of the 3 x 2");
  expect_refusal("ncols 3\nnrows 1\n1 2 3\n4 5 6\n", "line 4");
  expect_refusal("ncols 3\n1 2 3\n", "lacks nrows");
  expect_refusal("ncols 2\nnrows 1\n1 inf\n", "finite");
  expect_refusal("ncols 9000000\nnrows 9000000\n1 2\n", "too short");
  expect_refusal("ncols 99999999999\nnrows 1\n1 2\n", "the limit is");
}

TEST_F(Maps, MovingAiTerrainIsOpenOrWall) {
  const std::string header = "type octile\nheight 2\nwidth 4\nmap\n";
  EXPECT_EQ(walls(header + ".GS.\n@OTW\n"), (Walls{4, 2, {0, 0, 0, 0, 1, 1, 1, 1}}));
  expect_refusal(header + "....\n.x..\n", "line 6: column 2");
  expect_refusal(header + "....\n..", "line 6: this row has 2 cells");
  expect_refusal(header + "....\n", "cut off");
}

TEST_F(Maps, NumPyArraysOfAnyTypeOrderAndVersionAreRead) {
  EXPECT_EQ(map(npy_bytes<double>(">f8", "2, 3", {1.5, 2, -3, 40, 0, 6.25}, false, 2)), six);
  EXPECT_EQ(map(npy_bytes<float>("<f4", "2, 3", {1.5, 40, 2, 0, -3, 6.25}, true, 3)), six);
  EXPECT_EQ(
      map(gzip(npy_bytes<std::uint16_t>("<f2", "2, 3, 1", {0x3e00, 0x4000, 0xc200, 0x5100, 0, 0x4640}))),
      six);
  EXPECT_THAT(map(npy_bytes<std::int16_t>(">i2", "2,", {-2, 300})).cells, ElementsAre(-2, 300));
  EXPECT_THAT(map(npy_bytes<std::uint64_t>("<u8", "1L, 1L", {1ULL << 63})).cells, ElementsAre(0x1p63F));
  EXPECT_THAT(walls(npy_bytes<char>("|b1", "1, 2", {0, 1})).cells, ElementsAre(0, 1));
  expect_refusal(npy_bytes<double>("<c8", "1, 1", {0}), "type \"c8\"");
  expect_refusal(npy_bytes<char>("|u1", "2, 2, 3", {}), "(height, width)");
  expect_refusal(npy_bytes<char>("|u1", "0, 3", {}), "no cells");
  expect_refusal(npy_bytes<char>("|u1", "1, 1", {1, 2}), "more after");
  expect_refusal(npy_bytes<char>("|u1", "9000000, 9000000", {1}), "too short");
  expect_refusal(npy_bytes<std::uint16_t>("<f2", "1, 2", {0, 0x7c00}), "x = 1, y = 0 is inf");
}

TEST_F(Maps, EveryKindOfPngGivesItsBrightnessAndDarkWalls) {
  const std::pair<int, std::vector<int>> kinds[] = {{PNG_COLOR_TYPE_GRAY, {1, 2, 4, 8, 16}},
                                                    {PNG_COLOR_TYPE_PALETTE, {1, 2, 4, 8}},
                                                    {PNG_COLOR_TYPE_GA, {8, 16}},
                                                    {PNG_COLOR_TYPE_RGB, {8, 16}},
                                                    {PNG_COLOR_TYPE_RGBA, {8, 16}}};
  Raster<float> bright{9, 7};
  Walls dark{9, 7};
  for (int i = 0; i < 63; ++i)
    bright.cells.push_back(static_cast<float>(i % 2)), dark.cells.push_back(1 - i % 2);
  for (const auto& [color_type, depths] : kinds) {
    for (const int bits : depths) {
      for (const int interlace : {PNG_INTERLACE_NONE, PNG_INTERLACE_ADAM7}) {
        const std::string bytes = checkerboard_png(color_type, bits, interlace);
        EXPECT_EQ(map(bytes), bright) << color_type << ' ' << bits << ' ' << interlace;
        EXPECT_EQ(walls(bytes), dark) << color_type << ' ' << bits << ' ' << interlace;
      }
    }
  }
}

TEST_F(Maps, ABinaryMapThatIsCutAnywhereIsRefused) {
  for (const std::string& whole : {checkerboard_png(PNG_COLOR_TYPE_RGB, 8, 0),
                                   npy_bytes("<f4", "2, 3", six.cells), gzip("1,2\n3,4\n")}) {
    for (std::size_t size = 0; size < whole.size(); ++size)
      EXPECT_THROW(map(whole.substr(0, size)), InputError) << size;
  }
}

TEST_F(Maps, RandomDamageGivesAWholeMapOrAnInputError) {
  std::mt19937 random{1};
  const std::string originals[] = {",0,1\n0,1.5,2\n1,3,4\n", "a;b\n0;1\n1;2,5\n",
                                   "ncols 2\nnrows 1\nnodata_value 1\n1 2\n", "height 1\nwidth 2\nmap\n.@\n",
                                   npy_bytes("<f4", "2, 3", six.cells)};
  for (int trial = 0; trial < 1000; ++trial) {
    std::string bytes = originals[trial % std::size(originals)];
    for (int hit = 0; hit < 3; ++hit) bytes[random() % bytes.size()] = "0123,;. \t\n\"'#-e("[random() % 16];
    try {
      const Raster<float> read = map(bytes);
      EXPECT_EQ(std::ssize(read.cells), read.width * read.height) << bytes;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::StartsWith((scratch / "map").string()));
    }
  }
}

TEST_F(Maps, EdgeListsNumberTheirNodesInOrderOfId) {
  for (const char* form :
       {"# a b\n10 1\n1 10\n5 10 # twice\n7 7\n", "source,target\n1,10\n10,5\n7,7",
        "1 10 {}\n5 10 {'a': 1}\n7 7 {}\n", ",from,to,kind\n0,1,10,road\n1,5,10,road\n2,7,7,loop\n",
        "% konect\n1\t10\t1\n5\t10\t1.0\n7\t7\t1\n"}) {
    const EdgeList read = graph(form);
    EXPECT_THAT(read.ids, ElementsAre(1, 5, 7, 10)) << form;
    EXPECT_THAT(read.links, ElementsAre(testing::FieldsAre(0, 3), testing::FieldsAre(1, 3))) << form;
  }
  EXPECT_THAT([&] { graph("1 2\n3"); }, IsRefusedWith("line 2", "not a link"));
  EXPECT_THAT([&] { graph("x 2\n3 4"); }, IsRefusedWith("line 1", "not a link"));
  EXPECT_THAT([&] { graph("1 2 0.5\n"); }, IsRefusedWith("weights", "read_graph"));
  EXPECT_THAT([&] { graph("#DIV/0!,2\n3,4"); }, IsRefusedWith("line 1", "not a link"));
  EXPECT_THAT([&] { graph("1;3.000"); }, IsRefusedWith("line 1", "thousands"));
  EXPECT_THAT([&] { graph("# nothing\n"); }, IsRefusedWith("no links"));
}

TEST_F(Maps, RealMapsReadAsTheirSourcesSay) {
  if (!exists(test::samples)) GTEST_SKIP() << "no samples at " << test::samples;
  const auto sum = [](const auto& raster) {
    return std::accumulate(raster.cells.begin(), raster.cells.end(), 0.0);
  };
  const auto sugar = read_map(test::samples / "sugar-map.txt", {50, 50});
  EXPECT_EQ(sum(sugar), 4622);
  EXPECT_EQ(std::accumulate(&sugar(0, 0), &sugar(0, 1), 0.0), 61);
  EXPECT_NEAR(sum(read_map(test::samples / "west_bijou_gully.asc", {43, 89})), 1858823.536, 0.1);
  EXPECT_EQ(sum(read_walls(test::samples / "west_bijou_gully.asc")), 2739);
  EXPECT_NEAR(sum(read_map(test::samples / "rainfall.asc", {76, 55})), 120.8039255, 1e-5);
  EXPECT_EQ(sum(read_map(test::samples / "4_x_3_no_nodata_value.asc", {3, 4})), 66);
  EXPECT_EQ(sum(read_walls(test::samples / "maze-32-32-2.map", {32, 32})), 358);
  const Walls maze = read_walls(test::samples / "maze_normal.png", {41, 41});
  EXPECT_EQ(sum(maze), 880);
  EXPECT_EQ(maze(3, 0) + maze(31, 40), 0);
  const EdgeList hartford = read_edge_list(test::samples / "hartford_drug.edgelist");
  EXPECT_EQ(hartford.ids.size(), 212);
  EXPECT_EQ(hartford.links.size(), 284);
}

}  // namespace
}  // namespace stigmo
