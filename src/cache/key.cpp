#include "cache/key.hpp"

namespace hotkern::cache {

namespace {

void write_fields(support::Writer &writer, const support::Fields &fields) {
    writer.list(fields, [&](const support::Field &field) { writer.text(field.label).text(field.value); });
}

support::Fields read_fields(support::Reader &reader) {
    return reader.list([&] { return support::Field{std::string(reader.text()), std::string(reader.text())}; });
}

} // namespace

support::Digest digest_of(const support::Fields &fields) {
    support::Writer writer;
    write_fields(writer, fields);
    return support::hash(writer.bytes());
}

support::Digest KeyId::combined() const {
    support::Writer writer;
    write_id(writer, *this);
    return support::hash(writer.bytes());
}

KeyId Key::id() const {
    return {digest_of(inputs), digest_of(target), digest_of(compiler)};
}

void write_id(support::Writer &writer, const KeyId &id) {
    writer.digest(id.inputs).digest(id.target).digest(id.compiler);
}

KeyId read_id(support::Reader &reader) {
    return {reader.digest(), reader.digest(), reader.digest()};
}

void write_key(support::Writer &writer, const Key &key) {
    write_fields(writer, key.inputs);
    write_fields(writer, key.target);
    write_fields(writer, key.compiler);
    writer.text(key.name);
}

Key read_key(support::Reader &reader) {
    return {read_fields(reader), read_fields(reader), read_fields(reader), std::string(reader.text())};
}

} // namespace hotkern::cache
