// An object of your own in the registry: placed round-robin, and freed by free_all and stop.
#include <iostream>
#include <stigmo/stigmo.hpp>

#include "histogram_kernels.hpp"

class Histogram {
 public:
  // The registry passes the engine that it chose, then your arguments.
  Histogram(stigmo::Engine& engine, int bins) : engine_{engine}, counts_{engine, bins} {}

  void add(const std::vector<float>& samples) {
    const stigmo::Buffer<float> batch{engine_, samples.size()};
    batch.upload(samples);
    stigmo::launch(engine_, count_samples_kernel, batch.extent(), batch, counts_);
  }  // the batch is freed once the kernel has run

  std::vector<int> counts() const { return counts_.download().get(); }

 private:
  stigmo::Engine& engine_;
  stigmo::Buffer<int> counts_;
};

int main() {
  stigmo::Registry registry;
  for (const int bins : {2, 4}) {
    const stigmo::Handle<Histogram> histogram = registry.create<Histogram>("histogram", bins);
    histogram->add({0.1F, 0.2F, 0.3F, 0.9F});
    std::cout << histogram.name() << " on " << histogram.engine().name() << ':';
    for (const int count : histogram->counts()) std::cout << ' ' << count;
    std::cout << '\n';
  }
}
