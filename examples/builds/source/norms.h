#ifndef NORMS_H
#define NORMS_H

// The squared length of each row of a matrix.
void row_norms(int rows, int columns, const float* matrix, float* norms);

#endif
