set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
# No contraction: the same source must round the same way wherever it is inlined.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wvla
                    -Wstrict-prototypes -Wmissing-prototypes -Wformat=2)
if(PLEXA_WERROR)
  add_compile_options(-Werror)
endif()
if(PLEXA_SANITIZE)
  add_compile_options(-fsanitize=${PLEXA_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PLEXA_SANITIZE})
endif()
if(PLEXA_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
