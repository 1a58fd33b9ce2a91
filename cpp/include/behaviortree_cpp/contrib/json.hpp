#pragma once

#include <nlohmann/json.hpp>  // IWYU pragma: export
