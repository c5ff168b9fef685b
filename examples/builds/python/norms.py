"""Calls a nest on NumPy arrays. First: mdhcc -O2 -shared -fPIC ../source/norms.c -o libnorms.so"""

import ctypes

import numpy  # type: ignore[import-not-found, unused-ignore]

library = ctypes.CDLL("./libnorms.so")
floats = numpy.ctypeslib.ndpointer(numpy.float32, flags="C_CONTIGUOUS")
library.row_norms.argtypes = [ctypes.c_int, ctypes.c_int, floats, floats]
library.row_norms.restype = None

matrix = numpy.array([[3, 4], [5, 12]], numpy.float32)
norms = numpy.empty(len(matrix), numpy.float32)
library.row_norms(*matrix.shape, matrix, norms)
print(*(f"{norm:g}" for norm in norms))
