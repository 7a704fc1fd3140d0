#include <gtest/gtest.h>

#include <stigmo/engine/error.hpp>

namespace stigmo {
namespace {

TEST(ErrorMessage, AHugeOneKeepsItsEndsAndWholeCharacters) {
  const auto accents = [](int count) {
    std::string text;
    while (count-- > 0) text += "\u00e9";
    return text;
  };
  EXPECT_EQ(InputError{'"' + accents(100'000) + "\" is no name."}.what(),
            '"' + accents(199) + "..." + accents(193) + "\" is no name.");
  EXPECT_EQ(InputError{accents(10'000)}.what(), accents(10'000));
}

}  // namespace
}  // namespace stigmo
