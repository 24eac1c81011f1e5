#include "mutate.hpp"

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <fxgraph/formats/zip/archive.hpp>
#include <fxgraph/formats/zip/writer.hpp>

#include "support/files.hpp"
#include "targets.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace fuzz {
namespace {

bool one_in(unsigned count, dice& random) { return random() % count == 0; }
auto& any_of(auto& items, dice& random) { return items[random() % items.size()]; }

/// A small number, or one at the edge of some integer type.
std::int64_t odd_number(dice& random) {
  static constexpr std::array edges{8, 16, 31, 32, 33, 53, 60, 62, 63};
  if (one_in(2, random)) return static_cast<std::int64_t>(random() % 12) - 3;
  return static_cast<std::int64_t>((std::uint64_t{1} << any_of(edges, random)) - random() % 2);
}

std::string mutate_bytes(std::string bytes) {
  const std::size_t size = bytes.size();
  bytes.resize(size + 64);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
  return bytes;
}

std::string mutate_json(const std::string& text, dice& random) {
  using tree = nlohmann::ordered_json;
  const auto shallow = [](int depth, auto, const auto&) { return depth < 50; };
  tree root = tree::parse(text, shallow);
  std::vector<tree*> values{&root};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!values[i]->is_structured()) continue;
    for (tree& inner : *values[i]) values.push_back(&inner);
  }
  tree& changed = *any_of(values, random);
  tree* other = any_of(values, random);
  for (int tries = 0; tries < 50 && other->type() != changed.type(); ++tries) {
    other = any_of(values, random);
  }
  if (one_in(4, random)) {
    changed = tree(*(one_in(8, random) ? any_of(values, random) : other));
  } else if (changed.is_string()) {
    changed = one_in(2, random) ? *other : tree(mutate_bytes(changed.get<std::string>()));
  } else if (!changed.is_structured()) {
    changed = changed.is_boolean() ? tree(changed != true) : tree(odd_number(random));
  } else if (!changed.empty() && one_in(2, random)) {
    changed.erase(
        std::next(changed.begin(), static_cast<std::ptrdiff_t>(random() % changed.size())));
  } else if (other->type() == changed.type() && !other->empty()) {
    const auto item =
        std::next(other->begin(), static_cast<std::ptrdiff_t>(random() % other->size()));
    tree copy = *item;  // It may lie inside what is changed.
    (changed.is_array() ? changed[changed.size()] : changed[std::string(item.key())]) =
        std::move(copy);
  }
  return root.dump(-1, ' ', false, tree::error_handler_t::replace);
}

/// A length, a JSON header, and the tensors.
std::string mutate_safetensors(const std::string& bytes, dice& random) {
  fxgraph::binary_reader parts(bytes, "");
  const std::string header =
      mutate_json(std::string(parts.take(parts.read<std::uint64_t>())), random);
  std::string changed;
  fxgraph::append_fields<std::uint64_t>(changed, header.size());
  return changed.append(header).append(parts.rest());
}

std::string mutate_zip(std::string bytes, dice& random) {
  const fxgraph::zip::archive files(fxgraph::byte_source::own("", std::move(bytes)));
  std::vector<std::pair<std::string, std::string>> entries;
  for (const auto& file : files.entries()) {
    entries.emplace_back(file.name, files.open(file).unpacked().copy());
  }
  if (entries.empty()) return {};
  // The larger of a few, unless it is only weights.
  auto* changed = &any_of(entries, random);
  for (auto tries = random() % 12; tries > 0; --tries) {
    auto& other = any_of(entries, random);
    const bool is_parsed = other.second.starts_with('{') || other.second.starts_with('\x80');
    if (is_parsed && other.second.size() > changed->second.size()) changed = &other;
  }
  std::string& part = one_in(32, random) ? changed->first : changed->second;
  part = mutate(part, random);

  const auto path = scratch_file("mutated.zip");
  fxgraph::output_file out(path);
  fxgraph::zip::writer archive(out);
  for (const auto& [name, content] : entries) archive.add(name, content);
  archive.finish();
  return support::read_file(path);
}

std::string mutate_message(const std::string& bytes, dice& random);

/// One field of a message, with its tag, changed.
std::string mutate_field(const std::string& field, dice& random) {
  protozero::pbf_reader reader(field);
  reader.next();
  std::string changed;
  protozero::pbf_writer writer(changed);
  const auto tag =
      one_in(32, random) ? static_cast<std::uint32_t>(1 + random() % 25) : reader.tag();
  if (reader.wire_type() != protozero::pbf_wire_type::length_delimited) {
    writer.add_int64(tag, odd_number(random));
    return changed;
  }
  const std::string content = reader.get_string();
  try {
    writer.add_bytes(tag, mutate_message(content, random));
  } catch (const protozero::exception&) {  // Text, or the elements of a tensor.
    std::string raw = content;
    if (raw.size() % 8 != 0 || raw.empty() || one_in(2, random)) {
      raw = mutate_bytes(raw);
    } else {
      const std::int64_t number = odd_number(random);
      raw.replace(random() % raw.size() / 8 * 8, 8, reinterpret_cast<const char*>(&number), 8);
    }
    writer.add_bytes(tag, raw);
  }
  return changed;
}

std::string mutate_message(const std::string& bytes, dice& random) {
  std::vector<std::string> fields;
  for (protozero::pbf_reader reader(bytes); reader;) {
    const char* start = reader.data().data();
    reader.next();
    reader.skip();
    fields.emplace_back(start, reader.data().data());
  }
  if (fields.empty()) return mutate_bytes(bytes);
  // The larger of two, since most of a model lies in one field.
  std::string& first = any_of(fields, random);
  std::string& second = any_of(fields, random);
  std::string& changed = first.size() >= second.size() || one_in(3, random) ? first : second;
  if (one_in(6, random)) {
    changed = one_in(2, random) ? "" : changed + any_of(fields, random);
  } else {
    changed = mutate_field(changed, random);
  }
  std::string joined;
  for (const std::string& field : fields) joined += field;
  return joined;
}

}  // namespace

std::string mutate(std::string bytes, dice& random) {
  if (one_in(5, random)) return mutate_bytes(std::move(bytes));
  try {
    if (bytes.starts_with("PK")) return mutate_zip(bytes, random);
    if (bytes.starts_with('{') || bytes.starts_with('[')) return mutate_json(bytes, random);
    if (bytes.size() > 8 && bytes[8] == '{') return mutate_safetensors(bytes, random);
    if (bytes.starts_with('\x08')) return mutate_message(bytes, random);
  } catch (const std::exception&) {  // It only began like one.
  }
  return mutate_bytes(std::move(bytes));
}

}  // namespace fuzz
