#include "tests/emulator/image.h"

#include <elf.h>

#include <cstdlib>
#include <cstring>

namespace mdh::emulator {
namespace {

// The fingerprint changes with the prelude and the compiler's flags. It is in the device's name too.
constexpr char cubinMark[] = "emulated cubin " MDH_FINGERPRINT "\n";
constexpr char ptxMark[] = "emulated PTX " MDH_FINGERPRINT "\n";

struct Header {
  std::size_t architecture, bytes, hash;
};

bool startsWith(const char* text, std::string_view mark) {
  return std::strncmp(text, mark.data(), mark.size()) == 0; // NOLINT(*-data-usage): the size is given.
}

template <class T> T readAt(std::string_view bytes, std::size_t offset) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

std::optional<Image> unpack(const char* packed, bool isPtx, std::size_t available) {
  if (available < sizeof(Header))
    return std::nullopt;
  const auto header = readAt<Header>({packed, sizeof(Header)}, 0);
  if (header.bytes > available - sizeof header)
    return std::nullopt;
  const std::string_view library(packed + sizeof header, header.bytes);
  if (std::hash<std::string_view>()(library) != header.hash)
    return std::nullopt;
  return Image{static_cast<unsigned>(header.architecture), isPtx, std::string(library)};
}

/// "name", for a mangled name that starts with "4name".
std::string leadingName(const char* mangled) {
  char* start = nullptr;
  const std::size_t length = std::strtoul(mangled, &start, 10);
  return {start, strnlen(start, length)};
}

} // namespace

std::string encode(const Image& image) {
  const Header header{image.architecture, image.library.size(), std::hash<std::string_view>()(image.library)};
  const std::string packed = std::string(reinterpret_cast<const char*>(&header), sizeof header) + image.library;
  if (!image.isPtx)
    return cubinMark + packed;
  std::string text = ptxMark;
  for (const unsigned char byte : packed)
    text += {static_cast<char>('a' + byte / 16), static_cast<char>('a' + byte % 16)};
  return text;
}

std::optional<Image> decode(const void* bytes) {
  constexpr std::size_t largestCubin = 1 << 28;
  const auto* text = static_cast<const char*>(bytes);
  if (startsWith(text, cubinMark))
    return unpack(text + std::strlen(cubinMark), false, largestCubin);
  if (!startsWith(text, ptxMark))
    return std::nullopt;
  std::string packed;
  for (text += std::strlen(ptxMark); text[0] != '\0' && text[1] != '\0'; text += 2)
    packed += static_cast<char>((text[0] - 'a') * 16 + (text[1] - 'a'));
  return unpack(packed.data(), true, packed.size());
}

std::vector<SharedArray> sharedArraysOf(std::string_view library) {
  const auto file = readAt<Elf64_Ehdr>(library, 0);
  const auto section = [&](std::size_t number) {
    return readAt<Elf64_Shdr>(library, file.e_shoff + number * sizeof(Elf64_Shdr));
  };
  std::vector<SharedArray> arrays;
  for (std::size_t number = 0; number < file.e_shnum; ++number) {
    const Elf64_Shdr table = section(number);
    for (std::size_t at = 0; table.sh_type == SHT_SYMTAB && at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = readAt<Elf64_Sym>(library, table.sh_offset + at);
      // A static variable of a C function is _ZZ6kernelE4name.
      const char* mangled = &library[section(table.sh_link).sh_offset + symbol.st_name];
      if (!startsWith(mangled, "_ZZ") || section(symbol.st_shndx).sh_type != SHT_NOBITS)
        continue;
      arrays.push_back({leadingName(mangled + 3), symbol.st_value, symbol.st_size});
    }
  }
  return arrays;
}

} // namespace mdh::emulator
