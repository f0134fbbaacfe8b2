#pragma once

#include "scanner/source_text.hpp"

#include <hotkern/define.hpp>

#include <string_view>
#include <vector>

// Inputs that no directive shows. Both searches are quick on a program that has nothing of the kind.

namespace hotkern::scanner {

/// All the texts that a compile may read, and its defines.
struct ProgramTexts {
    std::vector<const Text *> texts;
    std::vector<const Define *> defines;
};

/// `__TIME__`, `__has_include` or one of their kin, if the program's macros may put it together with ##; else empty.
std::string_view find_pasted_input(const ProgramTexts &program);

/// Whether inline assembly may read a file, with .incbin or .include.
bool assembly_reads_files(const ProgramTexts &program);

} // namespace hotkern::scanner
