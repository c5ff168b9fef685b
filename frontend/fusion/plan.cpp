// Each sequence is cut greedily into the longest chains that fuse, once for each kind of device.
#include "frontend/fusion/plan.h"

#include "frontend/fusion/draft.h"
#include "frontend/fusion/traits.h"
#include "ir/text.h"

#include <algorithm>

namespace mdh::fusion {

using namespace ir;

namespace {

constexpr std::size_t mostMembers = 8;
constexpr std::size_t mostStrays = 2; ///< Nests in a row that join only a later one, as two that clear two arrays do.

/// The region reads such a result at once, so no call can follow in time.
bool setsVariable(const Nest& nest) {
  return std::ranges::any_of(nest.footprints, [](const Footprint& footprint) {
    return footprint.use != Footprint::Use::Read && footprint.buffer->rank() == 0;
  });
}

std::size_t depthOf(const Nest& nest) {
  std::size_t depth = 0;
  for (const Hom& hom : nest.homs)
    depth = std::max(depth, hom.dimensions.size());
  return depth;
}

bool hasProduct(const Nest& nest) { return std::ranges::any_of(nest.homs, isProduct); }

/// The members hang together, and no product is compiled again for nothing.
bool isWorthwhile(const Draft& draft) {
  for (std::size_t member = 1; member < draft.members.size(); ++member)
    if (std::ranges::none_of(draft.pieces, [&](const Draft::Piece& piece) {
          return piece.firstMember < member && member <= piece.lastMember;
        }))
      return false;
  return !draft.joins.empty() && std::ranges::none_of(draft.pieces, [](const Draft::Piece& piece) {
    return piece.firstMember == piece.lastMember && isProduct(piece.hom);
  });
}

class Chains {
public:
  Chains(std::span<const Nest> nests, const Sequence& sequence, bool isForGpu)
      : nests_(nests), sequence_(sequence), uses_(sequence.uses), isForGpu_(isForGpu) {}

  std::vector<Fusion> propose() const {
    std::vector<Fusion> proposals;
    for (std::size_t begin = 0, length = 1; begin < uses_.size(); begin += std::exchange(length, 1))
      for (const bool omits : {true, false}) {
        std::vector<Fusion> found = fusionsFrom(begin, omits);
        if (found.empty())
          continue;
        length = std::max(length, found.back().members.size());
        // The next shorter one serves where the last member does not come, but a product is slow to compile.
        const std::size_t count = omits || found.size() == 1 || hasProduct(found.back().nest) ? 1 : 2;
        std::move(found.end() - static_cast<std::ptrdiff_t>(count), found.end(), std::back_inserter(proposals));
      }
    return proposals;
  }

private:
  /// The shortest first.
  std::vector<Fusion> fusionsFrom(std::size_t begin, bool omits) const {
    std::vector<Fusion> found;
    for (std::size_t count = 1; count <= std::min(mostMembers, uses_.size() - begin); ++count) {
      const Nest& last = nests_[uses_[begin + count - 1].nest];
      const std::size_t strays = count - std::min(count, (found.empty() ? 1 : found.back().members.size()) + 1);
      // An array dies only with its last reader, however many members that takes.
      if (!last.rowBuffers.empty() || (omits ? setsVariable(last) : strays > mostStrays))
        break;
      if (std::optional<Fusion> fusion = fuse(begin, count, omits))
        found.push_back(std::move(*fusion));
      if (setsVariable(last))
        break;
    }
    return found;
  }

  std::optional<Fusion> fuse(std::size_t begin, std::size_t count, bool omits) const {
    const std::span members = uses_.subspan(begin, count);
    const std::set<std::string> dead =
        omits ? deadAfter(members, uses_.subspan(begin + count)) : std::set<std::string>();
    if ((omits && dead.empty()) || (count == 1 && nests_[members.front().nest].homs.size() < 2))
      return std::nullopt;
    Draft draft = draftOf(nests_, members, dead, isForGpu_);
    std::optional<Fusion> fusion = isWorthwhile(draft) ? assemble(std::move(draft)) : std::nullopt;
    if (!fusion || fusion->omissions.empty() == omits)
      return std::nullopt;
    for (const Sequence::Use& use : members) {
      fusion->members.push_back(use.nest);
      fusion->outgrowsFirst |= depthOf(nests_[use.nest]) > depthOf(nests_[members.front().nest]);
    }
    fusion->suitsCpu = !isForGpu_;
    fusion->suitsGpu = isForGpu_;
    return fusion;
  }

  /// Whether the first of these uses that names the array only overwrites it; nothing if none names it.
  std::optional<bool> startsByOverwriting(std::span<const Sequence::Use> uses, const std::string& array) const {
    const auto use = std::ranges::find_if(
        uses, [&](const Sequence::Use& each) { return std::ranges::count(each.arrays, array) > 0; });
    if (use == uses.end())
      return std::nullopt;
    const Nest& nest = nests_[use->nest];
    std::vector<Buffer> arguments = nest.buffers;
    std::erase_if(arguments, [](const Buffer& buffer) { return buffer->memory != Memory::Argument; });
    return std::ranges::all_of(nest.footprints, [&](const Footprint& footprint) {
      return footprint.use == Footprint::Use::Overwrite ||
             use->arrays.at(std::ranges::find(arguments, footprint.buffer) - arguments.begin()) != array;
    });
  }

  /// The arrays that pass from one member to another, and that the runtime may well find dead afterwards.
  std::set<std::string> deadAfter(std::span<const Sequence::Use> members, std::span<const Sequence::Use> rest) const {
    std::set<std::string> dead;
    for (std::size_t at = 0; at < members.size(); ++at)
      for (const std::string& array : members[at].arrays) {
        const bool isPassed = startsByOverwriting(members, array) == true &&
                              startsByOverwriting(members.subspan(at + 1), array).has_value();
        // The sequence may be the body of a loop.
        const bool mayExpire = sequence_.shortLived.contains(array) && startsByOverwriting(uses_, array) == true;
        if (!array.empty() && isPassed && startsByOverwriting(rest, array).value_or(mayExpire))
          dead.insert(array);
      }
    return dead;
  }

  std::span<const Nest> nests_;
  const Sequence& sequence_;
  std::span<const Sequence::Use> uses_;
  bool isForGpu_;
};

bool areAlike(const Fusion& first, const Fusion& second) {
  return first.members == second.members && first.arguments == second.arguments && first.ties == second.ties &&
         print(first.nest) == print(second.nest);
}

} // namespace

std::vector<Fusion> planFusions(std::span<const Nest> nests, std::span<const Sequence> sequences) {
  std::vector<Fusion> fusions;
  for (const Sequence& sequence : sequences)
    for (const bool isForGpu : {false, true})
      for (Fusion& fusion : Chains(nests, sequence, isForGpu).propose()) {
        auto known = std::ranges::find_if(fusions, [&](const Fusion& each) { return areAlike(each, fusion); });
        if (known == fusions.end()) {
          const auto merit = [](const Fusion& each) { return std::pair(each.members.size(), each.omissions.size()); };
          known = std::ranges::find_if(fusions, [&](const Fusion& each) { return merit(each) < merit(fusion); });
          known = fusions.insert(known, std::move(fusion));
        }
        (isForGpu ? known->suitsGpu : known->suitsCpu) = true;
      }
  return fusions;
}

std::string describe(const Fusion& fusion, std::span<const Nest> nests) {
  std::string text;
  for (const std::size_t member : fusion.members)
    text += (text.empty() ? "" : " + ") + nests[member].location;
  for (const std::string& join : fusion.joins)
    text += (&join == &fusion.joins.front() ? ": " : ", ") + join;
  std::set<std::size_t> omitted;
  for (const auto& [footprint, array] : fusion.omissions)
    if (omitted.insert(array).second)
      text += "; if '" + nests[fusion.members[footprint.member]].footprints[footprint.position].buffer->name +
              "' is never read again, which is then not written";
  return text + (fusion.suitsCpu == fusion.suitsGpu ? "" : fusion.suitsCpu ? "; on a CPU" : "; on a GPU");
}

} // namespace mdh::fusion
