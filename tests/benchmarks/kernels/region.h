// The peer of a region is the same source without the directive.
#pragma once

#ifdef WITHOUT_REGIONS
#define REGION
#else
#define REGION _Pragma("mdh region")
#endif
