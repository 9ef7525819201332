target_compile_definitions(export.nets PRIVATE C_COMPILER="${CMAKE_C_COMPILER}")
target_link_libraries(export.nets PRIVATE ${CMAKE_DL_LIBS})
