# cmake -B build -DMDH_URL=URL && cmake --build build
# Builds mdh itself, unless it is installed.
cmake_minimum_required(VERSION 3.25)
project(norms C)

include(FetchContent)
FetchContent_Declare(mdh GIT_REPOSITORY ${MDH_URL} GIT_TAG main FIND_PACKAGE_ARGS)
FetchContent_MakeAvailable(mdh)

add_executable(app ../source/main.c ../source/norms.c)
mdh_enable(app)
