find_package(nlohmann_json REQUIRED)
jackdaw_test(vm_test SOURCES command_test.cpp inspect_test.cpp repl_test.cpp
             LIBRARIES util nlohmann_json::nlohmann_json)
if(NOT JACKDAW_SANITIZE)  # A sanitizer needs terabytes of address space, and free descriptors.
  target_sources(vm_test PRIVATE surroundings_test.cpp)
  target_link_libraries(vm_test PRIVATE jackdaw_vm)
endif()
add_dependencies(vm_test jackdaw_command)
target_compile_definitions(vm_test PRIVATE JACKDAW_BIN_FOLDER="$<TARGET_FILE_DIR:jackdaw_command>"
                                           JACKDAW_SCHEME_TESTS="${PROJECT_SOURCE_DIR}/tests/scheme")
