# Stands for the reader's project. A page may add its own lines to page.cmake.
cmake_minimum_required(VERSION 3.25)
project(app C)
add_executable(app app.c)
include(${CMAKE_CURRENT_SOURCE_DIR}/page.cmake OPTIONAL)
