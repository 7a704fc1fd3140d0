#include <gmock/gmock.h>

#include <stigmo/engine/detail/log.hpp>
#include <stigmo/stigmo.hpp>
#include <thread>

namespace stigmo {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

/// CTest sets STIGMO_LOG to `warning` for these.
class LogSinkTest : public testing::Test {
 protected:
  ~LogSinkTest() override { set_log_sink({}); }

  LogSink recorder() {
    return [this](LogLevel level, std::string_view message) { lines.emplace_back(level, message); };
  }
  static void warn(std::string_view message) { detail::log(LogLevel::warning, message); }
  static std::string stderr_of(const std::function<void()>& body) {
    testing::internal::CaptureStderr();
    body();
    return testing::internal::GetCapturedStderr();
  }

  std::vector<std::pair<LogLevel, std::string>> lines;
};

TEST_F(LogSinkTest, TakesTheLibrarysWarningsInPlaceOfStderr) {
  set_log_sink(recorder());
  EXPECT_EQ(stderr_of([] {
              Registry registry{"cpu"};  // logs at the level `info`, which is left out
              const PheromoneGrid grid{registry, {.width = 4, .height = 4, .diffusion = 1e-7F}};
            }),
            "");
  EXPECT_THAT(lines, ElementsAre(Pair(LogLevel::warning, HasSubstr("its diffusion is below"))));
}

TEST_F(LogSinkTest, AnEmptySinkRestoresStderr) {
  set_log_sink(recorder());
  set_log_sink({});
  EXPECT_THAT(stderr_of([] { warn("a line"); }), HasSubstr("[stigmo] [warning] a line\n"));
  EXPECT_THAT(lines, ElementsAre());
}

TEST_F(LogSinkTest, ALineThatMakesTheSinkThrowGoesToStderrAndTheSinkStays) {
  set_log_sink([&](LogLevel level, std::string_view message) {
    if (message == "first") throw 1;
    recorder()(level, message);
  });
  EXPECT_THAT(stderr_of([] { warn("first"); }), HasSubstr("first"));
  warn("second");
  EXPECT_THAT(lines, ElementsAre(Pair(LogLevel::warning, "second")));
}

TEST_F(LogSinkTest, WhatTheSinkItselfLogsGoesToStderr) {
  set_log_sink([&](LogLevel level, std::string_view message) {
    warn("inner");
    recorder()(level, message);
  });
  EXPECT_THAT(stderr_of([] { warn("outer"); }), AllOf(HasSubstr("inner"), Not(HasSubstr("outer"))));
  EXPECT_THAT(lines, ElementsAre(Pair(LogLevel::warning, "outer")));
}

TEST_F(LogSinkTest, ASinkThatWaitsForAThreadThatLogsDoesNotDeadlock) {
  set_log_sink([](LogLevel, std::string_view) { std::thread{[] { warn("inner"); }}.join(); });
  EXPECT_THAT(stderr_of([] { warn("outer"); }), HasSubstr("inner"));
}

TEST_F(LogSinkTest, ASinkMayReplaceItself) {
  set_log_sink([this, own = std::string(100, 'x')](LogLevel level, std::string_view) {
    set_log_sink(recorder());
    lines.emplace_back(level, own);
  });
  warn("first");
  warn("second");
  EXPECT_THAT(lines,
              ElementsAre(Pair(LogLevel::warning, std::string(100, 'x')), Pair(LogLevel::warning, "second")));
}

TEST_F(LogSinkTest, NoLineIsLostWhileThreadsLogAndReplaceTheSink) {
  set_log_sink(recorder());
  const std::string diverted = stderr_of([&] {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&] {
        for (int line = 0; line < 2000; ++line) {
          warn("a line");
          if (line % 10 == 0) set_log_sink(recorder());
        }
      });
    }
  });
  // The recorder has no lock of its own. On a starved machine, a line may give up waiting for it.
  EXPECT_EQ(std::ssize(lines) + std::ranges::count(diverted, '\n'), 8000);
}

}  // namespace
}  // namespace stigmo
