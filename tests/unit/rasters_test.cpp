// GIS rasters, pictures other than PNG, and the formats that are refused by name.
#include <cmath>

#include "maps.hpp"

namespace stigmo {
namespace {

using namespace std::string_literals;
using test::gzip;
using test::IsRefusedWith;
using test::Maps;
using test::tiff_bytes;
using test::TiffLayout;
using testing::ElementsAre;

TEST_F(Maps, GrassAndSurferGridsReadLikeEsriGrids) {
  const std::string grass = "north: 20\nsouth: 0\neast: 30\nwest: 0\nrows: 2\ncols: 3\n";
  for (const std::string& form : {
           grass + "1.5 2 -3\n40 * 6.25\n",
           grass + "null: -9999\n1.5 2 -3 40\n-9999.0 6.25\n",
           grass + "null: NULL\ntype: float\nmultiplier: 0.25\n6 8 -12\n160 NULL 25\n",
           "NORTH:1\r\nROWS : 2\r\nCOLS:3\r\n1,5 2 -3\r\n40 * 6,25"s,
           "DSAA\n3 2\n0 2\n0 1\n-3 40\n40 1.70141e+38 6.25\n\n1.5 2\n-3\n"s,
       }) {
    EXPECT_EQ(map(form), six) << form;
    EXPECT_THAT(walls(form).cells, ElementsAre(0, 0, 0, 0, 1, 0)) << form;
  }
  EXPECT_THAT(walls(grass + "* * *\n1 2 3\n").cells, ElementsAre(1, 1, 1, 0, 0, 0));
  expect_refusal(grass + "1 2 3\n", "cut off");
  expect_refusal(grass + "levels: 2\n1 2 3\n4 5 6\n", "volume");
  expect_refusal("DSAA\n3 2\n0 2\n0 1\n0 9\n1 2 3\n4 5\n", "holds 5 cells");
}

TEST_F(Maps, ARowOfMissingValuesIsNotTakenForAHeader) {
  for (const char* row : {"* * *", "? ? ?", ". . .", "- - -"})
    expect_refusal(row + "\n1 2 3\n"s, "line 1: value 1 is");
  EXPECT_EQ(map("a b c\n- - -\n1.5 2 -3\n40 0 6.25\n"), six);
}

TEST_F(Maps, TitlesThatResembleAnotherFormatAreStillTitles) {
  for (const char* title :
       {"P1 P2 P3", "P2", "BMI of 3 groups", "[draft]", "nrows: 2 of them", "# from <svg> and *Vertices 3"})
    EXPECT_EQ(map(title + "\n1.5 2 -3\n40 0 6.25\n"s), six) << title;
}

TEST_F(Maps, AListOfPointsIsRefusedUnlessTheSizeSaysThatItIsATable) {
  const std::string patches = " 0 1 5 1 1 6 0 0 7 1 0 8";
  expect_refusal(patches, "x, y and a value");
  EXPECT_THAT([&] { map(patches, {2, 2}); }, IsRefusedWith("NetLogo"));
  EXPECT_EQ(map(patches, {12, 1}).cells.size(), 12);
  std::string points = "x,y,height,depth\n";
  std::string table;
  for (int i = 0; i < 900; ++i) {
    if (i % 7 != 0) points += fmt::format("{},{},1,2\n", 500000.5 + i % 30, i / 30);
    table += fmt::format("{} {} 1\n", i, i % 2);
  }
  expect_refusal(points, "loadtxt(FILE, delimiter=',', skiprows=1).reshape(-1, 4)");
  EXPECT_EQ(map(table).height, 900);
}

TEST_F(Maps, MatrixMarketFilesAreDenseOrSparseMaps) {
  const std::string banner = "%%MatrixMarket matrix ";
  EXPECT_EQ(map(banner + "array real general\n% note\n2 3\n1.5\n40\n2\n0\n-3\n6.25\n"), six);
  EXPECT_EQ(
      map(banner + "coordinate real general\n2 3 6\n2 3 6.25\n1 1 1.5\n1 2 2\n1 3 -3\n2 1 30\n2 1 10\n"),
      six);
  EXPECT_THAT(map(banner + "array integer symmetric\n2 2\n1\n2\n3\n").cells, ElementsAre(1, 2, 2, 3));
  EXPECT_THAT(map(banner + "array real skew-symmetric\n3 3\n1\n2\n3\n").cells,
              ElementsAre(0, -1, -2, 1, 0, -3, 2, 3, 0));
  expect_refusal(banner + "coordinate real general\n2 2 2\n1 1 1\n", "1 of the 2 entries");
  expect_refusal(banner + "coordinate real general\n2 2 1\n3 1 1\n",
                 "line 3: \"3\" must be a whole number from 1 to 2");
  expect_refusal(banner + "coordinate complex general\n1 1 1\n1 1 1 1\n", "complex");
}

TEST_F(Maps, EveryKindOfNetpbmGivesItsBrightnessAndDarkWalls) {
  for (const std::string& form : {"P1\n# note\n3 2\n100\n0 0 1\n"s, "P2 3 2 7 0 7 7 7 7 0"s,
                                  "P3\n3 2\n1\n0 0 0 1 1 1 1 1 1\n1 1 1 1 1 1 0 0 0\n"s, "P4\n3 2\n\x9f\x20"s,
                                  "P5\n3 2\n10\n\0\n\n\n\n\0"s, "P5 3 2 256\n\0\0\1\0\1\0\1\0\1\0\0\0"s,
                                  "P6\n3 2\n255\n\0\0\0"s + std::string(12, '\xff') + "\0\0\0"s}) {
    EXPECT_EQ(map(form), (Raster<float>{3, 2, {0, 1, 1, 1, 1, 0}})) << form;
    EXPECT_THAT(walls(gzip(form)).cells, ElementsAre(1, 0, 0, 0, 0, 1)) << form;
  }
  expect_refusal("P5\n2 2\n255\n\1\2\3", "cut off");
  expect_refusal("P5\r\n2 1\r\n255\r\n\1\2", "copied as text");
  expect_refusal("P1\n2 1\n1 2\n", "neither 0 nor 1");
  expect_refusal("P2\n2 1\n9\n1 10\n", "holds 10");
}

TEST_F(Maps, TheUnknownCellsOfARosMapAreWalls) {
  EXPECT_THAT(walls("P5\n4 1\n255\n\xfe\xcd\0\xfe"s).cells, ElementsAre(0, 1, 1, 0));
  EXPECT_THAT(walls("P5\n4 1\n255\n\xfe\xcd\0\x70"s).cells, ElementsAre(0, 0, 1, 1));
  expect_refusal("image: map.pgm\nresolution: 0.05\nnegate: 0\nfree_thresh: 0.196\n", "ROS map");
}

TEST_F(Maps, EveryLayoutAndSampleTypeOfATiffGivesItsNumbers) {
  const auto check = [&]<class T>(int format, T first) {
    std::vector<T> stored(35 * 18);
    for (std::size_t i = 0; i < stored.size(); ++i) stored[i] = static_cast<T>(first + i % 101);
    const Raster<float> expected{35, 18, {stored.begin(), stored.end()}};
    int variant = 0;
    for (const char* mode : {"w", "wb", "w8", "wb8"}) {
      for (const int compression : {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE}) {
        const TiffLayout layout{.width = 35,
                                .height = 18,
                                .format = format,
                                .compression = compression,
                                .is_tiled = ++variant % 2 == 0,
                                .mode = mode};
        EXPECT_EQ(map(tiff_bytes(layout, stored)), expected) << format << ' ' << sizeof(T) << ' ' << variant;
      }
    }
  };
  check(SAMPLEFORMAT_UINT, uint8{150});
  check(SAMPLEFORMAT_UINT, uint16_t{60000});
  check(SAMPLEFORMAT_UINT, uint64{1} << 63);
  check(SAMPLEFORMAT_INT, int32{-70000});
  check(SAMPLEFORMAT_IEEEFP, 0.25F);
  check(SAMPLEFORMAT_IEEEFP, 1e10);
  EXPECT_THAT(map(tiff_bytes<int16_t>({.format = SAMPLEFORMAT_INT}, {-2, 300, 0, 0, 0, 1})).cells,
              ElementsAre(-2, 300, 0, 0, 0, 1));
  EXPECT_EQ(map(gzip(tiff_bytes<uint16_t>({.format = SAMPLEFORMAT_IEEEFP},
                                          {0x3e00, 0x4000, 0xc200, 0x5100, 0, 0x4640}))),
            six);
}

TEST_F(Maps, TiffSamplesMayBePackedIntoBits) {
  const auto packed = [](int bits, int format, const std::vector<uint8>& bytes) {
    const auto retag = [=](TIFF* tiff, int /*page*/) {
      TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, bits);
      TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, 2);
    };
    return tiff_bytes(
        {.width = static_cast<uint32>(bytes.size()), .height = 1, .format = format, .more_tags = retag},
        bytes);
  };
  EXPECT_THAT(walls(packed(1, SAMPLEFORMAT_UINT, {0x80})).cells, ElementsAre(0, 1));
  EXPECT_THAT(map(packed(12, SAMPLEFORMAT_UINT, {0x12, 0x3f, 0xfe})).cells, ElementsAre(0x123, 0xffe));
  EXPECT_THAT(map(packed(4, SAMPLEFORMAT_INT, {0x7f})).cells, ElementsAre(7, -1));
  expect_refusal(packed(24, SAMPLEFORMAT_UINT, {1, 0, 0, 0, 0, 1}), "24-bit");
}

TEST_F(Maps, TheWallsOfAGeoTiffAreItsNoDataCells) {
  const auto with = [](float missing) { return std::vector<float>{1.5, 2, -3, 40, missing, 6.25}; };
  for (const std::string& form :
       {tiff_bytes({.format = SAMPLEFORMAT_IEEEFP, .no_data = "-9999"}, with(-9999)),
        tiff_bytes({.format = SAMPLEFORMAT_IEEEFP, .no_data = "-3.40282e+38"}, with(-3.4028235e38F)),
        tiff_bytes({.format = SAMPLEFORMAT_IEEEFP, .is_georeferenced = true}, with(NAN))}) {
    EXPECT_EQ(map(form), six);
    EXPECT_THAT(walls(form).cells, ElementsAre(0, 0, 0, 0, 1, 0));
  }
  EXPECT_THAT(
      walls(tiff_bytes<uint32>({.width = 2, .height = 1, .no_data = "4294967295"}, {4294967294, 4294967295}))
          .cells,
      ElementsAre(0, 1));
  const auto add_mask = [](TIFF* tiff, int page) {
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, page * FILETYPE_MASK);
  };
  EXPECT_THAT(walls(tiff_bytes<uint8>({.height = 1, .pages = 2, .more_tags = add_mask}, {9, 0, 9})).cells,
              ElementsAre(0, 1, 0));
}

TEST_F(Maps, TheWallsOfAnotherTiffAreDarkPixelsOrTheOnesOfAMask) {
  EXPECT_THAT(walls(tiff_bytes<uint8>({.height = 1}, {254, 0, 100})).cells, ElementsAre(0, 1, 1));
  EXPECT_THAT(
      walls(tiff_bytes<uint8>({.height = 1, .photometric = PHOTOMETRIC_MINISWHITE}, {254, 0, 100})).cells,
      ElementsAre(1, 0, 0));
  EXPECT_THAT(walls(tiff_bytes<uint8>({.height = 1}, {1, 0, 1})).cells, ElementsAre(1, 0, 1));
  EXPECT_THAT(walls(tiff_bytes<float>({.height = 1, .format = SAMPLEFORMAT_IEEEFP}, {0.25, 0, -1})).cells,
              ElementsAre(1, 0, 1));
  EXPECT_THAT([&] { walls(tiff_bytes<uint16_t>({.height = 1}, {4095, 0, 7})); }, IsRefusedWith("all walls"));
  for (const bool is_planar : {false, true}) {
    const auto add_alpha = [](TIFF* tiff, int /*page*/) {
      const uint16_t kind = EXTRASAMPLE_UNASSALPHA;
      TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &kind);
    };
    const std::string colors = tiff_bytes<uint8>({.height = 1,
                                                  .photometric = PHOTOMETRIC_RGB,
                                                  .channels = 4,
                                                  .is_planar = is_planar,
                                                  .more_tags = add_alpha},
                                                 {255, 0, 0, 255, 0, 255, 0, 255, 0, 0, 255, 0});
    EXPECT_THAT(map(colors).cells, ElementsAre(0.299F, 0.587F, 0));
    EXPECT_THAT(walls(colors).cells, ElementsAre(1, 0, 0));
  }
}

TEST_F(Maps, AVolumeComesFromAStackOrAnArrayOfItsDepth) {
  const std::vector<uint8> layers{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const Raster<float> volume{3, 2, {layers.begin(), layers.end()}, 2};
  const std::string array = test::npy_bytes("|u1", "2, 2, 3", layers);
  for (const std::string& form :
       {array, gzip(array),
        test::npy_bytes<uint8>("|u1", "2, 2, 3", {1, 7, 4, 10, 2, 8, 5, 11, 3, 9, 6, 12}, true),
        tiff_bytes({.pages = 2}, layers),
        tiff_bytes({.is_tiled = true, .mode = "wb8", .pages = 2}, layers)}) {
    EXPECT_EQ(map(form, {.depth = 2}), volume);
    EXPECT_THAT([&] { map(form, {.depth = 3}); }, IsRefusedWith("2 layers", "depth of 3"));
    expect_refusal(form, "depth");
  }
  EXPECT_THAT([&] { map("1 2\n3 4\n", {.depth = 2}); }, IsRefusedWith("1 layer,", "TIFF stack"));
  EXPECT_THAT([&] { map(array.substr(0, array.size() - 1), {.depth = 2}); }, IsRefusedWith("cut off"));
  const auto shrink = [](TIFF* tiff, int page) { TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 2 - page); };
  EXPECT_THAT([&] { map(tiff_bytes({.pages = 2, .more_tags = shrink}, layers), {.depth = 2}); },
              IsRefusedWith("image 1 has another size"));
}

TEST_F(Maps, ATiffThatIsNoSingleMapIsRefused) {
  const std::vector<uint8> stored(12, 9);
  expect_refusal(tiff_bytes({.pages = 2}, stored), "stack");
  expect_refusal(tiff_bytes({.channels = 2}, stored), "2 bands");
  expect_refusal(tiff_bytes<uint64>({.format = SAMPLEFORMAT_COMPLEXIEEEFP}, {}), "complex");
  const auto add_overview = [](TIFF* tiff, int page) { TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, page); };
  const std::string whole = tiff_bytes({.pages = 2, .more_tags = add_overview}, stored);
  EXPECT_EQ(map(whole).cells, std::vector<float>(6, 9));
  for (const std::size_t size : {std::size_t{6}, std::size_t{20}, whole.size() - 20})
    expect_refusal(whole.substr(0, size), "cut off");
}

TEST_F(Maps, OtherFormatsAreRefusedByNameWithAWayToConvertThem) {
  const std::tuple<std::string, const char*, const char*> others[] = {
      {"BM\x42\4\0\0\0\0\0\0\x36\4"s, "BMP", "PIL.Image"},
      {"\xff\xd8\xff\xe0", "JPEG", "PIL.Image"},
      {"GIF89a", "GIF", "PIL.Image"},
      {"PK\3\4-\0\0\0arr_0.npy"s, ".npz", "numpy.load"},
      {"PK\3\4-\0\0\0[Content_Types].xml"s, "Excel", "CSV"},
      {"\x89HDF\r\n", "HDF5", "h5py"},
      {"CDF\1", "NetCDF", "gdal_translate"},
      {"DSRB\4", "Surfer", "gdal_translate"},
      {"# vtk DataFile Version 3.0\nASCII\n1 2 3\n", "VTK", ".npy"},
      {"\"export-world data (NetLogo 6.4.0)\"\n\"0\",\"1\"\n", "export-world", "pivot"},
      {"[ 5 6 7 8 ]", "NetLogo", "reshape"},
      {"[[5 6]\n [7 8]]\n", "brackets", "reshape"},
      {"*Vertices 2\n*Edges\n1 2\n", "Pajek", "not a map"}};
  for (const auto& other : others)
    EXPECT_THAT([&] { map(std::get<0>(other)); }, IsRefusedWith(std::get<1>(other), std::get<2>(other)));
}

}  // namespace
}  // namespace stigmo
