// The bundled rules, for World::spawn and World::add_cell_rule. They are compiled into the library.
#pragma once

#include <stigmo/config/rules/ants.hpp>
#include <stigmo/config/rules/epidemic.hpp>
#include <stigmo/config/rules/flocking.hpp>
#include <stigmo/config/rules/foragers.hpp>
#include <stigmo/config/rules/gray_scott.hpp>
#include <stigmo/config/rules/physarum.hpp>
#include <stigmo/config/rules/plume.hpp>
#include <stigmo/config/rules/schelling.hpp>
#include <stigmo/config/rules/tumor.hpp>
#include <stigmo/config/rules/wolf_sheep.hpp>
