# An app that builds without mdhcc. After a change to smooth.c, make its bundle again:
#
#   mdhcc --emit=bundle --bundle-runtime=../../../runtime smooth.c -o bundle
cmake_minimum_required(VERSION 3.16)
project(app C)

add_subdirectory(bundle)
add_executable(app main.c)
target_link_libraries(app PRIVATE smooth)
