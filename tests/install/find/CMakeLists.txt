# A user's project that finds an installed Plexa.
cmake_minimum_required(VERSION 3.21)
project(finder LANGUAGES C)

find_package(plexa 0.1 REQUIRED)
add_executable(main_job ../main_job.c)
target_link_libraries(main_job PRIVATE plexa::plexa)
