# Writes OUTPUT: a C++ function that returns the text of the files in SOURCES.
set(text "")
foreach(source IN LISTS SOURCES)
  file(READ ${source} part)
  string(APPEND text "${part}")
endforeach()
file(WRITE ${OUTPUT} "#include <string_view>
namespace jackdaw::vm {
std::string_view standard_library_source() {
  return R\"scheme(${text})scheme\";
}
}
")
