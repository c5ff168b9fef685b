# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
# This works with any C compiler.
cmake_minimum_required(VERSION 3.16)
project(norms C)

find_package(mdh 0.1 REQUIRED)

add_library(norms ../source/norms.c)
mdh_enable(norms)

add_executable(app ../source/main.c)
target_link_libraries(app PRIVATE norms)
