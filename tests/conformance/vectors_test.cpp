#include <cmath>
#include <stigmo/objects/detail/vector_reference.hpp>
#include <thread>

#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<float> random_list(int64 count, uint64 seed) {
  return detail::random_values(static_cast<int32>(count), 1, seed).cells;
}

using Vectors = Conformance;

TEST_F(Vectors, DistancesDifferencesAndNearestOfAFewKnownVectors) {
  const VectorSet set{engine, 2};
  EXPECT_EQ(set.add({4, 5}), 0);
  EXPECT_EQ(set.add({1, 1, -4, 13}), 1);
  EXPECT_THAT(set.distances({1, 1}).get(), ElementsAre(5, 0, 13));
  EXPECT_THAT(set.distances({1, 1}, Metric::manhattan).get(), ElementsAre(7, 0, 17));
  EXPECT_THAT(set.nearest({1, 1}, 2).get(), ElementsAre(Nearby{1, 0}, Nearby{0, 5}));
  EXPECT_EQ(set.nearest({1, 1}, 99).get().size(), 3);

  const Buffer<float, 2> wide{engine, {3, 3}};
  set.differences({1, 1}, wide.part({1, 0}, {2, 3}));
  EXPECT_THAT(wide.download().get(), ElementsAre(0, 3, 4, 0, 0, 0, 0, -5, 12));
}

TEST_F(Vectors, EveryLengthAndAlignmentGivesTheReferencesBits) {
  for (const int64 length : {1, 2, 3, 5, 16, 17, 31, 32, 33, 255, 257, 1024, 8192, 8193, 20'000}) {
    const std::vector<float> query = random_list(length, 1);
    std::vector<float> all;
    const VectorSet set{engine, length};
    for (int64 i = 0; i < (length > 1000 ? 3 : 11); ++i) {
      const std::vector<float> values = random_list(length, 2 + i);
      const Buffer<float> own{engine, length + i};
      own.part(i, length).upload(values);
      set.add(own.part(i, length));
      all.insert(all.end(), values.begin(), values.end());
    }
    for (const Metric metric : {Metric::euclidean, Metric::manhattan}) {
      EXPECT_TRUE(detail::same_bits(set.distances(query, metric).get(),
                                    detail::reference_distances(query, all, metric)))
          << length;
    }
  }
}

TEST_F(Vectors, MillionsOfVectorsGiveTheReferencesDistancesAndNearest) {
  const int64 count = is_simulated() ? 20'000 : 3'000'000;
  const std::vector<float> query{0.5F, 0.25F, 0.75F};
  const std::vector<float> all = random_list(3 * count, 1);
  const VectorSet set{engine, 3};
  set.add(all);
  const std::vector<float> expected = detail::reference_distances(query, all, Metric::euclidean);
  EXPECT_TRUE(detail::same_bits(set.distances(query).get(), expected));
  EXPECT_TRUE(set.nearest(query, 2000).get() == detail::reference_nearest(expected, 2000));
}

TEST_F(Vectors, NearestBreaksTiesByIndexEvenWhenTheVectorsAreSorted) {
  std::vector<float> all(10'000);
  for (int i = 0; i < 10'000; ++i) all[i] = std::floor(static_cast<float>(i) / 7);
  const VectorSet set{engine, 1};
  set.add(all);
  for (const int64 k : {1, 10, 1024, 10'000})
    EXPECT_TRUE(set.nearest({0}, k).get() == detail::reference_nearest(all, k)) << k;
}

TEST_F(Vectors, AnEmptySetGivesEmptyAnswers) {
  const VectorSet set{engine, 2};
  EXPECT_THAT(set.distances({1, 2}).get(), IsEmpty());
  EXPECT_THAT(set.nearest({1, 2}, 3).get(), IsEmpty());
  set.distances({1, 2}, Buffer<float>{engine, 0}).get();
  set.differences({1, 2}, Buffer<float, 2>{engine, {2, 0}}).get();
  set.add({3, 4});
  EXPECT_THAT(set.nearest({1, 2}, 0).get(), IsEmpty());
}

TEST_F(Vectors, EachQuerySeesTheSetAndItsVectorsAsTheyWereWhenItWasQueued) {
  const VectorSet set{engine, 1};
  const Buffer<float> vector{engine, 1};
  const HostBuffer<float> pinned{engine, 1};
  pinned.span()[0] = 7;
  Gate gate{engine};
  set.add(vector);
  const auto first = set.distances({1});
  copy(pinned.view(), vector.view());
  set.add({3});
  const auto second = set.distances({1});
  vector.fill(0);
  set.clear();
  set.add({9});
  const auto third = set.distances({1});
  gate.open();
  EXPECT_THAT(first.get(), ElementsAre(1));
  EXPECT_THAT(second.get(), ElementsAre(6, 2));
  EXPECT_THAT(third.get(), ElementsAre(8));
}

TEST_F(Vectors, ThreadsMayAddAndAskAtOnce) {
  const VectorSet set{engine, 1};
  const auto work = [&](float value) {
    for (int i = 0; i < 20; ++i) {
      const int64 index = set.add({value});
      EXPECT_EQ(set.distances({0}).get().at(index), value);
    }
  };
  std::thread other{work, 1.0F};
  work(2);
  other.join();
  EXPECT_EQ(set.size(), 40);
}

TEST_F(Vectors, AVectorWithANaNIsFarthestOfAll) {
  const Buffer<float> vectors{engine, 3};
  vectors.upload({-NAN, INFINITY, 2});
  const VectorSet set{engine, 1};
  set.add(vectors);
  const std::vector<Nearby> order = set.nearest({0}, 3).get();
  EXPECT_EQ(order[0], (Nearby{2, 2}));
  EXPECT_EQ(order[1], (Nearby{1, INFINITY}));
  EXPECT_EQ(detail::bits_of(order[2].distance), 0x7FC00000);
}

TEST_F(Vectors, ASetJoinsARegistryAndEndsWithFreeAll) {
  const auto placed = registry.create<VectorSet>("vectors", 1);
  placed->add({3});
  EXPECT_THAT(placed->distances({1}).get(), ElementsAre(2));
  const VectorSet loose{engine, 1};
  loose.add({3});
  registry.free_all();
  EXPECT_THROW(placed->size(), StateError);
  EXPECT_THAT([&] { loose.distances({1}); }, Fails<StateError>("set of vectors", "freed"));
  EXPECT_EQ(engine.memory().in_use, 0);
}

TEST_F(Vectors, WrongArgumentsAreRefusedAndChangeNothing) {
  const VectorSet set{engine, 2};
  set.add({3, 4});
  const Registry other{"cpu"};
  const Buffer<float> foreign{other.engine(), 2};
  const Buffer<float> three{engine, 3};
  const Buffer<float, 2> column{engine, {1, 2}};
  const PheromoneGrid grid{registry, {.width = 2, .height = 1}};
  const View<float> gone = Buffer<float>{engine, 2}.view();
  engine.synchronize();

  EXPECT_THAT([&] { VectorSet(engine, 0); }, IsRefusedWith("length 0"));
  EXPECT_THAT([&] { set.add(three); }, IsRefusedWith("3 values", "length 2"));
  EXPECT_THAT([&] { set.add(foreign); }, IsRefusedWith("another engine"));
  EXPECT_THAT(([&] { set.add({1, NAN}); }), IsRefusedWith("value 1", "finite"));
  EXPECT_THAT([&] { VectorSet(grid.engine(), 2).add(grid.view().row(0)); }, IsRefusedWith("moves"));
  EXPECT_THAT([&] { set.add(gone); }, Fails<StateError>("gone"));
  EXPECT_THAT([&] { set.distances(three); }, IsRefusedWith("has 3 values", "have 2"));
  EXPECT_THAT([&] { set.distances(foreign); }, IsRefusedWith("another engine"));
  EXPECT_THAT([&] { set.distances(three.part(0, 2), three); }, IsRefusedWith("1 results", "has 3"));
  EXPECT_THAT([&] { set.distances(three.part(0, 2), foreign.part(0, 1)); }, IsRefusedWith("another engine"));
  EXPECT_THAT([&] { set.differences(three.part(0, 2), column); }, IsRefusedWith("2 × 1", "1 × 2"));
  EXPECT_THAT([&] { set.nearest(three.part(0, 2), -1); }, IsRefusedWith("-1"));
  EXPECT_THAT(set.distances({0, 0}).get(), ElementsAre(5));
}

using HeatMap = Conformance;

TEST_F(HeatMap, AMatchWarmsEachPositionThatItSampledAndAZeroCenterIsReal) {
  const std::vector<float> series{0, 0, 9, 9, 0, 9, 0, 0, 9};
  const PatternTemplate zeros{.gaps = {1, 3, 2, 1}, .centers = {0, 0, 0, 0, 0}};
  EXPECT_THAT(heat_map(engine, series, {zeros}, 0).get(), ElementsAre(1, 1, 0, 0, 1, 0, 1, 1, 0));
  const PatternTemplate nines{.centers = {9, 9.5F}};
  EXPECT_THAT(heat_map(engine, series, {zeros, nines}, 0.5F).get(), ElementsAre(1, 1, 2, 2, 1, 2, 1, 1, 2));
}

TEST_F(HeatMap, ADistanceOfExactlyTheErrorMatchesAndTheNextFloatDoesNot) {
  for (const float value : random_list(12, 1)) {
    const float distance = std::sqrt(std::fma(value, value, 0.25F));
    const PatternTemplate origin{{1}, {0, 0}};
    EXPECT_THAT(heat_map(engine, {0.5F, value}, {origin}, distance).get(), ElementsAre(1, 1));
    EXPECT_THAT(heat_map(engine, {0.5F, value}, {origin}, std::nextafter(distance, 0.0F)).get(),
                ElementsAre(0, 0));
  }
}

TEST_F(HeatMap, TemplatesOfEveryLengthWithAnyNumberOfCentersEqualTheReference) {
  std::vector<PatternTemplate> templates;
  for (int64 length = 1; length <= 11; ++length) {
    PatternTemplate& pattern = templates.emplace_back();
    for (int64 k = 1; k < length; ++k) pattern.gaps.push_back(1 + (k + length) % 4);
    pattern.centers = random_list(length * (length == 3 ? 600 : length == 5 ? 0 : 3 * length), length);
  }
  for (const int64 samples : {1, 7, 8, 9, 26, 531}) {
    const std::vector<float> series = random_list(samples, 20);
    EXPECT_EQ(heat_map(engine, series, templates, 0.9F).get(),
              detail::reference_heat_map(series, templates, 0.9F))
        << samples;
  }
}

TEST_F(HeatMap, AVeryLongSeriesOnTheEngineEqualsTheReference) {
  const std::vector<float> series = random_list(is_simulated() ? 30'001 : 3'000'001, 1);
  const Buffer<float> buffer{engine, series.size()};
  buffer.upload(series);
  const std::vector<PatternTemplate> templates{{{1, 20'000}, random_list(6, 2)}};
  EXPECT_TRUE(heat_map(engine, buffer, templates, 0.4F).get() ==
              detail::reference_heat_map(series, templates, 0.4F));
}

TEST_F(HeatMap, NothingToMatchGivesZeros) {
  const PatternTemplate too_long{{INT64_MAX, INT64_MAX}, {1, 1, 1}};
  EXPECT_THAT(heat_map(engine, std::vector<float>{}, {too_long}, 1).get(), IsEmpty());
  EXPECT_THAT(heat_map(engine, {1, 1}, {too_long}, 1).get(), ElementsAre(0, 0));
  EXPECT_THAT(heat_map(engine, {1, 1}, std::vector<PatternTemplate>{}, 1).get(), ElementsAre(0, 0));
}

TEST_F(HeatMap, WrongArgumentsAreRefused) {
  const Registry other{"cpu"};
  const Buffer<float> foreign{other.engine(), 2};
  const auto call = [&](const PatternTemplate& pattern, float error) {
    return [=, this] { heat_map(engine, {1, 2}, {PatternTemplate{}, pattern}, error); };
  };
  EXPECT_THAT(call({{1, 0}, {}}, 1), IsRefusedWith("template 1", "gap 0"));
  EXPECT_THAT(call({{1}, {1, 2, 3}}, 1), IsRefusedWith("template 1", "samples 2", "have 3"));
  EXPECT_THAT(call({{1}, {1, INFINITY}}, 1), IsRefusedWith("value 1", "template 1"));
  EXPECT_THAT(call({}, -1), IsRefusedWith("error is -1"));
  EXPECT_THAT(call({}, NAN), IsRefusedWith("error is nan"));
  EXPECT_THAT([&] { heat_map(engine, foreign, {PatternTemplate{}}, 1); }, IsRefusedWith("another engine"));
}

}  // namespace
}  // namespace stigmo::test
