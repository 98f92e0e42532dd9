jackdaw_test(vm_test SOURCES command_test.cpp LIBRARIES util)
add_dependencies(vm_test jackdaw_command)
target_compile_definitions(vm_test PRIVATE JACKDAW_BIN_FOLDER="$<TARGET_FILE_DIR:jackdaw_command>"
                                           JACKDAW_SCHEME_TESTS="${PROJECT_SOURCE_DIR}/tests/scheme")
