// The input is cut at form feeds into a main text, the in-memory headers a.h, b.h and sub/c.h, a define's value, raw
// options, a compiler's log and a record. No file is touched.

#include "scanner/diagnostics.hpp"
#include "scanner/inputs.hpp"
#include "scanner/outline.hpp"
#include "support/text.hpp"

#include <hotkern/error.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <set>

namespace {

using namespace hotkern;
using namespace hotkern::scanner;

void require(bool holds) {
    if (!holds)
        std::abort();
}

/// Each text has kept its lines, and can reach no header of the user's but those of the unit.
void check_unit(const Scan &result, const Request &request) {
    std::vector<Header> texts = result.unit.headers;
    texts.push_back(result.unit.main);
    std::set<std::string> names;
    for (const Header &text : texts)
        require(names.insert('"' + text.name + '"').second);
    for (const Header &text : texts) {
        for (const Directive &directive : make_outline(text.text).directives)
            require(!directive.is_include() || names.contains(directive.operand) ||
                    (request.dialect.has_own_headers && directive.operand.starts_with('<')));
        for (const Listing &listing : result.listings)
            if (listing.name == text.name && listing.text)
                require(std::count(text.text.begin(), text.text.end(), '\n') ==
                        std::count(listing.text->bytes.begin(), listing.text->bytes.end(), '\n'));
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    std::vector<std::string> parts;
    for (const std::string_view part : support::split({reinterpret_cast<const char *>(data), size}, '\f'))
        parts.emplace_back(part);
    parts.resize(8);
    try {
        Request request{.name = "main.cl", .text = clean_text(parts[0], "main.cl"), .reads_files = false};
        require(clean_text(request.text->bytes, "main.cl")->digest == request.text->digest);
        request.headers = {{"a.h", parts[1]}, {"b.h", parts[2]}, {"sub/c.h", parts[3]}};
        request.defines = {{"GIVEN", parts[4]}};
        request.options = {parts[5]};
        request.dialect.has_own_headers = size % 2 == 1;
        for (const ScanMode mode : scan_modes) {
            const Scan result = scan(request, mode);
            locate_log(tidy_log(parts[6], result), result.origins);
            if (!result.bypass_reason.empty())
                continue;
            check_unit(result, request);
            const std::optional<ManifestMatch> match = match_manifest(add_to_manifest(parts[7], result, {}), request);
            require(match && origins(*match, request).size() == result.origins.size());
        }
    } catch (const Error &) {
        // A refusal is a right answer to bad input.
    }
    return 0;
}
