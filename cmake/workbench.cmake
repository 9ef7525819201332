# The workbench's server, and its page and example tables embedded in the command.
plexa_need(CivetWeb civetweb.h civetweb libcivetweb-dev)

set(page_dir ${PROJECT_SOURCE_DIR}/apps/workbench/page)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS ${page_dir}/*.html ${page_dir}/*.css
     ${page_dir}/*.js ${page_dir}/*.svg)
list(APPEND page_files ${PROJECT_SOURCE_DIR}/examples/penguins.csv
     ${PROJECT_SOURCE_DIR}/examples/spirals.csv)
foreach(path ${page_files})
  string(REPLACE "${page_dir}" "" route ${path})
  string(REPLACE "${PROJECT_SOURCE_DIR}/examples/" "/examples/" route ${route})
  string(MAKE_C_IDENTIFIER "page${route}" symbol)
  string(APPEND page_embeds "EMBED(${symbol}, \"${path}\")\n")
  string(APPEND page_rows "    {\"${route}\", ${symbol}},\n")
endforeach()
set(page_source ${PROJECT_BINARY_DIR}/workbench_page.c)
configure_file(cmake/workbench_page.c.in ${page_source} @ONLY)
set_source_files_properties(${page_source} PROPERTIES OBJECT_DEPENDS "${page_files}")
target_sources(plexa_command PRIVATE ${page_source})
target_link_libraries(plexa_command PRIVATE CivetWeb)
