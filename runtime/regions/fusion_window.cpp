#include "runtime/regions/fusion_window.h"

namespace mdh::runtime {

std::unique_ptr<Stage> makeFusionWindow(std::unique_ptr<Stage> last) { return last; }

} // namespace mdh::runtime
