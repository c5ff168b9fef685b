// Maximum bottom box sum: among the boxes that span all columns and start at the bottom row, the one with the largest
// sum. Each dimension has its own operator: the columns are summed, and the rows are scanned.
//
//   mdhcc -O2 bottom_box.c -o bottom_box && ./bottom_box
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  long sum;
  int rows;
} Box;

static Box largestBox(int rows, int columns, const int cell[rows][columns]) {
  long box = 0;
  long largest = LONG_MIN;
  int height = 0;
  // `scan` lets the loop read the running value of `box`. `height` needs no slot: it follows `largest`.
#pragma mdh ( scan(+):box; max:largest, +:row )
  for (int i = rows - 1; i >= 0; --i) {
    long row = 0;
    for (int j = 0; j < columns; ++j)
      row += cell[i][j];
    box += row;
    if (box > largest) {
      largest = box;
      height = rows - i;
    }
  }
  return (Box){largest, height};
}

enum { ROWS = 2000, COLUMNS = 1500, RICH_ROWS = 700 };
static int cell[ROWS][COLUMNS];

int main(void) {
  // Only the bottom rows pay, so they are the answer.
  long expected = 0;
  for (int i = 0; i < ROWS; ++i)
    for (int j = 0; j < COLUMNS; ++j) {
      int isRich = i >= ROWS - RICH_ROWS;
      cell[i][j] = (int)(lrand48() % 100) - (isRich ? 40 : 60);
      expected += isRich ? cell[i][j] : 0;
    }

  Box box = largestBox(ROWS, COLUMNS, cell);

  printf("The largest bottom box has %d rows and the sum %ld.\n", box.rows, box.sum);
  return box.rows != RICH_ROWS || box.sum != expected;
}
