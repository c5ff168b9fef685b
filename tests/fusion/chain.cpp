#include "tests/fusion/chain.h"

#include "frontend/fusion/accesses.h"
#include "ir/text.h"

#include <algorithm>

namespace mdh::fusion {

using namespace ir;

namespace {

std::vector<std::string> buffersIn(const std::string& text) {
  std::vector<std::string> names;
  for (std::size_t end = text.find('['); end != std::string::npos; end = text.find('[', end + 1)) {
    const std::size_t begin = text.find_last_of(" ([", end - 1) + 1;
    if (const std::string name = text.substr(begin, end - begin); std::ranges::count(names, name) == 0)
      names.push_back(name);
  }
  return names;
}

std::string viewOf(const std::string& name) {
  if (name == "total")
    return "";
  if (name.ends_with(".pairs"))
    return " strides (2, 1)";
  const bool isMatrix = std::isupper(name[0]) != 0 && !name.ends_with(".flat");
  return std::string(isMatrix ? " strides (ld, 1)" : " strides (1)") + (name.ends_with(".from") ? " offset o" : "");
}

void addFootprints(Nest& nest, const Hom& hom) {
  for (const Access& access : accessesOf(hom)) {
    const Block& block = access.isInBody ? hom.body : hom.finish;
    const bool isSure = hom.constraints.empty() && std::ranges::any_of(block, [&](const Stmt& stmt) {
                          return stmt.as<Store>() && elementOf(*stmt.as<Store>()) == access.element;
                        });
    const Footprint::Use use = !access.writes            ? Footprint::Use::Read
                               : isSure && !access.reads ? Footprint::Use::Overwrite
                                                         : Footprint::Use::Write;
    nest.footprints.push_back(footprintOf({access.buffer(), access.element.operands()},
                                          access.isInBody ? hom.dimensions : dimensionsOf(hom, false), use, hom.when));
  }
}

} // namespace

Chain::Chain(std::initializer_list<std::string> homs, std::set<std::string> shortLived) {
  for (const std::string& hom : homs)
    add(hom);
  sequence.shortLived = std::move(shortLived);
}

void Chain::add(const std::string& hom, const std::string& setup) {
  Sequence::Use& use = sequence.uses.emplace_back(Sequence::Use{.nest = nests.size()});
  std::string text = R"(nest "test" at "test.c:)" + std::to_string(nests.size() + 1) + "\" {\n";
  for (const char* parameter : {"n", "m", "k", "ld", "o"})
    text += std::string("parameter ") + parameter + ": index\n";
  for (const std::string& name : buffersIn(hom + ' ' + setup)) {
    text += "argument " + name + (std::tolower(name[0]) == 'b' ? ": u8" : ": i32") + viewOf(name) + '\n';
    use.arrays.push_back(name.substr(0, name.find('.')));
  }
  const Result<Nest> parsed = parseNest(text + "setup {" + setup + "}\nhom " + hom + '}');
  MDH_CHECK(parsed, hom, ": ", parsed.error().message);
  Nest& nest = nests.emplace_back(*parsed);
  for (const Hom& each : nest.homs)
    addFootprints(nest, each);
  for (const Buffer& first : nest.buffers)
    for (auto second = nest.buffers.begin(); *second != first; ++second)
      nest.overlapChecks.push_back({first, *second});
}

} // namespace mdh::fusion
