# A user's project that fetches Plexa from the git URL in PLEXA_URL.
cmake_minimum_required(VERSION 3.21)
project(fetcher LANGUAGES C)

# The folders are laid out as a checkout's are, so that ccache knows the files.
include(FetchContent)
FetchContent_Declare(plexa GIT_REPOSITORY ${PLEXA_URL} GIT_TAG main
                     SOURCE_DIR ${PROJECT_BINARY_DIR}/plexa
                     BINARY_DIR ${PROJECT_BINARY_DIR}/plexa/build
                     PATCH_COMMAND ${CMAKE_COMMAND} -E make_directory build)
FetchContent_MakeAvailable(plexa)

add_executable(main_job ../main_job.c)
target_link_libraries(main_job PRIVATE plexa::plexa)
