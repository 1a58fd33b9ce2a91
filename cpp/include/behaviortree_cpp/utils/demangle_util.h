#pragma once

#include <string>
#include <typeindex>

namespace BT {

/// A type's name as it is written in source code.
std::string demangle(const char* name);
std::string demangle(const std::type_index& type);

}  // namespace BT
