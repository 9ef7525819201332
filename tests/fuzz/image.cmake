foreach(reader image jpeg netpbm npy png)
  target_sources(fuzz.image PRIVATE ${PROJECT_SOURCE_DIR}/apps/cli/images/${reader}.c)
endforeach()
target_link_libraries(fuzz.image PRIVATE LibPNG LibJPEG)
# A few bytes may describe a large image, and filling that in is no finding.
target_compile_definitions(fuzz.image PRIVATE MOST_PIXELS=100000)
