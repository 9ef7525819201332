# The programs that compare.py runs beside `plexa bench`. They are never installed.
include_directories(${PROJECT_SOURCE_DIR}/apps)

add_executable(peak peak.c)
# The peak belongs to this machine, so this program alone is built for it.
target_compile_options(peak PRIVATE -march=native -ffp-contract=fast)
add_custom_target(bench_helpers DEPENDS peak)

add_executable(gibbs gibbs.c)
target_include_directories(gibbs PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gibbs PRIVATE plexa_static)
add_dependencies(bench_helpers gibbs)

add_executable(recurrent recurrent.c)
target_link_libraries(recurrent PRIVATE plexa_static)
add_dependencies(bench_helpers recurrent)

add_library(fit_in_c MODULE fit_in_c.c)
target_link_libraries(fit_in_c PRIVATE plexa)
add_dependencies(bench_helpers fit_in_c plexa_python)

find_library(FloatFann_LIBRARY floatfann)
if(FloatFann_LIBRARY)
  add_executable(fann_peer peers/fann.c)
  target_link_libraries(fann_peer PRIVATE ${FloatFann_LIBRARY} m)
  add_executable(sparse sparse.c)
  target_link_libraries(sparse PRIVATE plexa_static ${FloatFann_LIBRARY} m)
  add_dependencies(bench_helpers fann_peer sparse)
endif()
