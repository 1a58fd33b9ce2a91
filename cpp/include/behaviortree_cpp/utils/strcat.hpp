#pragma once

#include <string>
#include <string_view>

namespace BT {

template <typename... Texts>
void StrAppend(std::string* destination, const Texts&... texts) {
  (destination->append(std::string_view(texts)), ...);
}

template <typename... Texts>
std::string StrCat(const Texts&... texts) {
  std::string joined;
  StrAppend(&joined, texts...);
  return joined;
}

}  // namespace BT
