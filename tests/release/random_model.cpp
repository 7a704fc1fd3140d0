#include "release/random_model.hpp"

#include <fmt/format.h>

#include <random>
#include <stigmo/objects/files.hpp>

namespace stigmo::test {
namespace {

constexpr const char* rules_header = STIGMO_SOURCE_DIR "/tests/release/data/rules.hpp";
constexpr const char* encounters_header = STIGMO_SOURCE_DIR "/tests/conformance/encounter_rules.hpp";
constexpr const char* volume_header = STIGMO_SOURCE_DIR "/tests/conformance/volume_rules.hpp";

/// Writes a model's text. Each statement draws at most once, because compilers evaluate the arguments of a
/// call in different orders.
class ModelWriter {
 public:
  ModelWriter(uint64 seed, const Scratch& folder) : seed_{seed}, folder_{folder}, bits_{seed} {}

  bool is_large() const { return seed_ % 16 == 0; }

  std::string write() {
    set("steps", is_large() ? 40 : between(20, 75));
    set("seed", between(0, 1'000'000));
    write_world();
    field_count_ = between(1, 3);
    for (int field = 0; field < field_count_; ++field) write_field(field);
    const int populations = !has_square_cells_ || is_for_fusion() ? 0
                            : is_large()                          ? 2
                                                                  : one_of({0, 1, 1, 1, 2, 2, 3});
    for (int population = 0; population < populations; ++population) write_population(population);
    if (has_encounters()) write_encounters();
    if (has_square_cells_ && one_in(2)) write_cell_rules();
    if (!is_pinned() && has_square_cells_ && seed_ % 5 < 2) write_physical_field();
    for (int stops = is_large() ? 0 : one_of({0, 0, 1, 2}); stops > 0; --stops) write_stop();
    for (int events = is_pinned() ? 0 : one_of({0, 2, 4, 6}); events > 0; --events) write_event();
    return text_;
  }

 private:
  bool is_pinned() const { return seed_ <= last_pinned_seed; }
  /// Without agents a pass takes several steps, and such a world is wide enough for several tiles.
  bool is_for_fusion() const { return !is_pinned() && seed_ % 3 == 0 && !is_large(); }
  bool is_volume() const { return !is_pinned() && seed_ % 4 == 2; }
  bool has_encounters() const { return !is_pinned() && has_square_cells_ && !is_for_fusion(); }

  // The standard fixes the generator's numbers, but not those of its distributions.
  int between(int least, int most) { return least + static_cast<int>(bits_() % (most - least + 1)); }
  bool one_in(int cases) { return between(1, cases) == 1; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(1, static_cast<int>(choices.size())) - 1];
  }
  std::string any_field() { return fmt::format("f{}", between(1, field_count_) - 1); }

  void begin(std::string_view heading) { text_ += fmt::format("\n{}\n", heading); }
  void set(std::string_view key, const auto& value) { text_ += fmt::format("{} = {}\n", key, value); }
  void set_text(std::string_view key, std::string_view value) { set(key, fmt::format("'{}'", value)); }
  void set_fields(std::initializer_list<const char*> members) {
    for (const char* member : members) set_text(member, any_field());
  }
  void set_pace() {
    if (!is_pinned() && one_in(6)) set("every", between(2, 5));
  }
  void set_own_rule(const char* name, const char* header = rules_header) {
    set_text("rule", header);
    set_text("rule_name", name);
  }

  void write_map(const std::string& key, const std::string& file, const auto& draw_cell) {
    if (is_volume()) {
      Raster<float> map{width_, height_, {}, depth_};
      for (int cell = 0; cell < width_ * height_ * depth_; ++cell)
        map.cells.push_back(static_cast<float>(draw_cell()));
      write_npy(folder_ / (file + ".npy"), map);
      return set_text(key, file + ".npy");
    }
    std::string rows;
    for (int cell = 0; cell < width_ * height_; ++cell)
      rows += fmt::format("{}{}", draw_cell(), (cell + 1) % width_ == 0 ? '\n' : ' ');
    folder_.write(file, rows);
    set_text(key, file);
  }

  void write_graph() {
    width_ = between(10, 80);
    height_ = 1;
    std::set<std::pair<int, int>> links;
    for (int node = 1; node < width_; ++node) {
      for (int link = between(1, 2); link > 0; --link) links.emplace(3 * node, 3 * between(0, node - 1));
    }
    std::string lines;
    for (const auto& [from, to] : links) {
      lines += fmt::format("{} {}", from, to);
      lines += is_pinned() ? "\n" : fmt::format(" {}\n", between(1, 40) / 8.0);
    }
    folder_.write("links.txt", lines);
    set_text("graph", "links.txt");
  }

  void write_world() {
    begin("[world]");
    is_graph_ = seed_ % 24 == 5;
    has_square_cells_ = seed_ % 12 != 5 && seed_ % 24 != 7;
    if (is_graph_) return write_graph();
    width_ = is_large() ? between(256, 290) : between(8, is_for_fusion() ? 160 : 40);
    height_ = is_large() ? between(256, 290) : between(8, 40);
    if (!has_square_cells_) {
      height_ += height_ % 2;
      set_text("lattice", "hexagonal");
    }
    if (is_volume()) {
      width_ = between(8, 14);
      height_ = between(8, 12);
      set("depth", depth_ = between(2, 14));
    }
    set("width", width_);
    set("height", height_);
    set_text("edges", edges_ = one_of({"torus", "box", "wrap-x", "wrap-y"}));
    if (!is_pinned()) set("fine_positions", one_in(2));
    if (one_in(3)) write_map("walls", "walls.txt", [&] { return int{one_in(8)}; });
  }

  std::string rectangle() {
    const int x = between(0, width_ / 4);
    const int y = between(0, height_ / 4);
    const int width = between(width_ / 2, width_ - x);
    const int height = between(height_ / 2, height_ - y);
    if (!is_volume()) return fmt::format("[{}, {}, {}, {}]", x, y, width, height);
    const int z = between(0, depth_ - 1);
    return fmt::format("[{}, {}, {}, {}, {}, {}]", x, y, z, width, height, between(1, depth_ - z));
  }

  void set_shape() {
    const int x = between(0, width_ - 1);
    const int y = between(0, height_ - 1);
    if (is_graph_) return set("nodes", fmt::format("[0, {}]", 3 * x));
    const std::string z = is_volume() ? fmt::format(", {}", between(0, depth_ - 1)) : "";
    switch (between(0, 3)) {
      case 0:
        return set(is_volume() ? "ball" : "disc", fmt::format("[{}, {}{}, {}]", x, y, z, between(1, 6)));
      case 1: return set(is_volume() ? "box" : "rectangle", rectangle());
      case 2: return set("cells", fmt::format("[[{0}, {1}{3}], [0, {2}{3}]]", x, y, height_ - 1, z));
      default: return;  // the whole world
    }
  }

  void write_field(int field) {
    begin(fmt::format("[fields.f{}]", field));
    set("diffusion", one_of({0.0, 0.1, 0.37, 1.0}));
    set("evaporation", one_of({0.0, 0.01, 0.2}));
    if (has_encounters()) set("transient", one_in(5));
    if (has_square_cells_ && !is_volume()) set("neighbors", one_of({8, 8, 4}));
    if (!is_graph_ && one_in(4)) {
      write_map("initial", fmt::format("f{}.txt", field), [&] { return between(0, 9); });
    } else {
      set("initial", one_of({0.0, 0.5, 3.0}));
    }
    for (int paints = between(1, 2); paints > 0; --paints) {
      begin(fmt::format("[[fields.f{}.paint]]", field));
      set_shape();
      text_ += one_of({"value = 7\n", "uniform = [0, 4]\n", "choice = [1, 2, 5]\n"});
      if (!is_pinned() && one_in(3)) set("chance", 0.4);
    }
    for (int sources = one_of({0, 0, 1, 2}); sources > 0; --sources) {
      begin(fmt::format("[[fields.f{}.sources]]", field));
      set_shape();
      text_ += one_of({"add = 0.3\n", "hold = 2\n", "hold = 0\n"});
    }
  }

  void write_population(int population) {
    const std::string name = fmt::format("agents.p{}", population);
    begin('[' + name + ']');
    populations_.push_back(fmt::format("p{}", population));
    const bool has_region = one_in(4);
    const int count =
        is_large() ? between(4200, 5000) : between(1, width_ * height_ / (has_region ? 32 : 10));
    set("count", count);
    if (has_region) set("region", rectangle());
    if (!is_pinned() && seed_ % 4 != 0) set("centered", true);
    set_pace();
    switch (between(0, 5)) {
      case 0:
        set_text("rule", "physarum");
        set_fields({"trail"});
        set("sensor_distance", one_of({1.0, 2.5, 9.0}));
        settings_.push_back(name + ".sensor_distance = 6");
        set("exclusive", one_in(2));
        break;
      case 1:
        set_text("rule", "ants");
        set_fields({"food", "trail"});
        set("departures", between(1, 20));
        set("nest_radius", 2);
        stops_.push_back(fmt::format("quantity = '{}.picked_up'\nat_least = {}\n", name, 3 * count));
        break;
      case 2:
        set_text("rule", "foragers");
        set_fields({"sugar"});
        set("most_vision", between(1, 4));
        set("birth_wealth", 40);
        set("lifespan", 30);
        set("room", 4 * width_ * height_ * depth_ + 4096);
        stops_.push_back(fmt::format("quantity = '{}.count'\nat_most = {}\n", name, count / 3));
        break;
      case 3:
        set_own_rule("Wanderer");
        set_fields({"scent", "mark", "view"});
        set("stride", one_of({0.4, 1.0, 2.7}));
        settings_.push_back(name + ".stride = 3.5");
        set("radius", between(1, 2));
        if (one_in(2)) set("state", "{ is_bold = true, bumps = 3 }");
        break;
      default:
        set_own_rule("Settler");
        set_fields({"food", "waste"});
        set("keeps_apart", !one_in(3));
        set("room", 20 * count + 100);
        stops_.push_back(fmt::format("quantity = '{}.born'\nat_least = {}\n", name, 3 * count));
    }
  }

  void begin_population(const std::string& name) {
    begin("[agents." + name + ']');
    populations_.push_back(name);
    set("count", is_large() ? 4200 : between(1, width_ * height_ / 10));
    set_pace();
  }

  /// Adds one of several groups of populations that meet, and returns the name of one of them.
  std::string write_meeting_populations() {
    switch (seed_ / 3 % 5) {
      case 0:
        begin_population("birds");
        set_text("rule", "flocking");
        set("sight", one_of({0.7, 3.0, 20.0}));
        settings_.emplace_back("agents.birds.sight = 4");
        return "birds";
      case 1:
        begin_population("sheep");
        set_text("rule", "sheep");
        set_fields({"grass"});
        set("room", 40 * width_ * height_);
        begin_population("wolves");
        set_text("rule", "wolves");
        return "wolves";
      case 2:
        begin_population("traders");
        set_own_rule("Trader", encounters_header);
        set_fields({"trail"});
        set("is_deadly", one_in(2));
        set("state", "{ targets = [4, 5, 6] }");
        stops_.emplace_back("quantity = 'agents.traders.wealth.min'\nat_least = 12\n");
        return "traders";
      case 3:
        begin_population("layers");
        set_own_rule("Layer", encounters_header);
        set_fields({"ground"});
        set("laying", 0.2);
        begin_population("larvae");
        set_own_rule("Larva", encounters_header);
        set("twinning", 0.1);
        set("room", 2 * width_ * height_);
        return "larvae";
      default:
        begin_population("people");
        set_text("rule", "epidemic");
        if (one_in(2)) return "people";
        begin_population("households");
        set_text("rule", "schelling");
        return "households";
    }
  }

  void write_encounters() {
    const std::string seen = write_meeting_populations();
    if (one_in(2)) {
      begin_population("watchers");
      set_own_rule("Watcher", encounters_header);
      set_text("others", one_in(2) ? seen : "watchers");
      set("stride", 0.7);
      set("reach", between(2, 5));
    }
    if (one_in(2)) return;
    text_ += "\n[fields.density]\ndiffusion = 0.3\n";
    begin("[cells.census]");
    set_own_rule("Census", encounters_header);
    set_text("counted", seen);
    set_text("added", "agents." + seen + ".count");
  }

  /// Each field has at most one rule that sets it.
  void write_cell_rules() {
    if (field_count_ == 3 && one_in(2)) {
      // Gray-Scott needs values from 0 to 1, so it has fields of its own.
      text_ += "\n[fields.u]\ndiffusion = 0.8\ninitial = 1\n";
      text_ += "\n[fields.v]\ndiffusion = 0.4\npaint = [{ uniform = [0, 0.3] }]\n";
      text_ += "\n[cells.reaction]\nrule = 'gray_scott'\n";
    }
    for (int field = 0; field < std::min(field_count_, is_for_fusion() ? 1 : 2); ++field) {
      begin(fmt::format("[cells.c{}]", field));
      set_pace();
      if (one_in(2)) {
        set_text("rule", "regrowth");
        set_text("stock", fmt::format("f{}", field));
        set_fields({"capacity"});
        settings_.push_back(fmt::format("cells.c{}.rate = 0.25", field));
      } else {
        set_own_rule("Weather");
        set_text("rain", fmt::format("f{}", field));
        set_fields({"ground"});
        set("radius", between(1, 2));
      }
    }
  }

  void write_physical_field() {
    begin("[fields.physical]");
    set("initial", 1);
    if (one_in(3)) {
      write_map("diffusivity", "diffusivity.txt", [&] { return between(0, 3); });
    } else {
      set("diffusivity", is_large() ? 1 : one_of({0.0, 0.05, 1.7, 30.0}));
    }
    set("decay", one_of({0.0, 1e-6, 0.1}));
    settings_.insert(settings_.end(), {"fields.physical.decay = 0.3", "fields.physical.diffusivity = 0.6"});
    if (edges_ != "torus")
      set("boundary", edges_ == "box"      ? "2"
                      : edges_ == "wrap-x" ? "{ top = 3 }"
                                           : "{ left = 0, right = -1 }");
    const std::string wind = one_of({"0", "-1.4", "'gust'"});
    set("wind", fmt::format("[0.3, {0}, {1}]", wind, is_volume() ? wind : "0"));
    set("paint", "[{ uniform = [0, 4] }]");
    text_ += "\n[fields.gust]\npaint = [{ uniform = [-0.3, 0.3] }]\n";
    if (one_in(2)) {
      begin("[cells.gusts]");
      set_own_rule("Gusts", volume_header);
      set("strength", 0.7);
    }
    if (is_for_fusion()) return;
    begin_population("divers");
    set_own_rule("Diver", volume_header);
    set_fields({"food"});
    set_text("signal", "physical");
  }

  void write_stop() {
    begin("[[stop]]");
    if (!stops_.empty() && !one_in(3)) {
      text_ += stops_[between(1, static_cast<int>(stops_.size())) - 1];
      return;
    }
    set_text("quantity", "fields." + any_field() + ".sum");
    set("at_most", 0.02 * width_ * height_ * depth_);
    set("at_least", 15 * width_ * height_ * depth_);
  }

  void write_event() {
    begin("[[events]]");
    set("at", one_in(5) ? 0 : between(1, 20));
    const std::string field = any_field();
    if (!settings_.empty() && one_in(2))
      text_ += "set." + settings_[between(1, static_cast<int>(settings_.size())) - 1] + '\n';
    if (one_in(3)) set("set.fields." + field + ".diffusion", one_of({0.0, 0.6}));
    if (one_in(3)) set("set.fields." + field + ".evaporation", one_of({0.0, 0.1}));
    if (one_in(4)) set("set.fields." + field + ".sources", one_of({"[]", "{ add = 0.1 }"}));
    if (!is_graph_ && one_in(4)) {
      begin("[events.walls]");
      const int x = between(0, width_ - 1);
      set(is_volume() ? "ball" : "disc",
          fmt::format("[{}, {}{}, 2]", x, between(0, height_ - 1), is_volume() ? ", 1" : ""));
      set("open", one_in(3));
    }
    begin("[events.paint]");
    set_text("field", field);
    set("uniform", "[0, 3]");
    set_shape();
    for (const char* action : {"[events.remove]", "[events.spawn]"}) {
      if (populations_.empty() || one_in(2)) continue;
      begin(action);
      set_text("population", populations_[between(1, static_cast<int>(populations_.size())) - 1]);
      set("count", between(0, 4));
    }
  }

  uint64 seed_;
  const Scratch& folder_;
  std::mt19937_64 bits_;
  std::string text_;
  int width_ = 0;
  int height_ = 0;
  int depth_ = 1;
  std::string edges_;
  int field_count_ = 0;
  bool is_graph_ = false;
  bool has_square_cells_ = true;
  std::vector<std::string> populations_;
  std::vector<std::string> settings_;  ///< that an event may make
  std::vector<std::string> stops_;     ///< conditions on the populations so far
};

}  // namespace

RandomModel random_model(uint64 seed, const Scratch& folder) {
  ModelWriter writer{seed, folder};
  const std::string text = writer.write();
  return {text, Model::load(folder.write("model.toml", text)), writer.is_large()};
}

}  // namespace stigmo::test
