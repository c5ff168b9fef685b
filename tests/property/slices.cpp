#include "tests/property/slices.h"

#include <algorithm>

namespace mdh::property {
namespace {

constexpr std::size_t alignment = 64;

struct alignas(alignment) Line {
  unsigned char bytes[alignment];
};

std::vector<Line> roomFor(long long bytes) {
  return std::vector<Line>((static_cast<std::size_t>(bytes) / alignment) + 1);
}

/// What one slice may do with one array.
class Watch {
public:
  explicit Watch(std::span<unsigned char> memory)
      : memory_(memory), before_(memory.begin(), memory.end()), rights_(memory.size(), None) {}

  void allow(const mdh_envelope& envelope, const void* buffer, long long group) {
    const long long origin = reinterpret_cast<std::intptr_t>(buffer) - reinterpret_cast<std::intptr_t>(memory_.data()) +
                             (group * envelope.stride);
    const long long end = std::min<long long>(origin + envelope.end, std::ssize(memory_));
    for (long long at = std::max(origin + envelope.first, 0LL); at < end; ++at)
      rights_[at] = std::max(rights_[at], envelope.use == MDH_READ ? Read : Write);
  }

  void toggleGarbling() {
    for (std::size_t at = 0; at < memory_.size(); ++at)
      memory_[at] ^= rights_[at] == None ? 0x55 : 0;
  }

  bool isRespected() const {
    for (std::size_t at = 0; at < memory_.size(); ++at)
      if (rights_[at] != Write && memory_[at] != before_[at])
        return false;
    return true;
  }

private:
  enum Right : std::uint8_t { None, Read, Write };

  std::span<unsigned char> memory_;
  std::vector<unsigned char> before_;
  std::vector<Right> rights_;
};

bool runWatched(const Call& call, std::span<const mdh_envelope> envelopes, std::span<void*> buffers, long long group,
                const std::function<void()>& run) {
  std::vector<Watch> watches;
  for (const std::span<unsigned char> memory : call.memory()) {
    Watch& watch = watches.emplace_back(memory);
    for (const mdh_envelope& envelope : envelopes)
      watch.allow(envelope, buffers[envelope.buffer], group);
    watch.toggleGarbling();
  }
  run();
  std::ranges::for_each(watches, &Watch::toggleGarbling);
  return std::ranges::all_of(watches, &Watch::isRespected);
}

} // namespace

Failure runInSlices(const mdh_region_nest& descriptor, const Call& call, std::int64_t grains) {
  const mdh_nest& nest = *descriptor.nest;
  const mdh_device_facts facts{sizeof facts, MDH_API_CPU, 0, 16, 1, 1 << 19, 1 << 26, 1, {}, 0};
  std::vector<mdh_value> values(nest.value_count);
  std::memcpy(values.data(), call.arguments().data(), call.arguments().size_bytes());
  std::vector<mdh_footprint> footprints(nest.access_count);
  std::vector<mdh_launch> launches(nest.most_launches);
  double work = 0;
  if (const char* reason = nest.prepare(values.data(), footprints.data(), &work))
    return reason;
  launches.resize(nest.choose(values.data(), &facts, launches.data()));

  std::vector<std::vector<Line>> scratch;
  std::vector<void*> buffers;
  bool mayCut = descriptor.slices != nullptr;
  for (const mdh_buffer& buffer : std::span(nest.buffers, nest.buffer_count)) {
    const mdh_value& value = values[buffer.value];
    buffers.push_back(buffer.is_scratch != 0 ? scratch.emplace_back(roomFor(value.i64)).data() : value.pointer);
    mayCut = mayCut && (buffer.is_scratch == 0 || value.i64 == 0);
  }
  for (mdh_launch& launch : launches) {
    std::vector<mdh_envelope> envelopes(mayCut ? descriptor.slices->most_envelopes : 0);
    const int count = mayCut ? descriptor.slices->cut(values.data(), &facts, &launch, grains, envelopes.data()) : -1;
    std::vector<Line> local = roomFor(launch.local_bytes);
    for (long long group = launch.groups; group-- > 0;) {
      const auto run = [&] { nest.kernels[launch.kernel].cpu[0](values.data(), buffers.data(), group, local.data()); };
      if (count < 0)
        run();
      else if (!runWatched(call, std::span(envelopes).first(count), buffers, group, run))
        return "slice " + std::to_string(group) + " of " + nest.kernels[launch.kernel].name + " left its envelopes";
    }
  }
  if (nest.epilogue != nullptr)
    nest.epilogue(values.data());
  return std::nullopt;
}

} // namespace mdh::property
