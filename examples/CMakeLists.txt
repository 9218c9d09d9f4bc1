# Builds the examples against an installed Bailiff:
#   cmake -S examples -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build

cmake_minimum_required(VERSION 3.16)
project(bailiff_examples C CXX)
find_package(Bailiff 0.1 REQUIRED)

add_executable(run_command run_command.cc)
target_link_libraries(run_command PRIVATE Bailiff::cpp)

add_executable(run_command_c run_command.c)
target_link_libraries(run_command_c PRIVATE Bailiff::c)
