cmake_minimum_required(VERSION 3.21)
project(xor LANGUAGES C)

find_package(plexa 0.1 REQUIRED)
add_executable(xor xor.c)
target_link_libraries(xor PRIVATE plexa::plexa)

add_executable(mackey_glass mackey_glass.c)
target_link_libraries(mackey_glass PRIVATE plexa::plexa m)
