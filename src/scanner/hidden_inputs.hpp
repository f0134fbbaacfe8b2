#pragma once

#include "scanner/source_text.hpp"

#include <hotkern/define.hpp>

#include <optional>
#include <string>
#include <vector>

// Inputs that no directive shows. The search is quick on a program that has nothing of the kind.

namespace hotkern::scanner {

/// All the texts that a compile may read, and its defines.
struct ProgramTexts {
    std::vector<const Text *> texts;
    std::vector<const Define *> defines;
};

struct HiddenInput {
    std::string reason;
    bool shows_in_preprocessed_text = true;
};

/// Finds inline assembly that may read a file, and macros that may put `__TIME__`, `__has_include` or their kin
/// together with ##. A process searches the same texts and defines only once, since all of CUTLASS takes a tenth of a
/// second.
std::optional<HiddenInput> find_hidden_input(const ProgramTexts &program);

} // namespace hotkern::scanner
