file(GLOB script_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/apps/script/*.c)
target_sources(fuzz.batch PRIVATE ${script_sources} ${PROJECT_SOURCE_DIR}/apps/cli/report.c
               ${PROJECT_SOURCE_DIR}/apps/cli/guard.c)
