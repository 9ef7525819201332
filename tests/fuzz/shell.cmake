target_sources(fuzz.shell PRIVATE ${PROJECT_SOURCE_DIR}/apps/shell/line.c)
