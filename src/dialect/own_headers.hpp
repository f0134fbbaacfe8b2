#pragma once

#include <string_view>

namespace hotkern::dialect {

/// Whether a header in one of the compiler's folders came with the compiler, so that its version stands for the
/// header's content. Other libraries are installed in the same folders. `name` is the path from such a folder, without
/// dots. A name that is missing here costs a little reading, and never gives a wrong result.
bool is_compilers_header(std::string_view name);

} // namespace hotkern::dialect
