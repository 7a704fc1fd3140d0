#include "world.hpp"

namespace stigmo::python {
namespace {

/// The GIL guards this class.
struct HeldLiveView {
  HeldLiveView(SharedSession owner, LiveView made) : session{std::move(owner)}, view{std::move(made)} {}
  HeldLiveView(HeldLiveView&&) = default;
  ~HeldLiveView() { close(); }

  const LiveView& open() const {
    if (!view) throw StateError{"the live view is closed"};
    return *view;
  }

  void close() {
    std::optional<LiveView> last = std::move(view);
    view.reset();
    without_gil([&] { last.reset(); });
  }

  SharedSession session;
  std::optional<LiveView> view;
};

}  // namespace

void bind_live_view(nb::module_& module) {
  nb::class_<HeldLiveView>(
      module, "LiveView",
      "A page that watches and steers a world, until it is closed or dropped. A notebook shows it inline.")
      .def(
          "__init__",
          [](HeldLiveView* self, const SharedSession& session, const Model& model, int32 port,
             const std::string& address, bool split) {
            const LiveViewOptions options{port, address, {.split = split}};
            new (self) HeldLiveView{session,
                                    without_gil([&] { return LiveView{session->registry, model, options}; })};
          },
          "registry"_a, "model"_a, nb::kw_only(), "port"_a = 0, "address"_a = "127.0.0.1", "split"_a = false,
          "Makes a world of the model, which the page can reset and save.")
      .def(
          "__init__",
          [](HeldLiveView* self, const HeldWorld& world, int32 port, const std::string& address) {
            new (self) HeldLiveView{world.session, without_gil([&] {
                                      return LiveView{world.session->registry, world, {port, address}};
                                    })};
          },
          "world"_a, nb::kw_only(), "port"_a = 0, "address"_a = "127.0.0.1",
          "Shows a world that you may go on using.")
      .def_prop_ro("url", [](const HeldLiveView& self) { return self.open().url(); })
      .def_prop_ro(
          "world", [](const HeldLiveView& self) { return HeldWorld{self.open().world(), self.session}; },
          "After a reset this is another world.")
      .def("close", &HeldLiveView::close)
      .def(
          "__enter__", [](HeldLiveView& self) -> HeldLiveView& { return self; }, nb::rv_policy::reference)
      .def("__exit__", [](HeldLiveView& self, const nb::args& /*error*/) { self.close(); })
      .def("_repr_html_", [](const HeldLiveView& self) {
        return "<iframe src=\"" + self.open().url() +
               "\" title=\"Stigmo\" style=\"width: 100%; height: 640px; border: 0\"></iframe>";
      });
}

}  // namespace stigmo::python
