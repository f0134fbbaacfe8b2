// builds_spoil_entry ENTRY BINARY: overwrites the start of the binary inside a cache entry, and leaves the entry
// sound, so that only a driver can find fault with it.

#include "cache/entry.hpp"
#include "common/files.hpp"

int main(int argc, char **argv) {
    using namespace hotkern;
    if (argc != 3)
        return 2;
    const std::string bytes = test::read_bytes(argv[1]);
    const cache::EntryHead head = cache::check_entry(bytes);
    std::string payload = cache::take_payload(bytes, head);
    constexpr std::size_t magic_bytes = 8;
    const std::size_t start = payload.find(test::read_bytes(argv[2]).substr(0, magic_bytes));
    if (start == std::string::npos)
        return 1;
    payload.replace(start, magic_bytes, magic_bytes, '?');
    test::write_bytes(
        argv[1], cache::encode_entry(cache::read_entry_key(bytes, head), payload, head.build_seconds, head.made_ns));
}
