// An integral image holds at each pixel the sum of all pixels above and to the left of it, so that the sum of any
// rectangle takes four reads. It is a scan along each of the two dimensions.
//
//   mdhcc -O2 integral_image.c -o integral_image && ./integral_image
#include <stdio.h>
#include <stdlib.h>

enum { HEIGHT = 1080, WIDTH = 1920 };

// The first row and the first column of `sums` stay zero.
static void integrate(const unsigned char image[HEIGHT][WIDTH], unsigned sums[HEIGHT + 1][WIDTH + 1]) {
  unsigned above[WIDTH] = {0};
  // The target of a scan may be an element: y scans each above[x], and x scans `left`.
#pragma mdh ( scan(+):above[x], scan(+):left )
  for (int y = 0; y < HEIGHT; ++y) {
    unsigned left = 0;
    for (int x = 0; x < WIDTH; ++x) {
      left += image[y][x];
      above[x] += left;
      sums[y + 1][x + 1] = above[x];
    }
  }
}

static unsigned char image[HEIGHT][WIDTH];
static unsigned sums[HEIGHT + 1][WIDTH + 1];

int main(void) {
  for (int y = 0; y < HEIGHT; ++y)
    for (int x = 0; x < WIDTH; ++x)
      image[y][x] = (unsigned char)lrand48();

  integrate(image, sums);

  enum { TOP = 100, BOTTOM = 900, LEFT = 300, RIGHT = 1700 };
  unsigned fast = sums[BOTTOM][RIGHT] - sums[TOP][RIGHT] - sums[BOTTOM][LEFT] + sums[TOP][LEFT];
  unsigned slow = 0;
  for (int y = TOP; y < BOTTOM; ++y)
    for (int x = LEFT; x < RIGHT; ++x)
      slow += image[y][x];
  printf("A rectangle sums to %u from four reads, and to %u pixel by pixel.\n", fast, slow);
  return fast != slow;
}
