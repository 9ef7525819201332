cmake_minimum_required(VERSION 3.21)
project(xor LANGUAGES C)

find_package(plexa 0.1 REQUIRED)
add_executable(xor xor.c)
target_link_libraries(xor PRIVATE plexa::plexa)
