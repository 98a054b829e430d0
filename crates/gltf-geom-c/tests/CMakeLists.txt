# A user's project, built against the installed package.
cmake_minimum_required(VERSION 3.19)
project(tests C CXX)

find_package(gltf-geom 0.1 REQUIRED)
find_package(Threads REQUIRED)

foreach(linked static shared)
    add_executable(api-${linked} api.c)
    target_link_libraries(api-${linked} gltf-geom::${linked} m)
    add_executable(threads-${linked} threads.cpp)
    target_link_libraries(threads-${linked} gltf-geom::${linked} Threads::Threads)
endforeach()
