# Writes OUTPUT: a C++ function that gives the text of each file in FURTHER by its name, and that of all the
# files in CORE for no name.
set(cases "")
foreach(source IN LISTS FURTHER)
  file(READ ${source} text)
  get_filename_component(name ${source} NAME)
  string(APPEND cases "  if (name == \"srfi/${name}\") return R\"scheme(${text})scheme\";\n")
endforeach()
set(core "")
foreach(source IN LISTS CORE)
  file(READ ${source} text)
  string(APPEND core "${text}")
endforeach()
file(WRITE ${OUTPUT} "#include <string_view>
namespace jackdaw::vm {
std::string_view standard_source(std::string_view name) {
${cases}  return R\"scheme(${core})scheme\";
}
}
")
