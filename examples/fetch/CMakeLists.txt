# A project that fetches and builds Jackdaw itself. Configure it with -DJACKDAW_URL=<a git URL>.
cmake_minimum_required(VERSION 3.25)
project(FetchesJackdaw LANGUAGES C)

include(FetchContent)
FetchContent_Declare(Jackdaw GIT_REPOSITORY ${JACKDAW_URL} GIT_TAG origin/main)
FetchContent_MakeAvailable(Jackdaw)

add_executable(smallest-c ../smallest.c)
target_link_libraries(smallest-c PRIVATE Jackdaw::gc)
