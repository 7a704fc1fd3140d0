#include "split/split.hpp"

stigmo::Ranks stigmo::test::ranks_of_test() { return {}; }
