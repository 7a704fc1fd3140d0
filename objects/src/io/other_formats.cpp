#include "io/other_formats.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

namespace stigmo::detail {
namespace {

using namespace std::string_view_literals;

/// The advice is empty where the format cannot hold what is wanted.
struct OtherFormat {
  std::string_view pattern;
  std::string_view name;
  std::string_view for_map;
  std::string_view for_graph;
};

constexpr std::string_view via_pillow =
    "save it as PNG, in Python with PIL.Image.open(FILE).convert('RGBA').save('map.png')";
constexpr std::string_view via_gdal = "convert it with `gdal_translate FILE map.tif`";
constexpr std::string_view via_subdataset =
    "convert one variable with `gdal_translate NETCDF:FILE:NAME map.tif`";
constexpr std::string_view via_sheet = "save one sheet as CSV";
constexpr std::string_view via_unpacking = "unpack it first, since only gzip is read directly";
constexpr std::string_view via_rasterize = "make a raster of it with `gdal_rasterize`";
constexpr std::string_view via_edge_list =
    "save its links as CSV, with the columns source, target and weight";
constexpr std::string_view via_table = "save one two-dimensional array as .npy or as CSV";
constexpr std::string_view via_parquet =
    "convert it in Python with pandas.read_parquet(FILE).to_csv('table.csv', index=False)";
constexpr std::string_view via_lfs = "fetch the file with `git lfs pull`";
constexpr std::string_view via_download = "if it was downloaded, fetch the raw file instead";

/// A pattern matches the first bytes, and ? in it matches any byte.
constexpr OtherFormat binary_formats[] = {
    {"\x89PNG", "a PNG picture"},
    {"\x93NUMPY", "a NumPy array", "", via_edge_list},
    {"II*\0"sv, "a TIFF picture"},
    {"MM\0*"sv, "a TIFF picture"},
    {"\xff\xd8\xff", "a JPEG picture", via_pillow},
    {"\0\0\0\x0cjP  "sv, "a JPEG 2000 picture", via_pillow},
    {"BM????\0\0\0\0"sv, "a BMP picture", via_pillow},
    {"GIF8?a", "a GIF picture", via_pillow},
    {"RIFF????WEBP", "a WebP picture", via_pillow},
    {"P7\nWIDTH", "a PAM picture", "convert it with `pamtopng FILE > map.png`"},
    {"%PDF-", "a PDF document", "export the page as PNG"},
    {"\x89HDF", "an HDF5 or NetCDF-4 file",
     "save one dataset, in Python with numpy.save('map.npy', h5py.File(FILE)[NAME][()])", via_edge_list},
    {"CDF\1", "a NetCDF file", via_subdataset},
    {"CDF\2", "a NetCDF file", via_subdataset},
    {"CDF\5", "a NetCDF file", via_subdataset},
    {"MATLAB ?.? MAT-file", "a MATLAB file", "save one matrix in MATLAB with writematrix(NAME, 'map.csv')",
     via_edge_list},
    {"DSBB???\0"sv, "a binary Surfer grid", via_gdal},
    {"DSRB\4", "a binary Surfer grid", via_gdal},
    {"EHFA_HEADER_TAG", "an ERDAS Imagine raster", via_gdal},
    {"SIMPLE  =", "a FITS image", via_gdal},
    {"SQLite format 3", "a GeoPackage or another SQLite database", via_gdal, via_edge_list},
    {"\0\0\x27\x0a\0"sv, "an ESRI shapefile", via_rasterize, via_edge_list},
    {"PAR1\x15", "a Parquet table", via_parquet, via_parquet},
    {"\x80\4\x95", "a Python pickle", via_table, via_edge_list},
    {"\x80\5\x95", "a Python pickle", via_table, via_edge_list},
    {"X\n\0\0\0"sv, "an R data file", via_table, via_edge_list},
    {"RDX?\nX\n", "an R data file", via_table, via_edge_list},
    {"\xd0\xcf\x11\xe0", "an Excel workbook (.xls)", via_sheet, via_sheet},
    {"BZh?1AY&SY", "a bzip2 archive", via_unpacking, via_unpacking},
    {"\xfd"
     "7zXZ",
     "an xz archive", via_unpacking, via_unpacking},
    {"\x28\xb5\x2f\xfd", "a Zstandard archive", via_unpacking, via_unpacking},
    {"7z\xbc\xaf", "a 7-Zip archive", via_unpacking, via_unpacking},
    {"version https://git-lfs", "a Git LFS pointer", via_lfs, via_lfs}};

/// A pattern occurs in the first bytes of a zip archive, which hold the name of its first member.
constexpr OtherFormat zipped_formats[] = {
    {".npy", "a NumPy archive (.npz)",
     "save one of its arrays, in Python with numpy.save('map.npy', numpy.load(FILE)[NAME]), where an array "
     "that was given no name is 'arr_0'",
     via_edge_list},
    {"[Content_Types]", "an Excel workbook (.xlsx)", via_sheet, via_sheet},
    {"docProps/", "an Excel workbook (.xlsx)", via_sheet, via_sheet},
    {"_rels/", "an Excel workbook (.xlsx)", via_sheet, via_sheet},
    {"opendocument.spreadsheet", "an OpenDocument spreadsheet", via_sheet, via_sheet},
    {"", "a zip archive, such as .xlsx or .npz", via_unpacking, via_unpacking}};

#define STIGMO_VIA_NETWORKX(read)                                        \
  "convert it in Python with networkx.to_pandas_edgelist(networkx." read \
  ").to_csv('links.csv', "                                               \
  "index=False)"

/// A pattern is a shell wildcard for one of the first lines, in lower case and without the spaces around it.
constexpr OtherFormat text_formats[] = {
    {"*export-world data (netlogo*", "a world from NetLogo's export-world",
     "save one patch variable, in Python with numpy.save('map.npy', pandas.read_csv(io.StringIO("
     "open(FILE).read().split('\"PATCHES\"')[1].split('\\n\\n')[0]))"
     ".pivot(index='pycor', columns='pxcor', values='pcolor')[::-1])",
     "save its links, in Python with pandas.read_csv(io.StringIO(open(FILE).read().split('\"LINKS\"')[1]"
     ".split('\\n\\n')[0]))[['end1', 'end2']].replace(r'\\D', '', regex=True).to_csv('links.csv', "
     "index=False)"},
    {"*export-plot* data (netlogo*", "a plot that NetLogo exported"},
    {"*behaviorspace results (netlogo*", "a table of results from NetLogo's BehaviorSpace"},
    {"free_thresh:*", "the YAML description of a ROS map", "give the picture that its key `image` names"},
    {"# vtk datafile*", "a VTK data set", via_table},
    {"#ptseparation", "a GXF grid", via_gdal},
    {"@*[ ,]grid,*[0-9]", "a ZMap grid", via_gdal},
    {"/\\* xpm \\*/", "an XPM picture", via_gdal},
    {"*<graphml*", "a GraphML graph", "", STIGMO_VIA_NETWORKX("read_graphml(FILE)")},
    {"*<gexf*", "a GEXF graph", "", STIGMO_VIA_NETWORKX("read_gexf(FILE)")},
    {"graph [[]*", "a GML graph", "", STIGMO_VIA_NETWORKX("read_gml(FILE, label='id')")},
    {"node [[]", "a GML graph", "", STIGMO_VIA_NETWORKX("read_gml(FILE, label='id')")},
    {"\\*vertices *", "a Pajek network", "", STIGMO_VIA_NETWORKX("read_pajek(FILE)")},
    {"leda.graph", "a LEDA graph", "", STIGMO_VIA_NETWORKX("read_leda(FILE)")},
    {"*graph*{", "a Graphviz graph", "", STIGMO_VIA_NETWORKX("nx_pydot.read_dot(FILE)")},
    {"*graph*{*-[->]*", "a Graphviz graph", "", STIGMO_VIA_NETWORKX("nx_pydot.read_dot(FILE)")},
    {"p [a-z]* [0-9]* [0-9]*", "a DIMACS graph", "",
     "convert it with `sed -n 's/^[ae] //p' FILE > links.txt`"},
    {"dl n*=*", "a UCINET network", "", via_edge_list},
    {"*<svg*", "an SVG drawing", "export it as PNG"},
    {"<!doctype html*", "a web page", via_download, via_download},
    {"<html*", "a web page", via_download, via_download},
    {"<[?]xml*", "an XML document", via_table, via_edge_list},
    {"{", "a JSON document", via_table, via_edge_list},
    {"{\"*\":*", "a JSON document", via_table, via_edge_list}};

#undef STIGMO_VIA_NETWORKX

constexpr OtherFormat tar_format{"ustar", "a tar archive", via_unpacking, via_unpacking};
constexpr std::size_t tar_pattern_offset = 257;

constexpr OtherFormat list_format{
    "", "a list in brackets, as NetLogo, JSON and Python write it",
    "write a line of numbers for each row instead. If the list is in order from the top left, Python does "
    "that with numpy.savetxt('map.txt', numpy.array(re.findall(r'[^][,\\s]+', open(FILE).read()), "
    "float).reshape(HEIGHT, WIDTH)). NetLogo's `[pcolor] of patches` is in random order, and `sort patches` "
    "is not",
    "write a line for each link instead, without brackets"};

[[noreturn]] void refuse_format(const InputFile& file, const OtherFormat& format, Wanted wanted) {
  const std::string_view advice = wanted == Wanted::map ? format.for_map : format.for_graph;
  if (!advice.empty()) file.refuse(fmt::format("is {}; {}", format.name, advice));
  file.refuse(fmt::format("is {}, not {}", format.name, wanted == Wanted::map ? "a map" : "a graph"));
}

/// A table may have a title in brackets, but then its rows have none.
bool is_bracketed_list(const TextLines& lines) {
  const std::string_view first = trim(lines.ahead().front().text);
  const std::string_view last = trim(lines.ahead().back().text);
  return (first.starts_with('[') || first.starts_with("{{matrix:")) &&
         (last.ends_with(']') || last.ends_with("],") || last.ends_with("}}") || first == "[");
}

}  // namespace

void refuse_other_binary_formats(const InputFile& file, Wanted wanted) {
  const std::string_view opening = file.opening();
  if (opening.empty()) file.refuse("is empty");
  for (const OtherFormat& format : binary_formats) {
    if (std::ranges::equal(format.pattern, opening.substr(0, format.pattern.size()),
                           [](char pattern, char byte) { return pattern == '?' || pattern == byte; }))
      refuse_format(file, format, wanted);
  }
  for (const OtherFormat& format : zipped_formats) {
    if (opening.starts_with("PK\3\4") && opening.find(format.pattern) != opening.npos)
      refuse_format(file, format, wanted);
  }
  if (opening.find(tar_format.pattern, tar_pattern_offset) == tar_pattern_offset &&
      opening.find('\0') < tar_pattern_offset)
    refuse_format(file, tar_format, wanted);
}

void refuse_other_text_formats(const TextLines& lines, Wanted wanted) {
  if (lines.ahead().empty()) return;
  std::vector<std::string> first_lines;
  for (const Line& line : lines.ahead()) {
    if (first_lines.size() == 30) break;
    first_lines.push_back(lower_case(trim(line.text).substr(0, 200)));
  }
  for (const OtherFormat& format : text_formats) {
    for (const std::string& line : first_lines) {
      // A comment may tell of the file that this one was made from.
      if (is_comment(line) != format.pattern.starts_with('#')) continue;
      if (fnmatch(std::string{format.pattern}.c_str(), line.c_str(), 0) == 0)
        refuse_format(lines.file(), format, wanted);
    }
  }
  if (is_bracketed_list(lines)) refuse_format(lines.file(), list_format, wanted);
}

}  // namespace stigmo::detail
