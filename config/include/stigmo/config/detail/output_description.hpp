// What the [output] table of a model file says.
#pragma once

#include <stigmo/objects/detail/picture.hpp>
#include <stigmo/objects/detail/readout.hpp>
#include <stigmo/objects/detail/wording.hpp>

namespace stigmo::detail {

/// Some members of some agents, which a record keeps as a table with a name.
struct RecordedAgents {
  std::string name;
  std::string population;
  int64 every = 1;
  std::vector<RuleMember> members{};
  AgentChoice choice{};
};

struct RecordDescription {
  int64 every = 1;  ///< steps between records of the fields
  Names fields{};
  std::vector<RecordedAgents> agents{};
  bool for_paraview = false;
};

struct ValueRange {
  double low = 0;
  double high = 1;
};

enum class ScaleKind { automatic, linear, sqrt, log };

/// How values become colors.
struct Coloring {
  std::string label;
  std::vector<Color> colors{};  ///< evenly spaced from the lowest value to the highest
  std::optional<ValueRange> range{};
  ScaleKind scale = ScaleKind::automatic;
};

/// A field or some agents, as one view draws them.
struct ViewLayer {
  enum class Kind {
    field,    ///< the bottom layer; without a name it shows only the walls
    overlay,  ///< a field in one color, which is more opaque where the value is higher
    agents
  };

  Kind kind = Kind::field;
  std::string name{};
  std::string label{};
  Color color{};
  Coloring coloring{};  ///< of a field's values, or of the agents' `color_by` or density

  AgentChoice choice{};
  std::optional<RuleMember> color_by{};
  bool has_categories = false;  ///< `color_by` picks one of the colors, if there are enough for its values
  Names heading{};              ///< no member, an angle in degrees, or the two parts of a vector
  std::string size_by{};
  std::optional<double> size{};   ///< a diameter in cells, or with `size_by` a factor
  std::optional<bool> density{};  ///< by default, if there are too many agents to draw one by one
};

struct ViewDescription {
  std::string name;
  std::string title{};
  Viewport viewport{};
  std::vector<ViewLayer> layers{};  ///< from the bottom
};

struct OutputDescription {
  int64 every = 1;   ///< steps between rows of stats.csv
  int64 frames = 0;  ///< of an animation, after its first
  int frame_rate = 20;
  Names animated{};     ///< fields and views
  Viewport viewport{};  ///< of the fields' pictures
  Names measures{};
  std::optional<RecordDescription> record{};
  std::vector<ViewDescription> views{};
  std::vector<Names> chart{};  ///< the statistics in each panel
  /// The lowest value, the highest and perhaps the step of a live view's slider, by key.
  std::map<std::string, std::vector<double>> controls{};
  Names formats{"png"};  ///< of the views and the chart
};

}  // namespace stigmo::detail
