#include "runtime/device.h"

namespace mdh::runtime {

void setModel(mdh_device_facts& facts, std::string_view name) {
  size_t length = 0;
  for (const char letter : name)
    if (letter >= ' ' && letter <= '~' && (length > 0 || letter != ' ') && length + 1 < sizeof facts.model)
      facts.model[length++] = letter;
  while (length > 0 && facts.model[length - 1] == ' ')
    --length;
  facts.model[length] = '\0';
}

} // namespace mdh::runtime
