#pragma once

#include <tl/expected.hpp>

namespace nonstd {
using tl::bad_expected_access;
using tl::expected;
using tl::make_unexpected;

template <typename E>
using unexpected_type = tl::unexpected<E>;
}  // namespace nonstd
