#pragma once

#include <string_view>

/// In `pattern`, `*` stands for any text and `?` for any one character.
bool wildcards_match(std::string_view text, std::string_view pattern);
